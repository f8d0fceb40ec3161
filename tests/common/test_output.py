"""Every command writes `--output` through one function."""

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


@pytest.mark.parametrize("command", [("patient", "note.txt"), ("check", "note.txt", "trial.txt")])
def test_an_input_is_never_overwritten(cli, tmp_path, command):
    (tmp_path / "note.txt").write_text("Gout.")
    (tmp_path / "trial.txt").write_text("Inclusion criteria:\n- Gout")
    result = cli(*command, "--output", "note.txt", cwd=tmp_path)
    assert "is an input" in result.stderr
    assert (tmp_path / "note.txt").read_text() == "Gout."
