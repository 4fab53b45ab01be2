"""Verdicts as JUnit XML: a suite for each case, and a test for each claim."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from xml.etree import ElementTree

from verify.judge.results import ClaimResult
from verify.report.document import printable


def junit_xml(suites: Iterable[tuple[str, Sequence[ClaimResult]]]) -> str:
    """An undecided claim fails, as it does under pytest: a check that did not run must not look green."""
    root = ElementTree.Element("testsuites", name="bayes-verify")
    for name, results in suites:
        suite = ElementTree.SubElement(root, "testsuite", name=printable(name))
        for result in results:
            test = ElementTree.SubElement(
                suite, "testcase", classname=printable(name), name=printable(result.claim)
            )
            said = result.error or " ".join([f"{result.verdict}: {result.reason}", *result.slips])
            if result.holds:
                ElementTree.SubElement(test, "system-out").text = printable(said)
            else:
                outcome = ElementTree.SubElement(test, "error" if result.error else "failure")
                outcome.text = "\n".join(map(printable, said.split("\n")))
                outcome.set("message", outcome.text.split("\n")[0])
    for element in (root, *root):
        for attribute, tag in (("tests", "testcase"), ("failures", "failure"), ("errors", "error")):
            element.set(attribute, str(len(list(element.iter(tag)))))
    ElementTree.indent(root)
    return str(ElementTree.tostring(root, encoding="us-ascii", xml_declaration=True), "ascii")
