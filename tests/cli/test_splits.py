"""Which rows each split holds out, against a brute-force oracle that sorts them."""

import csv
import io
import math
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

WORD = 2**64 - 1


def mix(x):
    """SplitMix64's finaliser."""
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9 & WORD
    x = (x ^ x >> 27) * 0x94D049BB133111EB & WORD
    return x ^ x >> 31


def random_key(seed, row):
    return mix(mix(seed) + (row + 1) * 0x9E3779B97F4A7C15 & WORD) >> 11


def held_out(taut, *arguments):
    """The result, and the rows (from 0) of each fold's test set."""
    result = taut.json("evaluate", *arguments, "-o", "out.csv")
    folds = {}
    for row in csv.DictReader(io.StringIO((taut.folder / "out.csv").read_text())):
        folds.setdefault(int(row.get("fold", 1)), []).append(int(row["line"]) - 2)
    return result, [folds[fold] for fold in sorted(folds)]


def latest_windows(keys, wanted, count):
    """The first key of each window, or None if the rows run out. `keys` is sorted."""
    cuts = []
    for _ in range(count):
        if len(keys) < wanted:
            return None
        cuts.insert(0, keys[-wanted])
        keys = [key for key in keys if key < cuts[0]]
    return cuts


@st.composite
def tables(draw):
    """Rows with tied times, and with missing times, targets and features."""
    rng = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.integers(6, 60))

    def holed(values, share):
        return [None if i > 1 and rng.random() < share else int(v) for i, v in enumerate(values)]

    return {
        "t": holed(rng.integers(-5, draw(st.sampled_from([3, 20, 1000])), rows), 0.05),
        "y": holed(rng.integers(0, 1000, rows), 0.1),
        "open": holed(rng.random(rows) < 0.85, 0),
    }


@settings(max_examples=150)
@given(
    table=tables(),
    kind=st.sampled_from(["time", "last", "random"]),
    size=st.sampled_from(["7%", "20%", "0.25", "1", "3"]),
    windows=st.integers(1, 3),
    gap=st.integers(0, 2),
    seed=st.integers(0, 3),
)
def test_splits_agree_with_sorting(taut, table, kind, size, windows, gap, seed):
    if kind == "random":
        windows, gap = 1, 0
    key = {"time": table["t"].__getitem__, "last": int, "random": lambda i: random_key(seed, i)}
    keys = {
        i: key[kind](i)
        for i, y in enumerate(table["y"])
        if y is not None and table["open"][i] and key[kind](i) is not None
    }
    if kind == "last":  # its gap counts only these rows
        keys = {i: rank for rank, i in enumerate(keys)}
    amount = Fraction(size.rstrip("%")) / (100 if "%" in size else 1)
    wanted = max(math.ceil(amount * len(keys)), 1) if amount < 1 else int(amount)
    cuts = latest_windows(sorted(keys.values()), wanted, windows)

    options = ["--time", "t"] if kind == "time" else [f"--{kind}"]
    options += ["--test", size, "--gap", gap, "--seed", seed, "--where", "open == 1"]
    options += ["--folds", windows] * (windows > 1)
    arguments = [taut.table("d.csv", table), "y ~ 1", *options]
    if cuts is None or min(keys.values()) >= cuts[0] - gap:
        taut.error("evaluate", *arguments)
        return
    result, folds = held_out(taut, *arguments)
    ends = [*cuts[1:], math.inf]
    for scores, rows, cut, end in zip(
        result.get("folds", [result]), folds, cuts, ends, strict=True
    ):
        train = [table["y"][i] for i in keys if keys[i] < cut - gap]
        assert rows == [i for i in keys if cut <= keys[i] < end]
        assert scores["train"]["rows"] == len(train)
        assert scores["baseline"]["prediction"] == pytest.approx(np.mean(train), rel=1e-12)


