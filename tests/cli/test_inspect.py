"""taut inspect, against NumPy."""

from collections import Counter

import numpy as np
import pytest


def columns(taut, *arguments):
    return {column["name"]: column for column in taut.json("inspect", *arguments)["columns"]}


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1e9, 1), (0, 1e200), (0, 1e-200)])
def test_numbers_agree_with_numpy(taut, offset, unit):
    random = np.random.default_rng(3)
    x, noise = random.integers(-999, 999, size=(2, 120_000)).astype(float)
    y = x + noise
    has_x, has_y = random.random((2, len(x))) > 0.1
    cells = {
        "x": np.where(has_x, (x + offset) * unit, None),
        "y": np.where(has_y, y, None),
        "k": 0 * x,
    }
    found = columns(taut, taut.table("d.csv", cells), "--target", "y")
    both, x_alone = has_x & has_y, x[has_x]
    assert found["x"]["missing"] == (~has_x).sum()
    assert [found["x"][field] / unit for field in ("min", "max", "mean")] == pytest.approx(
        offset + np.array([x_alone.min(), x_alone.max(), x_alone.mean()]), rel=1e-11
    )
    assert found["x"]["sd"] / unit == pytest.approx(x_alone.std(ddof=1), rel=1e-11)
    assert found["x"]["correlation"] == pytest.approx(
        np.corrcoef(x[both], y[both])[0, 1], rel=1e-11
    )
    assert found["k"]["correlation"] is None


def test_levels_are_counted_commonest_first(taut):
    shops = [f"s{n}" for n in np.random.default_rng(4).geometric(0.1, 300_000)]
    found = columns(taut, taut.table("d.csv", {"shop": shops, "y": range(len(shops))}))["shop"]
    counts = sorted(Counter(shops).items(), key=lambda pair: (-pair[1], pair[0]))
    assert found["level_count"] == len(counts)
    assert [(level["level"], level["rows"]) for level in found["levels"]] == counts[:20]


def test_text_with_too_many_levels_is_said_to_have(taut):
    late = ["same"] * 2000 + [f"k{n}" for n in range(20_000)]
    found = columns(
        taut, taut.table("d.csv", {"late": late, "id": late[::-1], "y": [1] * len(late)})
    )
    assert (found["late"]["level_count"], found["late"]["identifies_rows"]) == (None, False)
    assert (found["id"]["level_count"], found["id"]["identifies_rows"]) == (None, True)


def test_the_dialect_and_notation_are_shown(taut):
    taut.write("d.csv", "day;price;none\n13/01/2025;1,5;\n14/01/2025;2,25;\n02/02/2025;NA;\n")
    result = taut.json("inspect", "d.csv")
    day, price, none = result["columns"]
    assert result["dialect"]["delimiter"] == "semicolon"
    assert (day["notation"], day["min"], day["max"]) == ("day first", "2025-01-13", "2025-02-02")
    assert (price["max"], price["missing"]) == (2.25, 1)
    assert (none["type"], none["missing"]) == ("empty", 3)
    assert "date (day first)" in taut.output("inspect", "d.csv")


def test_stray_words_are_reported_beside_the_numbers(taut):
    taut.write("d.csv", "rain,y\n" + "1,2\n3,6\n" * 2000 + "trace,3\nNA,1\nInf,1\n5,10\n")
    rain = columns(taut, "d.csv", "--target", "y")["rain"]
    assert '2 cells do not, starting with "trace" on line 4002' in rain["problem"]
    assert "--na trace" in rain["hint"]
    assert (rain["missing"], rain["max"], rain["correlation"]) == (1, 5, pytest.approx(1))
    assert rain["problem"] in taut.output("inspect", "d.csv")


def test_an_infinite_cell_is_given_its_line_however_late(taut):
    taut.write("d.csv", "rain,y\n" + "1,2\n3,6\n" * 400_000 + "-inf,3\n5,10\n")
    rain = columns(taut, "d.csv")["rain"]
    assert '1 cell does not: "-inf" on line 800002' in rain["problem"]
    assert (rain["min"], rain["missing"]) == (1, 0)


def test_a_row_of_words_is_reported_in_every_column(taut):
    taut.table("d.csv", {f"x{n}": [1, 2] * 50 + ["about 3", 4, 5] for n in range(40)})
    assert all("about 3" in column["problem"] for column in columns(taut, "d.csv").values())


def test_an_ambiguous_column_does_not_end_the_inspection(taut):
    taut.write("d.csv", "date,y\n01/02/2025,1\n02/01/2025,2\n03/04/2025,6\n")
    found = columns(taut, "d.csv")
    assert "--date-format" in found["date"]["hint"]
    assert found["y"]["mean"] == 3


