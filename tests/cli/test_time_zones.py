"""Calendar functions read a date's own clock; numbers and splits use the instant."""

from datetime import UTC, datetime, timedelta, timezone

import pytest

OFFSETS = [timedelta(hours=2), timedelta(hours=-9, minutes=-30), timedelta(0)]
TIMES = [
    datetime(2024, 12, 29, tzinfo=timezone(OFFSETS[n % 3])) + timedelta(hours=5 * n)
    for n in range(120)
]
STYLES = {
    "ISO": ("%Y-%m-%dT%H:%M:%S%z", []),
    "day first": ("%d/%m/%Y %H:%M %z", []),
    "month names": ("%d %b %Y %I:%M %p %z", []),
    "by format": ("%z %Y.%j %H", ["--date-format", "%z %Y.%j %H"]),
}


@pytest.fixture(params=STYLES)
def mean_of(request, taut):
    """The rows that a condition keeps, and the mean over them of an expression in `t`."""
    style, options = STYLES[request.param]
    taut.table("d.csv", {"t": [time.strftime(style) for time in TIMES], "n": range(len(TIMES))})

    def run(expression, where="n >= 0"):
        result = taut.json("fit", "d.csv", f"I({expression}) ~ 1", "--where", where, *options)
        return result["rows"]["used"], result["coefficients"][0]["estimate"]

    return run


def expected(value, keep=lambda _: True):
    values = [value(n, time) for n, time in enumerate(TIMES) if keep(time)]
    return len(values), pytest.approx(sum(values) / len(values), rel=1e-12)


def test_calendar_functions_read_the_clock_as_written(mean_of):
    assert mean_of("n * (hour(t) + 100 * weekday(t) + 1e3 * month(t) + 1e5 * year(t))") == expected(
        lambda n, t: n * (t.hour + 100 * t.isoweekday() + 1e3 * t.month + 1e5 * t.year)
    )


def test_a_number_is_the_instant_even_beside_a_calendar_function(mean_of):
    assert mean_of("t + hour(t)") == expected(lambda _, t: t.timestamp() / 86400 + t.hour)


def test_a_comparison_follows_the_date_that_is_typed(mean_of):
    local = expected(lambda n, _: n, lambda t: t.replace(tzinfo=None) < datetime(2025, 1, 2))
    instant = expected(lambda n, _: n, lambda t: t < datetime(2025, 1, 2, tzinfo=UTC))
    assert local[0] != instant[0]
    assert mean_of("n", 't < "2025-01-02"') == local
    assert mean_of("n", 't < "2025-01-02T00:00Z"') == instant
    assert mean_of("n", 't < "2025-01-01 23:00-01:00"') == instant
