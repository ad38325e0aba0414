"""Looking at held-out rows: the columns that -o copies, levels of --by, and windows in months."""

import csv
from collections import defaultdict
from datetime import date, timedelta

import numpy as np
import pytest

ROWS = 800
rng = np.random.default_rng(3)
TABLE = {
    "Date": [date(2023, 7, 28) + timedelta(i // 2) for i in range(ROWS)],
    "Shop name": ["north", "south, old"] * (ROWS // 2),
    "Price (USD)": rng.choice(["1.50", "2.00"], ROWS).tolist(),
    "due": [None if i % 7 == 0 else date(2024, 1, 1) + timedelta(i) for i in range(ROWS)],
    "fold": ["=1+1"] * ROWS,
    "z": [None if i % 5 == 0 else i % 8 for i in range(ROWS)],
    "x": rng.uniform(0, 6, ROWS).round(2).tolist(),
    "y": rng.normal(0, 1, ROWS).round(3).tolist(),
}


def evaluate(taut, *options):
    result = taut.json("evaluate", taut.table("d.csv", TABLE), "y ~ x", *options, "-o", "o.csv")
    with (taut.folder / "o.csv").open() as file:
        return result, list(csv.DictReader(file))


@pytest.mark.parametrize(
    ("options", "copied"),
    [
        (["--series", "Shop name"], ["Shop name", "Date"]),
        (["--keep", "z,Price (USD),Date"], ["Date", "z", "Price (USD)"]),
        (["--random", "--folds", 3, "--keep", "Shop name"], ["Shop name"]),
        (["--group", "Shop name", "--keep", "x,Shop name"], ["Shop name", "x"]),
        (["--test-file", "t.csv", "--keep", "due"], ["due"]),
    ],
)
def test_copied_cells_are_as_their_rows_wrote_them(taut, options, copied):
    taut.table("t.csv", TABLE)
    result, held = evaluate(taut, *options)
    assert list(held[0])[: 1 + len(copied)] == ["line", *copied]
    assert len(held) == result["test"]["rows"]
    for name in copied:
        cells = [TABLE[name][int(row["line"]) - 2] for row in held]
        assert [row[name] for row in held] == ["" if c is None else str(c) for c in cells]


def test_all_columns_are_kept_once_and_as_text(taut):
    _, held = evaluate(taut, "--keep", "all", "--folds", 2)
    names = [name.replace("fold", "fold_kept") for name in TABLE]
    assert list(held[0]) == ["line", *names, "fold", "actual", "prediction", "residual"]
    assert held[0]["fold_kept"] == "'=1+1"


def test_keep_needs_a_column_and_somewhere_to_put_it(taut):
    command = ["evaluate", taut.table("d.csv", TABLE), "y ~ x", "--keep"]
    assert 'no column "zz"' in taut.error(*command, "zz", "-o", "o.csv")
    assert not (taut.folder / "o.csv").exists()
    assert "--output" in taut.error(*command, "z", status=2)


@pytest.mark.parametrize(
    ("by", "column", "level"),
    [
        ("Shop name", "Shop name", str),
        ("`Shop name`", "Shop name", str),
        ("factor(z)", "z", str),
        ("Price (USD)", "Price (USD)", lambda price: f"{float(price):g}"),
        ("weekday(Date)", "Date", lambda day: f"{day:%a}"),
        ("quarter(due)", "due", lambda day: str((day.month + 2) // 3)),
        ("year(due)", "due", lambda day: str(day.year)),
        ("I(x > 3)", "x", lambda x: str(int(x > 3))),
        ("z >= 4", "z", lambda z: str(int(z >= 4))),
        ('`Shop name` == "north"', "Shop name", lambda shop: str(int(shop == "north"))),
        ("I(8/z)", "z", lambda z: repr(8 / z).removesuffix(".0") if z else ""),
    ],
)
@pytest.mark.parametrize("split", [["--test", "50%"], ["--random", "--folds", 3]])
def test_errors_by_an_expression_keep_the_rows_that_lack_it(taut, by, column, level, split):
    plain, held = evaluate(taut, *split)
    squares = defaultdict(list)
    for row in held:
        cell = TABLE[column][int(row["line"]) - 2]
        squares["" if cell is None else level(cell)].append(float(row["residual"]) ** 2)

    result, _ = evaluate(taut, *split, "--by", by)
    assert result["rows"] == plain["rows"]
    got = {entry["level"]: entry["test"]["mse"] for entry in result["by"]["levels"]}
    assert got == pytest.approx({name: np.mean(values) for name, values in squares.items()})


def test_a_saved_model_is_scored_by_an_expression(taut):
    taut.output("fit", taut.table("d.csv", TABLE), "y ~ x", "--save", "m.json")
    levels = taut.json("score", "m.json", "d.csv", "--by", "year(Date)")["by"]["levels"]
    rows = {entry["level"]: entry["test"]["rows"] for entry in levels}
    assert rows == {"2023": 314, "2024": 486}


@pytest.mark.parametrize(
    ("by", "cause"),
    [
        ("Shop nme", 'did you mean "Shop name"'),
        ("weekday(x)", "needs a column of dates"),
        ("weekday(Date", "never closed"),
        ("poly(x, 2)", "several columns"),
    ],
)
def test_what_cannot_be_levels_is_explained(taut, by, cause):
    assert cause in taut.error("evaluate", taut.table("d.csv", TABLE), "y ~ x", "--by", by)


def test_windows_of_months_follow_the_calendar(taut):
    """The last date is 30 August, and February has no 30th."""
    _, held = evaluate(taut, "--test", "6m", "--folds", 2)
    starts = {row["fold"]: row["Date"] for row in reversed(held)}
    assert held[-1]["Date"] == "2024-08-30"
    assert starts == {"1": "2023-09-01", "2": "2024-03-01"}


@pytest.mark.parametrize(("months", "first"), [(1, "2024-06"), (6, "2024-01"), (12, "2023-07")])
@pytest.mark.parametrize("day", ["first", "last"])
def test_so_many_months_are_so_many_monthly_rows(taut, months, first, day):
    starts = [date(2022 + month // 12, month % 12 + 1, 1) for month in range(31)]
    days = starts[:-1] if day == "first" else [start - timedelta(1) for start in starts[1:]]
    taut.table("d.csv", {"Date": days, "y": range(30)})
    result = taut.json("evaluate", "d.csv", "y ~ 1", "--test", f"{months}m", "-o", "o.csv")
    assert result["test"]["rows"] == months
    assert first in (taut.folder / "o.csv").read_text().splitlines()[1]
