"""Gathers a case's report a part at a time, so that one which fails never costs the others."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from verify.files.output import check_output, write_output
from verify.judge.results import Status, gravest, status_of
from verify.judge.runs.results import Convergence
from verify.language.errors import CaseError, DeadlineError, FaultError
from verify.report import document as doc
from verify.report.convergence import convergence_blocks
from verify.report.key import key_blocks
from verify.report.page import Outline, left_out, page_files, page_format, section
from verify.report.verdicts import model_blocks, tally, verdict_blocks

if TYPE_CHECKING:
    from verify.api.case import Case

Blocks = Sequence[doc.Block]

_DIGITS = 15


class Report:
    """Each part has the case's time to itself. `omissions` are the parts that gave no result, and why."""

    def __init__(self, case: Case) -> None:
        self._case = case
        self._statuses = [Status.ALL_HOLD]
        self.omissions: list[str] = []

    @property
    def status(self) -> Status:
        return gravest(self._statuses)

    def write(self, path: Path) -> list[Path]:
        """The page and any figures beside it; returns their paths."""
        images, inputs = page_format(path).images, self._case.inputs
        check_output(path, inputs)
        files = page_files(self._document(images), path)
        for target in files:
            check_output(target, inputs)
        for target, content in files.items():
            write_output(target, content, inputs)
        return list(files)

    def _document(self, images: str) -> doc.Document:
        case = self._case
        model = model_blocks(case.run("verify.judge.loading:model_as_read"))
        source = [doc.Paragraph(doc.Styled(f"Source: {case.spec.source}", doc.Style.FAINT))]
        blocks = [
            *section("Model", [*model, *(source if case.spec.source else ())]),
            *section("Verdicts", self._part("the verdicts", self._verdicts)),
            *section("Answer key", self._part("the answer key", self._key)),
            *section("Derivation", self._part("the derivation", self._derivation)),
            *section("Plots", self._part("the plots", partial(self._plots, images))),
            *section("Numerical methods", self._part("the tables", partial(self._tables, images))),
        ]
        return doc.Document(blocks, case.spec.title or (case.path.stem if case.path else "Report"))

    def _each(self, what: str, names: Sequence[str], make: Callable[[str], Blocks]) -> Blocks:
        return [block for name in names for block in self._part(what.format(name), partial(make, name))]

    def _part(self, what: str, make: Callable[[], Blocks]) -> Blocks:
        """A `CaseError` here says that the part does not apply to this case, which is no failure."""
        try:
            return make()
        except (CaseError, DeadlineError, FaultError) as error:
            if not isinstance(error, CaseError):
                self._statuses.append(Status.FAULT if isinstance(error, FaultError) else Status.UNDECIDED)
            reason = str(error).partition("\n")[0].rstrip(".")
            self.omissions.append(f"{what}: {reason}")
            return [left_out(what, reason)]

    def _verdicts(self) -> Blocks:
        if not self._case.spec.claims:
            return []
        claims = self._case.check().claims
        self._statuses += map(status_of, claims)
        return [*verdict_blocks(claims), tally(claims)]

    def _key(self) -> Blocks:
        return key_blocks(self._case.solve(digits=_DIGITS).answers)

    def _derivation(self) -> Blocks:
        blocks: Blocks = self._case.run("verify.report.derivation:derivation_blocks", (), level=1)
        return blocks

    def _plots(self, images: str) -> Blocks:
        captions: dict[str, str] = self._case.run("verify.report.plots.case:captions")

        def figure(kind: str) -> Blocks:
            data = self._case.run("verify.report.plots.case:plot_file", kind, images, titled=False)
            return [doc.Figure(f"{kind}.{images}", data, captions[kind], captions[kind])]

        return self._each("the {} plot", list(captions), figure)

    def _tables(self, images: str) -> Blocks:
        outline: Outline = self._case.run("verify.report.outline:outline")
        return self._each("the tables for {}", outline.estimated, partial(self._convergence, images))

    def _convergence(self, images: str, quantity: str) -> Blocks:
        result = self._case.converge(quantity).record
        blocks = [
            doc.Heading(f"Estimates of {'the ' * quantity.isalpha()}{quantity}"),
            *convergence_blocks(result, level=2),
        ]
        return [*blocks, *self._part(f"the error plot for {quantity}", partial(_error_plot, result, images))]


def _error_plot(result: Convergence, images: str) -> Blocks:
    from verify.report.convergence_plots import error_plot

    caption = f"The error of each estimate of the {result.quantity}, against n."
    name = f"{result.quantity.partition('(')[0]}-error.{images}"
    return [doc.Figure(name, error_plot(result, images), caption, caption)]
