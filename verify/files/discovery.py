"""Telling case files from the other TOML files in a folder."""

from __future__ import annotations

import re
from pathlib import Path

from verify.language.errors import CaseError

# Looks at the text, not the parsed file, so that a case with a syntax error is still found and reported.
_CASE_KEY = re.compile(rb"""^\W*(prior|likelihood|integral|claims)["']?\s*=""", re.IGNORECASE | re.MULTILINE)
_FIRST_TABLE = re.compile(rb"^\s*\[+[\w.\- ]+\]+\s*$", re.MULTILINE)
_HEAD_BYTES = 1 << 20


def is_case_file(path: Path) -> bool:
    if path.suffix.lower() != ".toml" or not path.is_file():
        return False
    with path.open("rb") as file:
        # Dropping zero bytes lets the same pattern read UTF-16.
        head = file.read(_HEAD_BYTES).replace(b"\0", b"")
    return bool(_CASE_KEY.search(_FIRST_TABLE.split(head)[0]))


def case_files(path: Path) -> list[Path]:
    """The path itself, or the case files in and below a folder, leaving out hidden folders."""
    if not path.is_dir():
        return [path]
    visible = (
        f for f in path.rglob("*") if not any(part.startswith(".") for part in f.relative_to(path).parts)
    )
    found = sorted(filter(is_case_file, visible))
    if not found:
        raise CaseError("this folder holds no case files", place=str(path))
    return found
