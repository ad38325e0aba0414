"""What formulas and conditions compute for each row, against Python's own arithmetic."""

import datetime
import math
import random

import pytest


def computed(taut, table, term):
    """A term's value in each row: the prediction of a model whose one coefficient is 1."""
    taut.output("fit", table, f"y ~ 0 + I({term})", "--coef", 1, "--save", "m.json")
    return [float(cell) for cell in taut.output("predict", "m.json", table).split()[1:]]


@pytest.mark.parametrize(
    ("term", "function"),
    [
        ("log(x)", math.log),
        ("log1p(x)", math.log1p),
        ("exp(-x)", lambda x: math.exp(-x)),
        ("sqrt(x)", math.sqrt),
        ("abs(3 - x)", lambda x: abs(3 - x)),
        ("x^-2 + x^0.3", lambda x: x**-2 + x**0.3),
        ("-x^3 / 7", lambda x: -(x**3) / 7),
        ("2 < x", lambda x: float(x > 2)),
    ],
)
def test_functions(taut, kernel, term, function):
    values = [1e-30, 3e-9, 0.25, 2, 7.5, 12]
    table = taut.table("d.csv", {"x": values, "y": values})
    assert computed(taut, table, term) == pytest.approx([*map(function, values)], rel=1e-15, abs=0)


@pytest.mark.parametrize(
    ("term", "part"),
    [
        ("year(t)", lambda t: t.year),
        ("month(t)", lambda t: t.month),
        ("weekday(t)", lambda t: t.isoweekday()),
        ("hour(t)", lambda t: t.hour),
    ],
)
def test_parts_of_dates_on_both_sides_of_1970(taut, term, part):
    rng = random.Random(0)
    epoch = datetime.datetime(1970, 1, 1)
    seconds = [-0.5, 0, -86400, *(rng.randrange(-(10**10), 10**10) for _ in range(3000))]
    times = [epoch + datetime.timedelta(seconds=s) for s in seconds]
    table = taut.table("d.csv", {"t": [t.isoformat() for t in times], "y": seconds})
    assert computed(taut, table, term) == [part(t) for t in times]


TABLE = """y,x,id,shop,day
1,0.1,9007199254740992,north,2025-01-04
2,0.2,9007199254740993,south,2025-01-05
4,,9007199254740994,,2025-01-06
8,0.4,9007199254740995,north,2025-01-07
"""


@pytest.mark.parametrize(
    ("condition", "kept"),
    [
        ("x * 3 == 0.3", [1]),
        ("id == 9007199254740993", [2]),
        ('shop != "north"', [2]),
        ('shop == ""', [4]),
        ('shop == "north" | id > 9007199254740993', [1, 4, 8]),
        ("!(x > 0.1 & y < 3)", [1, 4, 8]),
        ('"2025-01-05" < day', [4, 8]),
        ('weekday(day) == "Sun"', [2]),
    ],
)
def test_conditions(taut, condition, kept):
    result = taut.json("fit", taut.write("d.csv", TABLE), "y ~ 1", "--where", condition)
    assert result["rows"]["used"] == len(kept)
    assert result["coefficients"][0]["estimate"] == sum(kept) / len(kept)


def test_an_unquoted_date_is_not_taken_for_a_subtraction(taut):
    table = taut.write("d.csv", TABLE)
    assert "in quotes" in taut.error("fit", table, "y ~ 1", "--where", "day > 2025-01-05")


@pytest.mark.parametrize(
    ("term", "cause", "suggests_log1p"),
    [
        ("log(x)", "infinite", True),
        ("I(1/x)", "infinite", False),
        ("log(x - 0.5)", "undefined", False),
    ],
)
def test_log1p_is_suggested_only_for_the_log_of_zero(taut, term, cause, suggests_log1p):
    table = taut.table("d.csv", {"x": [1, 0, 2, 3], "y": [1, 2, 3, 5]})
    message = taut.error("fit", table, f"y ~ {term}")
    assert f"d.csv:3: {term} is {cause}" in message
    assert ("log1p" in message) == suggests_log1p
