"""Fixtures for testing the command. The variable TAUT names the program, build/taut by default."""

import csv
import json
import os
import subprocess
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TAUT", ROOT / "build/taut")).resolve()

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture, HealthCheck.too_slow],
)
settings.load_profile("seeded")


class Command:
    """Runs taut in a folder of its own. Arguments may be of any type that str() prints."""

    program = PROGRAM
    examples = ROOT / "examples"

    def __init__(self, folder):
        self.folder = folder

    def write(self, name, content):
        """Save text (as UTF-8, line ends untouched) or bytes, and return the name."""
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def table(self, name, columns):
        """Save a dict of columns as CSV, with None as an empty cell, and return the name."""
        cells = [c.tolist() if hasattr(c, "tolist") else c for c in columns.values()]
        with (self.folder / name).open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow(columns)
            writer.writerows(zip(*cells, strict=True))
        return name

    def run(self, *arguments, stdin="", env=None, under=()):
        """The finished process, whatever its status. `under` is a command to run it with."""
        done = subprocess.run(
            [*under, self.program, *map(str, arguments)],
            input=stdin.encode() if isinstance(stdin, str) else stdin,
            cwd=self.folder,
            env=os.environ | (env or {}),
            capture_output=True,
            timeout=300,
            check=False,
        )
        done.stdout, done.stderr = done.stdout.decode(), done.stderr.decode()
        return done

    def output(self, *arguments, **how):
        """Standard output of a run that must succeed."""
        done = self.run(*arguments, **how)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments, **how):
        """The parsed result of a run with --json."""
        return json.loads(self.output(*arguments, "--json", **how), parse_constant=pytest.fail)

    def estimates(self, *arguments, field="estimate", **how):
        """One field of each coefficient, by name."""
        return {row["name"]: row[field] for row in self.json(*arguments, **how)["coefficients"]}

    def error(self, *arguments, status=1, **how):
        """Standard error of a run that must fail with `status`."""
        done = self.run(*arguments, **how)
        assert done.returncode == status, done.stderr or done.stdout
        assert done.stderr.startswith(("taut", "usage", "Usage", "note")), done.stderr
        return done.stderr

    def peak_mebibytes(self, *arguments, **how):
        """The peak resident memory of a run. A child of Python itself would start at Python's."""
        self.output(*arguments, under=["time", "--format=%M", "--output=peak"], **how)
        return int((self.folder / "peak").read_text()) / 1024


@pytest.fixture
def taut(tmp_path):
    return Command(tmp_path)


@pytest.fixture(params=["baseline", "avx2", "avx512"])
def kernel(request, taut, monkeypatch):
    """Repeats a test with each kernel set that this CPU has."""
    monkeypatch.setenv("TAUT_KERNEL", request.param)
    done = taut.run("--version")
    if request.param != "baseline" and request.param not in done.stdout:
        pytest.skip(f"this CPU has no {request.param}")
    return request.param