def test_a_broken_row_or_a_bad_target_is_an_error(taut):
    assert "d.csv:4:" in taut.error(
        "inspect", taut.write("d.csv", "x,y\n1,2\n2,4\n3,1,5\n4,8\n5,9\n")
    )
    taut.write("d.csv", "g,y\na,1\nb,2\n")
    assert "holds text" in taut.error("inspect", "d.csv", "--target", "g")


@pytest.mark.resources
def test_memory_does_not_grow_with_distinct_values(taut):
    taut.write(
        "d.csv", "id,y\n" + "same,1\n" * 2000 + "".join(f"k{n},1\n" for n in range(2_000_000))
    )
    assert taut.peak_mebibytes("inspect", "d.csv", "--threads", 2) < 32


def wide_text(columns, rows=30):
    labels = np.array([f"w{n}" for n in range(99)])
    random = np.random.default_rng(5)
    return {f"c{n}": labels[random.integers(0, 99, rows)].tolist() for n in range(columns)}


def test_every_column_of_a_very_wide_table_is_described(taut):
    cells = wide_text(2500) | {"x": range(30), "y": range(60, 0, -2)}
    found = columns(taut, taut.table("d.csv", cells), "--target", "y")
    assert found["x"]["correlation"] == pytest.approx(-1)
    for name in list(cells)[:-2]:
        assert found[name]["level_count"] == len(set(cells[name]))


@pytest.mark.resources
def test_memory_does_not_grow_with_each_text_column(taut):
    taut.table("d.csv", wide_text(20_000))
    assert taut.peak_mebibytes("inspect", "d.csv", "--threads", 2) < 100


def test_batches_of_very_different_sizes_merge(taut):
    x = np.repeat([0, 1e-250, 1, 1e250], 1000) * np.random.default_rng(6).normal(size=4000)
    tiny = np.where(np.arange(4000) < 2000, x, 0)
    found = columns(taut, taut.table("d.csv", {"x": x, "tiny": tiny, "y": -x}), "--target", "y")
    assert found["x"]["sd"] / 1e250 == pytest.approx((x / 1e250).std(ddof=1))
    assert found["tiny"]["sd"] / 1e-250 == pytest.approx((tiny / 1e-250).std(ddof=1))
    assert found["x"]["correlation"] == pytest.approx(-1)


def sentinel_notes(taut, cells):
    notes = taut.json("inspect", taut.table("d.csv", cells))["notes"]
    return [note["message"] for note in notes if note["code"] == "sentinel"]


@pytest.mark.parametrize(
    ("code", "least", "greatest", "places"),
    [
        (-200, -2, 45, 1),
        (-200, 2, 1500, 0),
        (-9999, -50, 3000, 2),
        (-999.9, -30, 40, 1),
        (999, 150, 200, 0),
        (99, 0, 1, 0),
        (-1, 18, 90, 0),
        (32767, -400, 400, 0),
    ],
)
def test_a_sentinel_is_noted_and_its_remedy_works(taut, code, least, greatest, places):
    x = np.random.default_rng(7).uniform(least, greatest, 3000).round(places)
    x[[700, 2900]] = code
    (message,) = sentinel_notes(taut, {"n": range(len(x)), "reading": x})
    assert "in reading," in message
    assert f"--na {code}." in message
    assert taut.json("inspect", "d.csv", "--na", code)["notes"] == []


def test_a_sentinel_whose_neighbours_end_in_nine_is_no_price(taut):
    assert sentinel_notes(taut, {"x": [-999, -4.59, -4.49, 3.19] * 5, "y": range(20)})


def test_honest_columns_have_no_sentinel(taut):
    random = np.random.default_rng(8)
    rows = 2000
    cells = {
        "flag": random.integers(0, 2, rows),
        "sign": random.choice([-1, 0, 1], rows),
        "mostly_zero": np.where(random.random(rows) < 0.7, 0, random.normal(1000, 10, rows)),
        "capped": np.minimum(random.lognormal(6, 1, rows).round(), 999),
        "floored": np.maximum(random.normal(0, 60, rows).round(), -100),
        "setting": random.choice([-10, 0, 10, 20], rows),
        "price": random.choice([4.99, 9.99, 19.99, 99.99], rows),
        "pack": random.choice([1, 2, 6, 100], rows),
        "once": np.where(np.arange(rows) == 5, -999, random.normal(size=rows)),
    }
    assert sentinel_notes(taut, cells) == []
