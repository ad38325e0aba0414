"""Dates as people write them: each is the right moment, or is refused with a way out."""

import datetime

import pytest

from readings import CLEAN, codes, column, fit, moments, refusal, types


@pytest.mark.parametrize("form", ["%b-%y", "%m/%Y", "%Y %b"])
def test_months_as_spreadsheets_show_them(taut, form):
    months = [datetime.datetime(1999 + i // 12, 1 + i % 12, 1) for i in range(40)]
    cells = [month.strftime(form) for month in months]
    assert moments(taut, cells) == list(map(str, months))
    assert len(fit(taut, column(cells), formula="y ~ x")["coefficients"]) == 2


def test_a_whole_month_is_its_first_day(taut):
    assert moments(taut, ["2011-12", "2012-01", "Feb 2012", "March 2012"]) == [
        f"{month}-01 00:00:00" for month in ["2011-12", "2012-01", "2012-02", "2012-03"]
    ]
    months = column(f"2011-{month:02}" for month in range(1, 13))
    assert len(fit(taut, months, formula="y ~ x")["coefficients"]) == 2


@pytest.mark.parametrize(
    "cells",
    [
        ["2009-10", "2010-11", "2011-12"],
        ["1001-01", "1001-02", "1002-01"],
        ["MAR-10", "MAR-11", "MAR-12"],
    ],
)
def test_seasons_and_codes_are_not_months(taut, cells):
    assert len(fit(taut, column(cells * 2), formula="y ~ x")["coefficients"]) == 3


def test_a_month_among_days_is_refused(taut):
    content = column(["2024-01-05", "2024-01-06", "2024-01", "2024-01-08"])
    assert "d.csv:4:" in refusal(taut, content, formula="y ~ x")


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["2025-01-31", "2025/1/31", "2025.01.31", "31 Jan 2025", "31-JAN-25"], "01-31 00:00:00"),
        (["January 31st, 2025", "Fri, 31 Jan 2025", "31Jan2025", "31.1.2025"], "01-31 00:00:00"),
        (["1/31/25 2:30 PM", "1/31/2025 14:30", "1/31/2025 14:30:00"] * 2, "01-31 14:30:00"),
        (["2025-01-31T16:30+02:00", "2025-01-31 14:30:00.2Z"], "01-31 14:30:00"),
    ],
)
def test_dates_as_people_write_them(taut, monkeypatch, cells, expected):
    monkeypatch.setenv("TZ", "America/New_York")
    assert moments(taut, cells) == ["2025-" + expected] * len(cells)


@pytest.mark.parametrize(("evidence", "first"), [("13/01/2025", "02-01"), ("1/13/2025", "01-02")])
def test_the_whole_column_decides_between_day_and_month(taut, evidence, first):
    got = moments(taut, ["01/02/2025"] * 100000 + [evidence])
    assert (got[0][:10], got[-1][:10]) == ("2025-" + first, "2025-01-13")


@pytest.mark.parametrize(
    ("cells", "words"),
    [
        (["01.02.2025", "03.04.2025"], ["d.csv:2:", "'%d.%m.%Y'", "'%m.%d.%Y'"]),
        (["24/01/05", "24/01/06", "24/01/31"], ["d.csv:2:", "'%y/%m/%d'"]),
        (["Jan-30", "Jan-31", "Feb-01"], ["d.csv:2:", "'%b-%y'", "'%b-%d'"]),
        (["13/01/2025", "14/01/2025", "01/15/2025"], ["d.csv:4:", "day first"]),
        (["2025-02-27", "2025-02-28", "2025-02-29"], ["d.csv:4:", "2025-02-29"]),
    ],
)
def test_unclear_or_impossible_dates_are_refused(taut, cells, words):
    message = refusal(taut, column(cells), formula="y ~ x")
    assert all(word in message for word in words), message


@pytest.mark.parametrize(
    ("cell", "form"), [("01/02/2025", "%d/%m/%Y"), ("20250201", "%Y%m%d"), ("Feb 2025", "%b %Y")]
)
def test_a_date_format_settles_it(taut, cell, form):
    assert moments(taut, [cell], "--date-format", form) == ["2025-02-01 00:00:00"]


def days_between(taut, name, cells, *options):
    """From the first cell to the second, by the slope of a line through them."""
    content = f"{name},y\n{cells[0]},0\n{cells[1]},1\n"
    return 1 / fit(taut, content, *options, formula=f"y ~ `{name}`")["coefficients"][1]["estimate"]


