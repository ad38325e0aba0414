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
        ("sin(x)", math.sin),
        ("cos(x)", math.cos),
        ("pmin(x, 2)", lambda x: min(x, 2)),
        ("pmax(1/x, x)", lambda x: max(1 / x, x)),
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
        ("quarter(t)", lambda t: (t.month + 2) // 3),
        ("week(t)", lambda t: t.isocalendar().week),
        ("day(t)", lambda t: t.day),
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


def test_iso_weeks_at_the_ends_of_four_centuries_of_years(taut):
    days = [
        datetime.date(year, 1, 1) + datetime.timedelta(offset)
        for year in range(1800, 2200)
        for offset in range(-5, 6)
    ]
    table = taut.table("d.csv", {"t": days, "y": range(len(days))})
    assert computed(taut, table, "week(t)") == [day.isocalendar().week for day in days]


def test_days_and_waves_go_by_a_dates_own_clock(taut):
    times = ["2024-12-30T00:00+09:00", "2024-03-31T18:00-08:00"]
    table = taut.table("d.csv", {"t": times, "y": [1, 2]})
    assert computed(taut, table, "100 * week(t) + quarter(t) + day(t)/100") == [104.30, 1301.31]
    assert wave(taut, table, "fourier(t, 1, 1d)", 0, 2) == pytest.approx([0, -1], abs=1e-15)


def wave(taut, table, term, index, count):
    chosen = ",".join(str(int(k == index)) for k in range(count))
    taut.output("fit", table, f"y ~ 0 + {term}", "--coef", chosen, "--save", "m.json")
    return [float(cell) for cell in taut.output("predict", "m.json", table).split()[1:]]


@pytest.mark.parametrize(
    ("span", "seconds"),
    [("", 31_557_600), (", 7d", 604_800), (", 3m", 7_889_400), (", 5h", 18_000)],
)
def test_waves_keep_their_digits_far_from_1970(taut, kernel, span, seconds):
    rng = random.Random(1)
    offsets = [rng.randrange(-(10**10), 10**11) for _ in range(500)]
    times = [datetime.datetime(1970, 1, 1) + datetime.timedelta(seconds=s) for s in offsets]
    table = taut.table("d.csv", {"t": [t.isoformat() for t in times], "y": offsets})
    for index in (0, 1, 4, 5):
        function, harmonic = (math.sin, math.cos)[index % 2], index // 2 + 1
        turns = [math.remainder(s * harmonic, seconds) / seconds for s in offsets]
        expected = [function(2 * math.pi * turn) for turn in turns]
        got = wave(taut, table, f"fourier(t, 3{span})", index, 6)
        assert got == pytest.approx(expected, abs=2e-15)


@pytest.mark.parametrize(("step", "period"), [(1, 4), (0.1, 0.4)])
def test_a_wave_sampled_only_at_its_zeros_has_no_estimate(taut, step, period):
    rng = random.Random(2)
    times = [round(i * step, 1) for i in range(200)]
    table = taut.table("d.csv", {"t": times, "y": [rng.random() for _ in times]})
    estimates = taut.estimates("fit", table, f"y ~ fourier(t, 2, {period})")
    assert [name[-6:] for name, value in estimates.items() if value is None] == ["[sin2]"]


@pytest.mark.parametrize("term", ["fourier(x, 2)", "fourier(x, 2, 7d)", "fourier(day, 2, 7)"])
def test_a_waves_period_must_suit_its_column(taut, term):
    assert "period" in taut.error("fit", taut.write("d.csv", TABLE), f"y ~ {term}")


def test_fill_keeps_a_row_only_if_nothing_else_needs_the_cell(taut):
    table = taut.write("d.csv", TABLE)
    used = {
        formula: taut.json("fit", table, formula)["rows"]["used"]
        for formula in ["y ~ fill(x, 0)", "fill(x, 0) ~ y", "y ~ fill(x, 0) + x", "y ~ pmax(x, 0)"]
    }
    assert list(used.values()) == [4, 4, 3, 3]
    assert computed(taut, table, "fill(x * 10, y)") == [1, 2, 4, 4]


def test_fill_stands_in_for_a_column_that_is_all_empty(taut):
    table = taut.write("d.csv", "y,rain\n1,\n2,\n")
    assert computed(taut, table, "fill(rain, 3)") == [3, 3]


def test_an_infinite_cell_is_not_a_missing_one(taut):
    table = taut.write("d.csv", "y,x\n1,1\n2,\n3,inf\n")
    assert "d.csv:4: fill(x, 0) is infinite" in taut.error("fit", table, "y ~ fill(x, 0)")


def test_a_column_may_have_a_functions_name(taut):
    columns = {"day": [1, 2, 3, 5, 4, 7], "week": [0, 1, 0, 1, 2, 2], "fill": [3, 1, 4, 1, 5, 9]}
    y = [2 * a - b + c for a, b, c in zip(*columns.values(), strict=True)]
    table = taut.table("d.csv", columns | {"y": y})
    estimates = taut.estimates("fit", table, "y ~ 0 + day + week + fill(fill, 0)")
    assert estimates == pytest.approx({"day": 2, "week": -1, "fill(fill, 0)": 1})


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
        ("fill(x, 0) < 0.15", [1, 4]),
        ("pmax(x, 0.3) < 0.35", [1, 2]),
        ("week(day) == 2 & day(day) > 6", [8]),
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
