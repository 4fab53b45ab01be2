"""Writes a command's output without harming its input or, if the write fails, an earlier output."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from verify.language.errors import CaseError
from verify.model.spec import CaseSpec, ColumnFile


def data_files(spec: CaseSpec) -> Iterator[Path]:
    """The files that a case reads its data from."""
    return (value.path for _, value in spec.data if isinstance(value, ColumnFile))


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Refuse a path that cannot be written, so that a command can say so before its work."""
    try:
        if path.is_dir():
            raise CaseError("this is a folder; give a file name", place=str(path))
        if not path.parent.is_dir():
            raise CaseError(f'there is no folder "{path.parent}"; create it first', place=str(path))
        if path.exists() and any(source.exists() and path.samefile(source) for source in inputs):
            raise CaseError("this is one of the input files; choose another name", place=str(path))
    except OSError as error:
        raise _unwritable(path, error) from error


def write_output(path: Path, content: str | bytes, inputs: Iterable[Path] = ()) -> None:
    """Replace `path` in one step. Text is written as UTF-8."""
    check_output(path, inputs)
    data = content.encode() if isinstance(content, str) else content
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)  # A device or a pipe is written to, never replaced.
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        raise _unwritable(path, error) from error


def _replace(target: Path, data: bytes) -> None:
    draft = target.with_name(f".bayes-verify-{os.urandom(6).hex()}")
    try:
        draft.write_bytes(data)
        with suppress(FileNotFoundError):
            shutil.copymode(target, draft)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)


def _unwritable(path: Path, error: OSError) -> CaseError:
    return CaseError(f"cannot write this file: {error.strerror}", place=str(path))