@pytest.mark.parametrize(
    ("cell", "moment"),
    [
        ("20141013T093000", "2014-10-13 09:30:00"),
        ("20141013T0930+0200", "2014-10-13 07:30:00"),
        ("2015Q4", "2015-10-01 00:00:00"),
        ("Q2 2015", "2015-04-01 00:00:00"),
        ("2015M07", "2015-07-01 00:00:00"),
        ("2020-W53", "2020-12-28 00:00:00"),
        ("2025-W01-7", "2025-01-05 00:00:00"),
        ("9999-12-31", "9999-12-31 00:00:00"),
    ],
)
def test_periods_and_compact_stamps_are_dates(taut, cell, moment):
    assert moments(taut, [cell]) == [moment]
    assert types(taut, column([cell] * 2))["x"] == "date"


@pytest.mark.parametrize(
    ("name", "cells", "days"),
    [
        ("Date", [20241231, 20250102], 2),
        ("OrderDate", [45810, 45812.5], 2.5),
        ("month", [202412, 202502], 62),
        ("time", [202412312300, 202501010500], 0.25),
        ("timestamp", [1700000000, 1700043200], 0.5),
        ("timestamp", [1700000000000, 1700043200000], 0.5),
        ("price", [45810, 45812], 2),
    ],
)
def test_numbers_under_the_name_of_a_date(taut, name, cells, days):
    assert days_between(taut, name, cells) == pytest.approx(days)


@pytest.mark.parametrize("name", ["price", "Sales to date", "time", "update"])
def test_other_numbers_are_not_dates(taut, name):
    assert types(taut, f"{name},y\n45810,1\n45900,2\n")[name] == "number"


@pytest.mark.parametrize(
    "form", ["%G %V %u", "%Y %W %w", "%Y %U %a", "%Y/%j", "%y|%m|%d %I.%M %p", "%d %b %Y %Z"]
)
def test_a_format_reads_what_strftime_wrote(taut, monkeypatch, form):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    start = datetime.datetime(2019, 12, 20, tzinfo=datetime.UTC)
    days = [start + datetime.timedelta(days=i) for i in range(0, 2600, 3)]
    got = moments(taut, [day.strftime(form) for day in days], "--date-format", form)
    assert got == [str(day.replace(tzinfo=None)) for day in days]


def test_seconds_since_1970_do_not_depend_on_the_zone(taut, monkeypatch):
    monkeypatch.setenv("TZ", "Asia/Tokyo")
    assert moments(taut, ["1700000000"], "--date-format", "%s") == ["2023-11-14 22:13:20"]
    assert types(taut, "t,y\n1700000000,5\n", "--date-format", "%s") == {"t": "date", "y": "number"}


@pytest.mark.parametrize("form", ["%Y %V", "%G-%m", "%W", "%Y %Q", "%Y%"])
def test_a_format_that_makes_no_date_is_refused(taut, form):
    assert "--date-format" in refusal(taut, CLEAN, "--date-format", form, status=2)


def test_a_zone_name_is_refused_with_a_way_out(taut):
    content = column(["2025-01-01 10:00 IST", "2025-01-02 10:00 IST"])
    assert "IST" in refusal(taut, content, "--date-format", "%F %R %Z", formula="y ~ x")
    assert types(taut, content, "--date-format", "%F %R IST")["x"] == "date"


@pytest.mark.parametrize("years", [(1960, 1989), (1928, 2021), (1951, 1966), (2025, 2055)])
@pytest.mark.parametrize("step", [1, -1])
def test_two_digit_years_make_one_run(taut, years, step):
    first, last = (datetime.datetime(year, 1, 13) for year in years)
    days = [first + datetime.timedelta(days=i) for i in range(0, (last - first).days, 3)][::step]
    assert moments(taut, [day.strftime("%m/%d/%y") for day in days]) == list(map(str, days))


def test_two_digit_years_that_fill_a_century_are_refused(taut):
    content = column(f"12/31/{year % 100:02}" for year in range(1920, 2025))
    assert "four digits" in refusal(taut, content, formula="y ~ x")


@pytest.mark.parametrize("form", ["%d/%m/%Y", "%m/%d/%Y"])
def test_dates_that_a_spreadsheet_half_converted(taut, form):
    days = [datetime.datetime(2024, 3, 1) + datetime.timedelta(days=i) for i in range(50)]
    cells = [day.strftime("%Y-%d-%m" if day.day <= 12 else form) for day in days]
    assert moments(taut, cells) == list(map(str, days))
    assert "swapped_dates" in codes(fit(taut, column(cells), formula="y ~ x"))
    joined = [day.strftime("%Y-%m-%d" if day.day <= 12 else form) for day in days[:30]]
    assert moments(taut, joined) == list(map(str, days[:30]))
