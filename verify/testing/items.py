"""A case file under pytest: one test for each claim."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import pytest

from verify.api.case import load
from verify.judge.results import DEFAULT_SECONDS
from verify.language.errors import CaseError, FaultError
from verify.report.document import printable
from verify.testing.assertions import assert_claim


class CaseFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            case = load(self.path, timeout=self.config.getoption("bayes_timeout") or DEFAULT_SECONDS)
        except CaseError:
            # A bad case fails an item of its own, so that the other files still run.
            yield ClaimItem.from_parent(self, name="reading the case", test=partial(load, self.path))
            return
        seen: Counter[str] = Counter()
        for claim in case.spec.claims:
            seen[claim] += 1
            name = printable(claim) + (f" ({seen[claim]})" if seen[claim] > 1 else "")
            yield ClaimItem.from_parent(self, name=name, test=partial(assert_claim, case, claim))


class ClaimItem(pytest.Item):
    def __init__(self, *, test: Callable[[], object], **options: Any) -> None:
        super().__init__(**options)
        self._test = test

    def runtest(self) -> None:
        self._test()

    def repr_failure(self, excinfo: pytest.ExceptionInfo[BaseException], style: Any = None) -> Any:
        if isinstance(excinfo.value, AssertionError | CaseError | FaultError):
            return str(excinfo.value)
        return super().repr_failure(excinfo, style)

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"{self.path.name}: {self.name}"
