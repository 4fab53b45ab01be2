"""The image formats, apart from Matplotlib so that a command can check a file name at once."""

from __future__ import annotations

from pathlib import Path

from verify.language.errors import CaseError

# Without dates, the same plot is the same file.
METADATA: dict[str, dict[str, None]] = {"png": {}, "svg": {"Date": None}, "pdf": {"CreationDate": None}}


def image_format(path: Path) -> str:
    format = path.suffix.lower().removeprefix(".")
    if format not in METADATA:
        raise CaseError("a plot's file name must end in .png, .svg or .pdf", place=str(path))
    return format
