"""Every command writes `--output` through one function."""

import os
from unittest.mock import Mock

import pytest

from trialsieve.cli.console import output_to


def test_an_earlier_result_outlives_a_failure_midway(tmp_path):
    (output := tmp_path / "out.txt").write_text("earlier")

    def fail_midway():
        with output_to(output) as stream:
            stream.write("half")
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        fail_midway()
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


def test_an_earlier_result_outlives_a_run_that_reads_no_patient(cli, tmp_path):
    (output := tmp_path / "out.json").write_text("earlier")
    result = cli("patient", tmp_path / "missing.txt", "--format", "json", "--output", output)
    assert (result.returncode, output.read_text()) == (1, "earlier")


@pytest.mark.parametrize(
    "command", [("patient", "note.txt"), ("patient", "."), ("check", "note.txt", "trial.txt")]
)
def test_an_input_is_never_overwritten(cli, tmp_path, command):
    (tmp_path / "note.txt").write_text("Gout.")
    (tmp_path / "trial.txt").write_text("Inclusion criteria:\n- Gout")
    result = cli(*command, "--output", "note.txt", cwd=tmp_path)
    assert "is an input" in result.stderr
    assert (tmp_path / "note.txt").read_text() == "Gout."


@pytest.mark.parametrize("system_can_link", [True, False])
def test_a_result_has_no_name_until_it_is_whole(tmp_path, monkeypatch, system_can_link):
    if not system_can_link:
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
        monkeypatch.setattr("tempfile._O_TMPFILE_WORKS", False)
        monkeypatch.setattr(os, "link", Mock(side_effect=NotImplementedError))
    (tmp_path / ".out.txt.0a1b2c3d.staged").write_text("left by a kill")
    with output_to(output := tmp_path / "out.txt") as stream:
        print("Zelda", file=stream, flush=True)
        assert not list(tmp_path.iterdir())
    assert [file.read_text() for file in tmp_path.iterdir()] == ["Zelda\n"]
    assert output.stat().st_mode & 0o077 == 0
