"""The check that a split which ignores the dates has not flattered the model."""

import numpy as np
import pytest


def dated_table(taut, rows, late_shift, newest_first=False):
    """Generated rows in order of date, whose target jumps for the latest twentieth."""
    random = np.random.default_rng(3)
    days = np.arange(rows) * 1000 // rows
    x = random.normal(size=rows).round(3)
    y = (x + random.normal(size=rows) + late_shift * (days >= 950)).round(3)
    dates = (np.datetime64("2020-01-01") + days).astype(str)
    lines = [
        f"{d},{a},{b},{'.' * 60}\n" for d, a, b in zip(dates, x.tolist(), y.tolist(), strict=True)
    ]
    return taut.write("d.csv", "date,x,y,remark\n" + "".join(lines[:: -1 if newest_first else 1]))


def hidden_time(result):
    return [note["message"] for note in result["notes"] if note["code"] == "hidden_time"]


@pytest.mark.parametrize("late_shift", [0, 1.6])
def test_a_long_table_gets_the_verdict_and_figures_of_a_whole_evaluation(taut, late_shift):
    dated_table(taut, 230_000, late_shift)
    shuffled = taut.json("evaluate", "d.csv", "y ~ x", "--random")
    later = taut.json("evaluate", "d.csv", "y ~ x", "--time", "date")["test"]["rmse"]
    assert (later > 1.15 * shuffled["test"]["rmse"]) == bool(late_shift)
    assert [f"but {later:.3g} when" in note for note in hidden_time(shuffled)] == [True] * bool(
        late_shift
    )


def test_the_last_rows_of_a_file_that_runs_backwards_are_not_the_future(taut):
    dated_table(taut, 4000, 4, newest_first=True)
    [note] = hidden_time(taut.json("evaluate", "d.csv", "y ~ x", "--last"))
    assert "split in file order flatters" in note
    dated_table(taut, 4000, 4)
    assert not hidden_time(taut.json("evaluate", "d.csv", "y ~ x", "--last"))


def test_a_column_of_years_serves_when_there_is_no_date(taut):
    random = np.random.default_rng(4)
    year = random.integers(2006, 2016, 2000)
    x = random.normal(size=2000)
    y = x + random.normal(size=2000) + 3 * (year >= 2014)
    taut.table("d.csv", {"Year": year, "x": x, "y": y})
    for formula in ("y ~ x", "y ~ x + Year"):
        [note] = hidden_time(taut.json("evaluate", "d.csv", formula))
        later = taut.json("evaluate", "d.csv", formula, "--time", "Year")["test"]["rmse"]
        assert f"but {later:.3g} when" in note
        assert note.endswith("use --time Year.")
    assert not hidden_time(taut.json("evaluate", "d.csv", "y ~ x + factor(Year)"))


def test_the_evaluation_by_time_fills_missing_cells_as_the_first_did(taut):
    random = np.random.default_rng(5)
    year, x = random.integers(2006, 2016, 2000), random.normal(size=2000)
    y = 3 * x + random.normal(size=2000) + 6 * (year >= 2014)
    taut.table("d.csv", {"Year": year, "x": np.where(random.random(2000) < 0.4, None, x), "y": y})
    [note] = hidden_time(taut.json("evaluate", "d.csv", "y ~ x", "--impute"))
    later = taut.json("evaluate", "d.csv", "y ~ x", "--impute", "--time", "Year")["test"]["rmse"]
    assert f"but {later:.3g} when" in note
