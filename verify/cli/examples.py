"""bayes-verify examples"""

from __future__ import annotations

from pathlib import Path
from typing import Annotated

import typer

from verify.cli import options
from verify.files.case import load_spec
from verify.files.discovery import case_files
from verify.language.errors import CaseError, suggestion
from verify.report.document import Document, Item, Labelled, Paragraph, Style, Styled

_PACKAGE = Path(__file__).parent.parent
# A wheel carries the examples inside the package; a checkout has them beside it.
_EXAMPLES = _PACKAGE / "examples" if (_PACKAGE / "examples").is_dir() else _PACKAGE.parent / "cases"


def examples(
    names: Annotated[
        list[str] | None, typer.Argument(metavar="NAME", help='Examples to copy, or "all".')
    ] = None,
    to: Annotated[Path, typer.Option("--to", metavar="FOLDER", help="Where to put the copies.")] = Path(),
) -> None:
    """List the example cases, or copy them."""
    cases = {path.stem: path for path in case_files(_EXAMPLES) if path.parent == _EXAMPLES}
    folders = {path.name: path for path in sorted(_EXAMPLES.iterdir()) if path.is_dir()}
    if not names:
        titles = {name: load_spec(path).title for name, path in cases.items()} | dict.fromkeys(
            folders, "(a folder)"
        )
        listing = Labelled([Item(Styled(name, Style.STRONG), title) for name, title in titles.items()])
        options.emit(Document([listing, Paragraph("Copy one here with: bayes-verify examples NAME")]), "text")
        return
    for source in _files_of(names, cases | folders):
        _copy(source, to / source.relative_to(_EXAMPLES))


def _files_of(names: list[str], known: dict[str, Path]) -> list[Path]:
    files = []
    for name in known if "all" in names else (name.removesuffix(".toml") for name in names):
        if name not in known:
            raise CaseError(f'there is no example "{name}"{suggestion(name, known)}')
        files += (
            sorted(filter(Path.is_file, known[name].rglob("*"))) if known[name].is_dir() else [known[name]]
        )
    return files


def _copy(source: Path, target: Path) -> None:
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        if target.exists():
            print(f"{target} exists already, and was left as it is")
            return
        target.write_bytes(source.read_bytes())
    except OSError as error:
        raise CaseError(f"cannot be written: {error.strerror}", place=str(target)) from None
    print(target)