@pytest.mark.parametrize("missing", [0, 0.1])
def test_random_folds_of_a_large_table_are_exact_and_even(taut, missing):
    rng = np.random.default_rng(1)
    y = [None if draw < missing else 1 for draw in rng.random(30_011)]
    _, folds = held_out(
        taut, taut.table("d.csv", {"y": y, "z": range(len(y))}), "y ~ 1", "--folds", 7
    )
    order = sorted((i for i in range(len(y)) if y[i]), key=lambda i: random_key(0, i))
    edges = [len(order) * k // 7 for k in range(8)]
    assert folds == [sorted(order[edges[k] : edges[k + 1]]) for k in range(7)]


@settings(max_examples=60)
@given(
    sizes=st.lists(st.sampled_from([1, 1, 2, 30]), min_size=2, max_size=7),
    count=st.integers(2, 7),
    kind=st.sampled_from(["--group", "--time"]),
)
def test_no_fold_is_empty_and_no_key_is_divided(taut, sizes, count, kind):
    keys = np.repeat(np.arange(len(sizes)), sizes)
    arguments = [taut.table("d.csv", {"k": keys, "y": keys}), "y ~ 1", kind, "k", "--folds", count]
    if len(sizes) < count + (kind == "--time"):
        assert f"there are only {len(sizes)}" in taut.error("evaluate", *arguments)
        return
    result, folds = held_out(taut, *arguments)
    assert len(folds) == count
    for rows, scores in zip(folds, result["folds"], strict=True):
        assert rows == np.flatnonzero(np.isin(keys, keys[rows])).tolist()
        others = rows[0] if kind == "--time" else len(keys) - len(rows)
        assert scores["train"]["rows"] == others > 0


@pytest.mark.parametrize("seed", range(4))
def test_a_dominant_group_leaves_something_to_train_on(taut, seed):
    name = taut.table("d.csv", {"shop": ["a"] * 18 + ["b"] * 2, "y": range(20)})
    result = taut.json("evaluate", name, "y ~ 1", "--group", "shop", "--seed", seed)
    assert {result["train"]["rows"], result["test"]["rows"]} == {18, 2}


def test_windows_of_a_span_count_back_from_the_latest_time(taut):
    rng = np.random.default_rng(2)
    seconds = rng.integers(0, 60 * 86400, 9000)
    times = (np.datetime64("2025-01-01T00:00:00") + seconds).astype(str)
    name = taut.table("d.csv", {"when": times, "y": seconds % 7})
    result, folds = held_out(taut, name, "y ~ 1", "--test", "1w", "--folds", 3, "--gap", 2)
    age = (seconds.max() - seconds) // (7 * 86400)
    assert folds == [np.flatnonzero(age == weeks).tolist() for weeks in (2, 1, 0)]
    for rows, scores in zip(folds, result["folds"], strict=True):
        assert scores["train"]["rows"] == np.sum(seconds < seconds[rows].min() - 2 * 86400)


def test_a_window_skips_a_stretch_without_rows(taut):
    days = ["2025-01-01", "2025-02-01", "2025-02-06", "2025-06-01", "2025-06-03"]
    name = taut.table("d.csv", {"day": days, "y": range(5)})
    assert held_out(taut, name, "y ~ 1", "--test", "7d", "--folds", 2)[1] == [[1, 2], [3, 4]]


def test_test_from_is_the_first_value_held_out(taut):
    name = taut.table("d.csv", {"t": [5, 1, 3.5, 2, 4], "y": range(5)})
    result, folds = held_out(taut, name, "y ~ 1", "--time", "t", "--test-from", 3.5)
    assert (folds, result["split"]["test_from"]) == ([[0, 2, 4]], 3.5)


def test_a_test_file_may_order_its_columns_otherwise(taut):
    taut.write("d.csv", "x,g,y\n1,a,3\n2,a,5\n3,b,17\n4,b,19\n")
    taut.write("new.csv", "y,g,x\n12,a,5\n0,c,1\n,a,1\n20,b,6\n")
    result, folds = held_out(taut, "d.csv", "y ~ x + g", "--test-file", "new.csv")
    assert folds == [[0, 1, 3]]
    assert (result["train"]["rows"], result["test"]["unscored"]) == (4, 1)
    assert result["test"]["mse"] == pytest.approx((1 + 9) / 2)


@pytest.mark.parametrize("job", ["evaluate", "compare"])
@pytest.mark.parametrize("name", ["d.csv", "./d.csv", "link.csv"])
def test_the_training_file_is_no_test_file(taut, job, name):
    taut.write("d.csv", "x,y\n1,3\n2,5\n3,8\n")
    (taut.folder / "link.csv").symlink_to("d.csv")
    assert "DATA itself" in taut.error(job, "d.csv", "y ~ x", "--test-file", name, status=2)


def test_a_long_table_is_cut_exactly(taut):
    rows = 600_001
    name = taut.write("d.csv", "y\n" + "1\n" * rows)
    assert taut.json("evaluate", name, "y ~ 1", "--last")["test"]["rows"] == 120_001
    folds = taut.json("evaluate", name, "y ~ 1", "--folds", 7)["folds"]
    assert [fold["test"]["rows"] for fold in folds] == list(np.diff(rows * np.arange(8) // 7))


def test_the_test_period_includes_its_unscored_rows(taut):
    name = taut.write("d.csv", "t,g,y\n1,a,1\n2,a,2\n3,a,4\n4,b,3\n")
    test = taut.json("evaluate", name, "y ~ g", "--time", "t", "--test", 2)["test"]
    assert (test["first"], test["last"], test["unscored"]) == (3, 4, 1)


def test_a_column_that_the_test_rows_lack_is_named(taut):
    name = taut.write("d.csv", "x,y\n1,1\n2,2\n3,4\n,3\n")
    assert "lacks cells in x (1)" in taut.error("evaluate", name, "y ~ x", "--last")


def test_a_backtest_never_sees_the_future(taut):
    name = taut.write("d.csv", "day,y\n5,9\n1,1\n6,11\n3,5\n2,3\n4,7\n")
    result = taut.json("evaluate", name, "y ~ 1", "--time", "day", "--folds", 2)
    assert [(f["train"]["rows"], f["test"]["mse"]) for f in result["folds"]] == [(2, 17), (4, 37)]
    assert result["test"]["mse"] == 27


def test_a_gap_only_removes_training_rows(taut):
    name = taut.write("d.csv", "day,y\n1,1\n2,3\n3,50\n4,7\n5,9\n")
    result = taut.json("evaluate", name, "y ~ 1", "--time", "day", "--test", 2, "--gap", 1)
    assert (result["train"]["rows"], result["test"]["rows"], result["test"]["mse"]) == (2, 2, 37)
    assert result["split"]["gap_rows"] == 1


def test_groups_stay_whole(taut):
    name = taut.write("d.csv", "shop,y\n" + "a,1\nb,2\nc,4\nd,8\n" * 5)
    test = taut.json("evaluate", name, "y ~ 1", "--group", "shop", "--test", "20%")["test"]
    assert (test["rows"], test["r2"], test["rmse_low"]) == (5, None, None)


def test_closed_days_are_left_out_of_a_horizon_in_days(taut):
    days = [f"2025-01-{day:02}" for day in (1, 2, 3, 8, 9, 10)]
    table = {"date": days, "open": ["yes", "no", "yes"] * 2, "y": [1, 0, 3, 4, 0, 6]}
    options = ["--where", 'open == "yes"', "--test", "7d"]
    result = taut.json("evaluate", taut.table("d.csv", table), "y ~ 1", *options)
    assert (result["train"]["rows"], result["test"]["rows"], result["test"]["mse"]) == (2, 2, 10)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--folds 1", "from 2 to 100"),
        ("--folds 101", "from 2 to 100"),
        ("--folds 2.5", "from 2 to 100"),
        ("--folds loo", "--random --folds loo"),
        ("--folds loo --group Rainfall", "number of groups"),
        ("--folds loo --random --loss absolute", "least-squares"),
        ("--folds 5 --random --test 10%", "every row once"),
        ("--folds 5 --test-from 2025-01-01", "both say"),
        ("--folds 5 --curve", "fixed test set"),
        ("--random --gap 2", "order of rows"),
        ("--random --test 7d", "split by time"),
        ("--random --last", "two ways"),
        ("--refit --coef 1,2", "fits nothing"),
    ],
)
def test_options_that_make_no_sense_together_are_refused(taut, options, words):
    arguments = [taut.examples / "ice-cream.csv", "Sales ~ Temperature", *options.split()]
    assert words in taut.error("evaluate", *arguments, status=2)
