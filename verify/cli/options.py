"""The flags that commands share, and the case that they describe."""

from __future__ import annotations

import re
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from verify.api.case import Case
from verify.files.case import data_option, load_spec, spec_from
from verify.judge.results import DEFAULT_SECONDS as DEFAULT_SECONDS
from verify.language.errors import CaseError, suggestion
from verify.report.document import Document
from verify.report.render import render

CaseFile = Annotated[
    Path | None, typer.Argument(metavar="CASE", help="A case file. Flags can stand in its place.")
]
Prior = Annotated[
    list[str] | None,
    typer.Option("--prior", metavar="TEXT", help='Such as "p ~ Beta(2, 2)"; one for each parameter.'),
]
Likelihood = Annotated[
    list[str] | None, typer.Option("--likelihood", metavar="TEXT", help='Such as "x ~ Binomial(n, p)".')
]
Integral = Annotated[
    str | None, typer.Option("--integral", metavar="TEXT", help='Such as "t^2 for t in [0, 1]".')
]
Data = Annotated[
    list[str] | None,
    typer.Option(
        "--data", metavar="NAME=VALUE", help="Such as n=10, y=1,2,3 or y=goals.csv:goals. Overrides a file."
    ),
]
Assume = Annotated[list[str] | None, typer.Option("--assume", metavar="TEXT", help='Such as "0 < c < 1".')]
Claim = Annotated[
    list[str] | None,
    typer.Option("--claim", metavar="TEXT", help='Such as "mean = 4/7". Replaces a file\'s claims.'),
]
Timeout = Annotated[
    float, typer.Option("--timeout", metavar="SECONDS", help="The time allowed for each case.")
]


def require_case(*sources: object) -> None:
    if not any(sources):
        raise CaseError(
            'name a case file, or give --prior "p ~ Beta(2, 2)" or --integral "t for t in [0, 1]"'
        )


def case_from(
    path: Path | None,
    *,
    prior: Sequence[str] | None = None,
    likelihood: Sequence[str] | None = None,
    integral: str | None = None,
    data: Sequence[str] | None = None,
    assume: Sequence[str] | None = None,
    claim: Sequence[str] | None = None,
    timeout: float = DEFAULT_SECONDS,
) -> Case:
    """The case in a file, with whatever the flags give in place of its own; or the flags' case alone."""
    keys = {"prior": prior, "likelihood": likelihood, "integral": integral, "assume": assume, "claims": claim}
    given = {key: value for key, value in keys.items() if value}
    require_case(path, prior, integral)
    if path is None:
        spec = spec_from(given, Path())
    else:
        spec = load_spec(path)
        if prior or likelihood or integral:
            # The file's title speaks of a model that the flags have changed.
            spec = replace(spec, title="")
        spec = replace(spec, **{key: v if isinstance(v, str) else tuple(v) for key, v in given.items()})  # type: ignore[arg-type]
    own, changes = dict(spec.data), dict(map(data_option, data or ()))
    words = set(
        re.findall(r"[^\W\d]\w*", " ".join([*spec.prior, *spec.likelihood, spec.integral, *spec.claims]))
    )
    for name in changes.keys() - own.keys() - words:
        # Left alone, a misspelt name would quietly keep the file's value.
        if hint := suggestion(name, own):
            raise CaseError(f'the case has no data called "{name}"{hint}')
    values = own | changes
    return Case.of(replace(spec, data=tuple(values.items())), path=path, timeout=timeout)


def emit(document: Document, format: str) -> None:
    """Print a document: for the console if the format is "text", and otherwise as a file's UTF-8."""
    if format == "text":
        from verify.report.terminal import show

        show(document)
    else:
        sys.stdout.buffer.write(render(document, format).encode())
        sys.stdout.flush()
