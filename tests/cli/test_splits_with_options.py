"""Splits beside the other options of an evaluation, and on times that a double cannot hold."""

import datetime

import numpy as np
import pytest

from test_inference import field, note
from test_splits import held_out


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_a_curve_leaves_the_model_alone_though_its_rows_need_another_scale(taut, loss):
    """The latest training rows, on which the curve starts, have an x near 1e-70."""
    t = np.arange(200)
    x, (z, noise) = np.exp(-1.0 * t), np.random.default_rng(0).normal(size=(2, 200))
    y = (5 * x + z + 0.3 * noise).round(4)
    taut.table("d.csv", {"t": t, "x": x, "z": z, "y": y})
    command = ["evaluate", "d.csv", "y ~ x + z", "--time", "t", "--loss", loss]
    plain, curved = taut.json(*command), taut.json(*command, "--curve", "--save", "m.json")
    assert curved.pop("curve")[-1]["train"]["mse"] == pytest.approx(plain["train"]["mse"])
    for key in ["coefficients", "train", "test"]:
        assert curved[key] == plain[key]
    misses = y - np.column_stack([t >= 0, x, z]) @ field(curved, "estimate")
    assert curved["train"]["mse"] == pytest.approx(np.mean(misses[:160] ** 2))
    assert taut.json("score", "m.json", "d.csv")["test"]["mse"] == pytest.approx(np.mean(misses**2))


def test_a_filter_that_keeps_every_row_keeps_the_drift_note(taut):
    rng = np.random.default_rng(0)
    t = np.arange(500)
    late = rng.random(500) < np.where(t < 400, 0.1, 0.9)
    y = 10 * late + rng.normal(size=500) * np.where(late, 5, 1)
    taut.table("d.csv", {"t": t, "g": np.where(late, "b", "a"), "y": y.round(3)})
    command = ["evaluate", "d.csv", "y ~ g", "--time", "t"]
    message = note(taut.json(*command), "drift")
    assert message
    assert note(taut.json(*command, "--where", "t >= 0"), "drift") == message


@pytest.mark.parametrize("start", [1_700_000_000_000_000_000, -(2**62), 2**63 + 5])
@pytest.mark.parametrize(
    "options", [["--test", 7], ["--test", 7, "--gap", 4], ["--folds", 3], ["--test-from", 33]]
)
def test_long_integers_split_as_their_differences_do(taut, start, options):
    ticks = np.random.default_rng(0).permutation(50).tolist()
    outcomes = []
    for origin in [0, start]:
        taut.table("d.csv", {"tick": [origin + tick for tick in ticks], "y": np.arange(50) % 7})
        given = [options[0], origin + options[1]] if "--test-from" in options else options
        result, folds = held_out(taut, "d.csv", "y ~ 1", "--time", "tick", *given)
        first = min(ticks[row] for row in folds[0])
        assert result["split"]["test_from"] == (int if start < 2**63 else float)(origin + first)
        outcomes.append((folds, result["train"]["rows"], result["test"]["mse"]))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize("zones", [[9], [-5], [1, 2], [2, 1]])
@pytest.mark.parametrize("start", ["2025-01-03", "2025-01-03T07:00", "2025-01-03T00:00Z"])
def test_test_from_holds_out_the_rows_that_where_would_keep(taut, zones, start):
    """With two zones, the clocks change on the second day."""
    hours = np.random.default_rng(0).permutation(96).tolist()
    first = datetime.datetime(2025, 1, 1, tzinfo=datetime.UTC)
    times = [
        (first + datetime.timedelta(hours=hour)).astimezone(
            datetime.timezone(datetime.timedelta(hours=zones[-(hour > 30)]))
        )
        for hour in hours
    ]
    taut.table("d.csv", {"t": [time.isoformat() for time in times], "y": hours})
    cut = datetime.datetime.fromisoformat(start)
    late = [row for row, t in enumerate(times) if t >= cut.replace(tzinfo=cut.tzinfo or t.tzinfo)]
    assert held_out(taut, "d.csv", "y ~ 1", "--test-from", start)[1] == [late]
    filtered = taut.json("fit", "d.csv", "y ~ 1", "--where", f't >= "{start}"')
    assert filtered["rows"]["used"] == len(late)


