from pathlib import Path

import pytest

from verify.files.output import write_output
from verify.language.errors import CaseError


def test_an_earlier_output_is_replaced_and_no_draft_is_left(tmp_path):
    write_output(tmp_path / "out.md", b"old")
    write_output(tmp_path / "out.md", "λ")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == ["λ".encode()]


def test_an_input_is_never_overwritten_under_another_name(tmp_path):
    case = tmp_path / "case.toml"
    case.write_text("kept")
    (tmp_path / "link.html").hardlink_to(case)
    with pytest.raises(CaseError, match="input files"):
        write_output(tmp_path / "link.html", "new", [case])
    assert case.read_text() == "kept"


@pytest.mark.parametrize(("name", "cause"), [("", "is a folder"), ("none/out.md", "no folder")])
def test_a_path_that_cannot_be_a_file_is_explained(tmp_path, name, cause):
    with pytest.raises(CaseError, match=cause):
        write_output(tmp_path / name, "new")


def test_a_failed_write_keeps_the_earlier_output(tmp_path, monkeypatch):
    def full_disk(path, data):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    write_output(tmp_path / "out.md", "old")
    monkeypatch.setattr(Path, "write_bytes", full_disk)
    with pytest.raises(CaseError, match="No space left"):
        write_output(tmp_path / "out.md", "new")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]
