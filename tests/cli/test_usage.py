import json
import subprocess
import sys

import pytest
from typer.main import get_command

from trialsieve import TrialsieveError
from trialsieve.cli import app

COMMANDS = list(get_command(app).commands)
PROTOCOL = "id: T\ntitle: Asthma\nstatus: {}\ninclusion: [Asthma]"


def python(code, *arguments):
    words = [sys.executable, "-c", code, *map(str, arguments)]
    return subprocess.run(words, capture_output=True, text=True, check=False)


def test_the_help_lists_every_command_under_a_heading_with_a_whole_summary(command):
    listing = command("--help").stdout.partition("Show this message")[2]
    assert "..." not in listing
    assert "Commands:" not in listing
    assert all(f"\n  {name} " in listing for name in COMMANDS)


@pytest.mark.parametrize("name", COMMANDS)
def test_a_commands_help_shows_no_python_types(command, name):
    shown = command(name, "-h").stdout
    assert f" {name} [OPTIONS]" in shown
    assert not any(mark in shown for mark in ("{PAT", "<list", "<path>", "<str>"))


def test_the_version_is_printed(command):
    assert command("--version").stdout.startswith("trialsieve 0.")


def test_the_help_loads_no_heavy_library():
    code = "import sys, trialsieve.cli as c\ntry: c.main()\nfinally: print(*sys.modules)"
    loaded = python(code, "--help").stdout.split()
    assert "typer" in loaded
    assert not {"numpy", "rich", "pydantic", "requests"} & set(loaded)


def test_a_fault_of_the_program_does_not_print_its_message(write):
    code = (
        "import trialsieve.cli as cli, trialsieve.reports.patient as view\n"
        "view.print_patient = lambda _, patient, **__: {}[patient.text]\n"
        "cli.main()"
    )
    done = python(code, "patient", write("note.txt", "A woman with porphyria."))
    assert done.returncode == 1
    assert "KeyError" in done.stderr
    assert "porphyria" not in done.stderr


@pytest.mark.parametrize(
    "option", [("--model", "m"), ("--llm-weight", "0.9"), ("--shortlist-depth", "5")]
)
def test_an_option_of_the_second_reader_is_not_silently_ignored(command, option):
    with pytest.raises(TrialsieveError, match="add --llm URL"):
        command("match", "note.txt", *option)


def test_replay_refuses_to_tune_a_fixed_depth(command):
    with pytest.raises(TrialsieveError, match="--baseline"):
        command("replay", "run", "qrels", "--policy", "fixed")


@pytest.mark.parametrize("format", ["table", "JSON"])
def test_check_says_that_the_trial_is_closed_and_the_patient_has_died(command, write, format):
    record = write("p.json", json.dumps({"resourceType": "Patient", "deceasedBoolean": True}))
    trial = write("trial.yaml", PROTOCOL.format("terminated"))
    shown = command("check", record, trial, "--format", format).stdout
    assert "has died" in shown
    assert "status is: terminated" in shown


def test_a_long_trial_id_stays_whole_in_the_table(command, write):
    name = "UNIVERSITY-2027-PULM-0042"
    command("index", write("t.yaml", PROTOCOL.format("recruiting").replace("T", name, 1)))
    assert name in command("match", write("note.txt", "40 F with asthma.")).stdout