@pytest.mark.parametrize("rows", [200, 90_000])
@pytest.mark.parametrize("options", [["--test", 9], ["--test", 5, "--folds", 3], ["--folds", 3]])
def test_a_gap_in_file_order_counts_the_rows_that_pass_the_filter(taut, rows, options):
    rng = np.random.default_rng(1)
    shop, y = rng.choice(list("abcd"), rows), rng.integers(99, size=rows)
    taut.table("d.csv", {"shop": shop, "y": y})
    command = ["d.csv", "y ~ 1", "--last", "--gap", 7, "--where", 'shop == "a"', *options]
    result, windows = held_out(taut, *command)
    kept = np.flatnonzero(shop == "a")
    assert result["split"]["gap_rows"] == 7
    for window, fold in zip(windows, result.get("folds", [result]), strict=True):
        train = kept[kept < window[0]][:-7]
        assert fold["train"]["rows"] == len(train)
        assert fold["baseline"]["prediction"] == pytest.approx(y[train].mean())


@pytest.mark.parametrize("split", [["--last"], ["--random"], ["--folds", 4], ["--folds", "loo"]])
def test_a_test_row_needs_no_cluster(taut, split):
    rng = np.random.default_rng(2)
    x, y, shop = rng.integers(20, size=(3, 80))
    taut.table("d.csv", {"x": x, "y": y, "shop": [s if s > 4 else None for s in shop]})
    folds = held_out(taut, "d.csv", "y ~ x", *split)[1]
    result, clustered = held_out(taut, "d.csv", "y ~ x", *split, "--se", "cluster:shop")
    assert clustered == folds
    if "loo" in split:
        return  # test_joint_tests.py checks its errors
    for test, fold in zip(folds, result.get("folds", [result]), strict=True):
        train = np.setdiff1d(np.flatnonzero(shop > 4), test)
        misses = y[test] - np.polyval(np.polyfit(x[train], y[train], 1), x[test])
        assert fold["test"]["mse"] == pytest.approx(np.mean(misses**2))


def test_a_rival_with_gaps_costs_the_others_no_training_rows(taut):
    taut.write("d.csv", "x,z,y\n1,,9\n2,,1\n3,1,6\n4,5,8\n5,2,10\n6,4,12\n7,3,14\n8,9,17\n")
    best, rival = taut.json("compare", "d.csv", "y ~ z", "y ~ x", "--last", "--test", 2)["models"]
    assert (best["train"]["rows"], rival["train"]["rows"]) == (6, 4)
    line = np.polyfit(range(1, 7), [9, 1, 6, 8, 10, 12], 1)
    assert best["test"]["mse"] == pytest.approx(np.mean((np.polyval(line, [7, 8]) - [14, 17]) ** 2))


@pytest.mark.parametrize("name", ["line", "fold", "actual"])
def test_a_split_column_does_not_repeat_a_header(taut, name):
    taut.table("d.csv", {name: range(100, 112), "y": np.arange(12) % 5})
    taut.output("evaluate", "d.csv", "y ~ 1", "--time", name, "--folds", 2, "-o", "out.csv")
    header, first, *_ = (taut.folder / "out.csv").read_text().split()
    assert header == f"line,{name}_kept,fold,actual,prediction,residual"
    assert first.startswith("6,104,1,4,1.5,")


def test_a_held_out_row_of_many_files_says_where_it_is(taut):
    (taut.folder / "parts").mkdir()
    taut.write("parts/a.csv", "t,y\n1,1\n9,5\n2,3\n")
    taut.write("parts/b.csv", "A title\n\nt,y\n8,7\n3,2\n")
    taut.output("evaluate", "parts", "y ~ 1", "--time", "t", "--test", 2, "-o", "out.csv")
    assert (taut.folder / "out.csv").read_text().replace("parts/", "").split() == [
        "file,line,t,actual,prediction,residual",
        "a.csv,3,9,5,2,3",
        "b.csv,4,8,7,2,5",
    ]
