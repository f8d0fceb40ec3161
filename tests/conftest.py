import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=60,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """Where everything is supplied, a skipped test is a fault."""
    report = yield
    if report.skipped and os.environ.get("TRIALSIEVE_NO_SKIPS"):
        report.outcome = "failed"
        report.longrepr = f"skipping is not allowed here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def private_home(tmp_path_factory, monkeypatch):
    """No test touches the user's own data folder."""
    home = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TRIALSIEVE_HOME", str(home))
    return home


@pytest.fixture(scope="session")
def shared_data():
    default = Path(__file__).parents[2] / "shared" / "data"
    folder = Path(os.environ.get("TRIALSIEVE_DATA", default))
    if not folder.is_dir():
        pytest.skip("needs the real data: set TRIALSIEVE_DATA")
    return folder


@pytest.fixture
def cli():
    """Run the command line as a user does."""

    def run(*arguments, cwd=None):
        return subprocess.run(
            [sys.executable, "-m", "trialsieve", *map(str, arguments)],
            capture_output=True,
            text=True,
            cwd=cwd,
            check=False,
        )

    return run
