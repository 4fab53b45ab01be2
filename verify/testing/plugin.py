"""The pytest plugin. It imports nothing more until it meets a TOML file in a place that the user named."""

from __future__ import annotations

from pathlib import Path

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("bayes-verify")
    group.addoption(
        "--bayes-cases",
        action="append",
        default=[],
        metavar="FOLDER",
        help="test the claims of the case files in and below this folder",
    )
    group.addoption("--bayes-timeout", type=float, metavar="SECONDS", help="the time allowed for each claim")
    parser.addini("bayes_cases", "folders of case files whose claims are tested", type="paths")


def _option_folders(config: pytest.Config) -> list[Path]:
    return [config.invocation_params.dir / folder for folder in config.getoption("bayes_cases")]


def pytest_configure(config: pytest.Config) -> None:
    # Folders in the configuration join a run of the whole suite, but not one of a single file.
    whole_suite = config.args_source is not pytest.Config.ArgsSource.ARGS
    for folder in [*_option_folders(config), *(config.getini("bayes_cases") if whole_suite else ())]:
        if not any(
            folder.is_relative_to(config.invocation_params.dir / argument) for argument in config.args
        ):
            config.args.append(str(folder))


def _was_named(path: Path, config: pytest.Config) -> bool:
    folders = [*_option_folders(config), *config.getini("bayes_cases")]
    given = config.args if config.args_source is pytest.Config.ArgsSource.ARGS else []
    named = {(config.invocation_params.dir / argument.partition("::")[0]).resolve() for argument in given}
    path = path.resolve()
    return path in named or path.parent in named or any(path.is_relative_to(f.resolve()) for f in folders)


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    if file_path.suffix.lower() != ".toml" or not _was_named(file_path, parent.config):
        return None
    from verify.files.discovery import is_case_file
    from verify.testing.items import CaseFile

    return CaseFile.from_parent(parent, path=file_path) if is_case_file(file_path) else None
