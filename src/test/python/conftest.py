import os
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
DISTRIBUTION = Path(os.environ.get("SCHEDULER_DISTRIBUTION", ROOT / "target" / "dist"))


@pytest.fixture(autouse=True)
def _as_a_user(tmp_path, monkeypatch):
    """Each test runs in an empty folder, with the distribution on PATH."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{DISTRIBUTION / 'bin'}:{os.environ['PATH']}")


def until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)


def pytest_runtest_logreport(report):
    """Adds to the list of skipped tests that run-tests.sh prints, and that fails CI."""
    if report.skipped and "SKIPPED_TESTS" in os.environ:
        with open(os.environ["SKIPPED_TESTS"], "a") as skipped:
            print(report.nodeid.replace(" ", "_"), report.longrepr[2], file=skipped)
