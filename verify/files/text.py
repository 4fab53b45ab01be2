"""A file's bytes, and its text in any of the encodings that editors and spreadsheets save."""

from __future__ import annotations

import glob
import re
from pathlib import Path

from charset_normalizer import from_bytes

from verify.language.errors import CaseError

# In order of preference: the decoder's own ranking takes the UTF-8 for "½" to be "Â½" in cp1252.
_ENCODINGS = ["utf_8", "utf_32", "utf_16", "cp1252"]
# Mathematical signs count as noise to the decoder, so no amount of noise may rule an encoding out.
_ANY_NOISE = 1e9


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        if not path.is_file():
            raise CaseError("this is not a file" if path.exists() else f"there is no such file{_hint(path)}")
        if path.stat().st_size > limit:
            raise CaseError(f"this file is larger than the limit of {limit // 10**6} MB")
        return path.read_bytes()
    except OSError as error:
        raise CaseError(f"this file cannot be read: {error.strerror}") from None


def _hint(path: Path) -> str:
    """Windows hides a file's ending, and a shell splits an unquoted formula into what look like names."""
    if longer := min(path.parent.glob(f"{glob.escape(path.name)}.*"), default=None):
        return f'; did you mean "{longer.name}"?'
    if re.search("[~=]", path.name) and not path.suffix[1:].isalpha():
        return "; each formula or value needs its own flag, and double quotes if it has spaces"
    return ""


def read_text(path: Path, limit: int) -> str:
    content = read_bytes(path, limit)
    matches = from_bytes(content, cp_isolation=_ENCODINGS, threshold=_ANY_NOISE, preemptive_behaviour=False)
    best = min(matches, key=lambda match: _ENCODINGS.index(match.encoding), default=None)
    if best is None or "\0" in (text := str(best)):
        raise CaseError("this is not a text file; save it as UTF-8")
    return text
