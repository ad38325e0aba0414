"""Fixtures for testing the package, which must be importable: PYTHONPATH=build/python."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("TAUT", ROOT / "build/taut")).resolve()


class Command:
    """The taut command, whose answers the package must give."""

    def output(self, *arguments):
        done = subprocess.run(
            [PROGRAM, *map(str, arguments)], capture_output=True, text=True, check=False
        )
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *arguments):
        return json.loads(self.output(*arguments, "--json"))


@pytest.fixture(scope="session")
def command():
    return Command()


@pytest.fixture
def sales():
    """A generated table with numbers, integers, text and unsorted dates."""
    rows = 3000
    random = np.random.default_rng(7)
    shop = random.choice(["Café Nord", "Harbour", "The shop by the old station"], rows)
    frame = pd.DataFrame(
        {
            "date": np.datetime64("2024-01-01") + random.integers(0, 500, rows),
            "shop": shop,
            "heat": random.normal(20, 5, rows).round(2),
            "staff": random.integers(1, 6, rows),
        }
    )
    noise = random.normal(0, 8, rows)
    frame["sales"] = (3 * frame.heat + 2 * frame.staff + 9 * (shop == "Harbour") + noise).round(2)
    return frame


@pytest.fixture
def sales_path(sales, tmp_path):
    path = tmp_path / "sales.csv"
    sales.to_csv(path, index=False)
    return path


def _assert_same(got, want, tolerance=1e-9, place="result"):
    if isinstance(want, dict):
        assert got.keys() == want.keys(), place
        for key in want:
            _assert_same(got[key], want[key], tolerance, f"{place}.{key}")
    elif isinstance(want, list):
        assert len(got) == len(want), place
        for index, (one, other) in enumerate(zip(got, want, strict=True)):
            _assert_same(one, other, tolerance, f"{place}[{index}]")
    elif isinstance(want, float):
        assert got == pytest.approx(want, rel=tolerance, abs=tolerance / 1000), place
    else:
        assert got == want, place


@pytest.fixture(scope="session")
def assert_same():
    """Compares two results' JSON, with numbers equal to rounding."""
    return _assert_same
