"""Rows that sum up others are left out wherever they stand, and rows of data never are."""

import numpy as np
import pytest

from readings import CLEAN, codes, fit, refusal

HEADER = ["shop", "x", "y"]


def text(rows):
    return "".join(",".join(map(str, row)) + "\n" for row in [HEADER, *rows])


def shops(count, seed=0):
    random = np.random.default_rng(seed)
    x = random.integers(5, 90, count)
    y = (200 + 4 * x + random.normal(0, 9, count)).round(1)
    return [[f"s{i}", *pair] for i, pair in enumerate(zip(x.tolist(), y.tolist(), strict=True))]


def summary(label, rows, statistic=np.sum):
    return [label, *statistic(np.array([row[1:] for row in rows]), axis=0).round(2).tolist()]


def sample_sd(values, axis):
    return np.std(values, axis=axis, ddof=1)


def layouts(rows):
    a, b = rows[: len(rows) // 2], rows[len(rows) // 2 :]
    total = summary("Total", rows)
    described = [summary("Median", rows, np.median), summary("Mean", rows, np.mean)]
    return {
        "total on top": [total, *rows],
        "bare sums on top": [summary("", rows), *rows],
        "bare sums below": [*rows, summary("", rows)],
        "unknown label": [*rows, summary("Yhteensä", rows)],
        "statistics": [*rows, *described, summary("Std Dev", rows, sample_sd)],
        "deviation alone": [*rows, summary("SD", rows, sample_sd)],
        "subtotals": [*a, summary("A Total", a), *b, summary("B Total", b), total],
        "bare subtotals": [*a, summary("", a), *b, summary("", b), summary("", rows)],
        "headings": [total, summary("Total A", a), *a, summary("Total B", b), *b],
        "group means": [*a, summary("Mean", a, np.mean), *b, summary("Mean", b, np.mean)],
    }


@pytest.mark.parametrize("count", [16, 30000])
@pytest.mark.parametrize("layout", layouts(shops(4)))
def test_summaries_are_left_out(taut, layout, count):
    rows = shops(count)
    clean = taut.json("fit", taut.write("clean.csv", text(rows)), "y ~ x")
    result = taut.json("fit", taut.write("d.csv", text(layouts(rows)[layout])), "y ~ x")
    assert result["rows"] == clean["rows"]
    slopes = [each["coefficients"][1]["estimate"] for each in (result, clean)]
    assert slopes[0] == pytest.approx(slopes[1], rel=1e-12)
    assert "totals_row" in [note["code"] for note in result["notes"]]


@pytest.mark.parametrize("threads", [1, 3])
def test_lines_keep_their_numbers_past_subtotals(taut, threads):
    rows = shops(150000)
    groups = [rows[start : start + 500] for start in range(0, len(rows), 500)]
    table = [row for group in groups for row in [*group, summary("Subtotal", group)]]
    result = taut.json("fit", taut.write("d.csv", text(table)), "y ~ x", "--threads", threads)
    assert result["rows"]["read"] == len(rows)
    assert "502, 1003, 1504, 2005, 2506 and 295 more" in result["notes"][0]["message"]
    taut.write("d.csv", text([*table, ["late", "oops", 1]]))
    assert f"d.csv:{len(table) + 2}:" in taut.error("fit", "d.csv", "y ~ x", "--threads", threads)


def test_a_mistyped_subtotal_goes_with_the_others(taut):
    rows = shops(20)
    groups = [rows[start : start + 5] for start in range(0, 20, 5)]
    table = [
        row for i, group in enumerate(groups) for row in [*group, summary(f"{i} Total", group)]
    ]
    table[11][1:] = [table[11][1] + 30, table[11][2] + 100]
    assert taut.json("fit", taut.write("d.csv", text(table)), "y ~ x")["rows"]["read"] == 20


def test_a_filter_may_ask_for_the_totals(taut):
    rows = shops(12)
    groups = [rows[start : start + 3] for start in range(0, 12, 3)]
    taut.write("d.csv", text([row for group in groups for row in [*group, summary("All", group)]]))
    assert taut.json("fit", "d.csv", "y ~ x")["rows"]["used"] == 12
    assert taut.json("fit", "d.csv", "y ~ x", "--where", 'shop == "All"')["rows"]["used"] == 4


def test_a_total_on_top_that_does_not_add_up_is_queried(taut):
    taut.write("d.csv", text([["Total", 9000, 70000], *shops(12)]))
    assert "d.csv:2:" in taut.error("fit", "d.csv", "y ~ x")


@pytest.mark.parametrize(
    "labels", [["Good", "Average", "Poor"], ["Y", "N"], ["Max", "Total Wine", "All", ""]]
)
def test_levels_with_the_names_of_summaries_are_data(taut, labels):
    random = np.random.default_rng(3)
    rows = [[random.choice(labels), *random.integers(-3, 9, 2)] for _ in range(3000)]
    assert taut.json("fit", taut.write("d.csv", text(rows)), "y ~ x")["rows"]["read"] == 3000
    taut.write("d.csv", text([*rows, summary("Total", rows)]))
    assert taut.json("fit", "d.csv", "y ~ x")["rows"]["read"] == 3000


@pytest.mark.parametrize("values", [[1, 2, 3, 4, 10], [1, 1, 2, 4, 8, 16], [100, 200, 300, 600]])
def test_round_numbers_add_up_by_chance(taut, values):
    taut.write("d.csv", text([[f"s{i}", v, 2 * v] for i, v in enumerate(values)]))
    assert taut.json("fit", "d.csv", "y ~ x")["rows"]["read"] == len(values)


def test_one_small_number_beside_a_blank_is_data(taut):
    taut.write("d.csv", "shop,y\na,1\nb,3\na,2\nb,2\na,4\n,12\n")
    assert taut.json("fit", "d.csv", "y ~ 1")["rows"]["used"] == 6


def test_totals_below_a_long_table_are_checked_against_all_of_it(taut):
    rows = [(i % 1009, i * i % 997) for i in range(400000)]
    table = "shop,x,y\n" + "".join(f"a,{x}.25,{y}\n" for x, y in rows)
    x, y = sum(x + 0.25 for x, _ in rows), sum(y for _, y in rows)
    assert "totals_row" in codes(fit(taut, f"{table}Total,{x},{y}\n", formula="y ~ x"))
    assert "d.csv:400002:" in refusal(taut, f"{table}Total,{x},{y + 1}\n", formula="y ~ x")


@pytest.mark.parametrize(
    "last", ["Total,8.5,51.25", "TOTAL:,,51.3\n\n", "Total sales,1.7,51.25", ",,\nTotal,8.5,51.25"]
)
def test_a_totals_row_that_adds_up_is_left_out(taut, last):
    result = fit(taut, CLEAN + last)
    assert result["coefficients"] == fit(taut, CLEAN)["coefficients"]
    assert (codes(result), result["rows"]["read"]) == (["totals_row"], 5)


@pytest.mark.parametrize("below", ["Average,1.7,10.25\n", "Source: tills,,\n"])
def test_totals_are_found_above_an_average_or_a_remark(taut, below):
    result = fit(taut, CLEAN + "Total,8.5,51.25\n" + below)
    assert result["rows"] == fit(taut, CLEAN)["rows"]
    assert "totals_row" in codes(result)


def test_a_totals_row_that_does_not_add_up_is_queried(taut):
    message = refusal(taut, CLEAN + "Total,8.5,60\n")
    assert all(word in message for word in ["d.csv:7:", "51.25", "--where"]), message
    assert fit(taut, CLEAN + "Total,8.5,60\n", "--where", 'shop != "Total"')["rows"]["used"] == 5


@pytest.mark.parametrize(
    "last", ["Total,1,2\nb,1,2\nTotal,3,4\n", "a,1,2\nb,1,2\nTotal Recall,3,4\n"]
)
def test_a_level_called_total_is_data(taut, last):
    assert fit(taut, CLEAN + last)["rows"]["used"] == 8
