"""Folds, comparisons and breakdowns, against plain refits made with NumPy and statsmodels."""

import csv
import io

import numpy as np
import pytest
import statsmodels.api as sm
from pytest import approx
from scipy import optimize, stats

FORMULA = "y ~ x + z + x:g"  # with g itself, a quantile fit would seldom be unique
LOSSES = {"squared": [], "absolute": ["--loss", "absolute"], "quantile": ["--quantile", 0.8]}
METHODS = LOSSES | {"lasso": ["--penalty", "lasso"], "ridge": ["--penalty", "ridge"]}
QUANTILES = {"absolute": 0.5, "quantile": 0.8}
SPLITS = {
    "random": ["--random"],
    "group": ["--group", "shop"],
    "time": ["--time", "t"],
    "last": ["--last"],
}


def make_table(rows=157, seed=0):
    rng = np.random.default_rng(seed)
    x, z = rng.normal(size=(2, rows))
    g = rng.choice(["a", "b", "c"], rows)
    return {
        "x": x,
        "z": z,
        "g": g,
        "y": 3 + 2 * x - z + x * (g == "b") + rng.standard_t(4, rows),
        "w": rng.uniform(0.5, 3, rows),
        "t": rng.integers(0, 60, rows),
        "shop": rng.integers(0, 25, rows),
    }


def model_matrix(table):
    x, g = table["x"], table["g"]
    return np.column_stack([np.ones(len(g)), x, table["z"], x * (g == "b"), x * (g == "c")])


def refit(x, y, weights, loss):
    if loss == "squared":
        return sm.WLS(y, x, weights).fit().params
    q = QUANTILES[loss]
    bounds = np.column_stack([(q - 1) * weights, q * weights])
    dual = optimize.linprog(-y, A_eq=x.T, b_eq=np.zeros(x.shape[1]), bounds=bounds)
    return -dual.eqlin.marginals


def centre(y, weights, loss):
    if loss == "squared":
        return np.average(y, weights=weights)
    return np.quantile(y, QUANTILES[loss], weights=weights, method="inverted_cdf")


def assert_errors(scores, misses, y, weights):
    mse = np.average(misses**2, weights=weights)
    variance = np.average((y - np.average(y, weights=weights)) ** 2, weights=weights)
    want = [mse, np.average(abs(misses), weights=weights), 1 - mse / variance]
    assert [scores["mse"], scores["mae"], scores["r2"]] == approx(want, rel=1e-7)


def evaluate(taut, table, *options, formula=FORMULA):
    """The result, and the columns of its held-out predictions."""
    result = taut.json("evaluate", taut.table("d.csv", table), formula, *options, "-o", "out.csv")
    rows = list(csv.DictReader(io.StringIO((taut.folder / "out.csv").read_text())))
    out = {name: np.array([float(r[name].replace("NA", "nan")) for r in rows]) for name in rows[0]}
    return result, out | {"row": out["line"].astype(int) - 2}


def codes(result):
    return {note["code"]: note["message"] for note in result["notes"]}


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("split", SPLITS)
def test_folds_agree_with_plain_refits(taut, split, loss, weighted):
    table = make_table()
    x, y = model_matrix(table), table["y"]
    w = table["w"] if weighted else np.ones(len(y))
    options = [*SPLITS[split], *LOSSES[loss], *["--weights", "w"] * weighted]
    result, out = evaluate(taut, table, "--folds", 3, *options)
    key = {"time": table["t"], "last": np.arange(len(y))}.get(split)
    misses, baseline_misses = np.zeros((2, len(y)))
    for fold, scores in enumerate(result["folds"], 1):
        test = out["row"][out["fold"] == fold]
        train = ~np.isin(np.arange(len(y)), test) if key is None else key < key[test].min()
        residuals = y - x @ refit(x[train], y[train], w[train], loss)
        misses[test] = residuals[test]
        baseline_misses[test] = y[test] - centre(y[train], w[train], loss)
        assert_errors(scores["train"], residuals[train], y[train], w[train])
        assert_errors(scores["test"], misses[test], y[test], w[test])
        assert_errors(scores["baseline"], baseline_misses[test], y[test], w[test])
    held = out["row"]
    assert_errors(result["test"], misses[held], y[held], w[held])
    assert_errors(result["baseline"], baseline_misses[held], y[held], w[held])
    assert out["actual"] == approx(y[held])
    assert out["prediction"] == approx((y - misses)[held], abs=1e-7)
    assert out["residual"] == approx(misses[held], abs=1e-7)
    assert [c["estimate"] for c in result["coefficients"]] == approx(refit(x, y, w, loss))


def inside_intervals(x, y, w, train, test, level):
    fit = sm.WLS(y[train], x[train], w[train]).fit()
    forecast = fit.get_prediction(x[test], weights=w[test])
    low, high = forecast.conf_int(obs=True, alpha=1 - level).T
    return (low <= y[test]) & (y[test] <= high), forecast.predicted_mean


def test_leaving_one_out_agrees_with_a_refit_for_each_row(taut):
    table = make_table(40)
    x, y, w = model_matrix(table), table["y"], table["w"]
    result, out = evaluate(taut, table, "--folds", "loo", "--weights", "w", "--level", 0.6)
    others = ~np.eye(40, dtype=bool)
    inside, predictions = np.hstack([inside_intervals(x, y, w, o, ~o, 0.6) for o in others])
    means = np.array([np.average(y[o], weights=w[o]) for o in others])
    assert out["prediction"] == approx(predictions)
    assert_errors(result["test"], y - predictions, y, w)
    assert_errors(result["baseline"], y - means, y, w)
    assert result["test"]["coverage"] == approx(inside.mean())


def test_a_row_alone_in_its_level_cannot_be_left_out(taut):
    table = {"g": ["a", "a", "a", "b"], "y": [1, 2, 6, 9]}
    result, out = evaluate(taut, table, "--folds", "loo", formula="y ~ g")
    assert out["prediction"] == approx([4, 3.5, 1.5, np.nan], nan_ok=True)
    assert (result["test"]["rows"], result["test"]["unscored"]) == (3, 1)
    assert "no other row has" in codes(result)["unseen_level"]


@pytest.mark.parametrize("collinear", [False, True])
def test_coverage_counts_the_rows_inside_their_prediction_intervals(taut, collinear):
    table = make_table(1500)
    x, y, w = model_matrix(table), table["y"], table["w"]
    if collinear:  # the same model, in columns that need double-double
        table["z"] = table["x"] + 1e-7 * table["z"]
    result, _ = evaluate(taut, table, "--last", "--test", 1480, "--weights", "w", "--level", 0.7)
    train = np.arange(1500) < 20
    inside, _ = inside_intervals(x, y, w, train, ~train, 0.7)
    assert result["test"]["coverage"] == approx(inside.mean())


@pytest.mark.parametrize("loss", METHODS)
@pytest.mark.parametrize("split", SPLITS)
def test_held_out_rows_never_change_the_coefficients(taut, split, loss):
    table = make_table()
    options = [*SPLITS[split], *METHODS[loss], "--weights", "w"]
    before, out = evaluate(taut, table, *options)
    test = out["row"]
    table["y"][test] *= -1e9
    table["x"][test] += 1e12
    table["w"][test] = 1e6
    table["g"][test[::2]] = "A"  # it would be the reference level
    after, _ = evaluate(taut, table, *options)
    assert after["coefficients"] == before["coefficients"]
    assert after["baseline"]["prediction"] == before["baseline"]["prediction"]
    assert after["test"]["mse"] > 1e6 * before["test"]["mse"]


@pytest.mark.parametrize("loss", METHODS)
@pytest.mark.parametrize("split", SPLITS)
def test_a_fold_s_targets_never_change_its_own_predictions(taut, split, loss):
    table = make_table()
    options = [*SPLITS[split], *METHODS[loss], "--folds", 3]
    _, before = evaluate(taut, table, *options)
    second = before["fold"] == 2
    table["y"][before["row"][second]] += 1e6
    _, after = evaluate(taut, table, *options)
    assert after["prediction"][second] == approx(before["prediction"][second], rel=1e-12)
    assert after["prediction"][~second] != approx(before["prediction"][~second])


def test_refit_saves_a_model_of_all_rows_and_keeps_the_honest_score(taut):
    name = taut.table("d.csv", make_table())
    plain = taut.json("evaluate", name, FORMULA)
    refitted = taut.json("evaluate", name, FORMULA, "--refit", "--save", "m.json")
    assert refitted["test"] == approx(plain["test"])
    whole = taut.json("fit", name, FORMULA)["train"]
    assert taut.json("score", "m.json", name)["test"]["mse"] == approx(whole["mse"])


@pytest.mark.parametrize("loss", LOSSES)
def test_errors_by_level_come_worst_first(taut, loss):
    table = make_table()
    labels = np.array(["", "north", "=south"])[table["shop"] % 3]
    result, out = evaluate(
        taut, table | {"area": labels}, "--folds", 4, "--by", "area", *LOSSES[loss]
    )
    levels = result["by"]["levels"]
    assert {level["level"] for level in levels} == {"", "north", "=south"}
    for level in levels:
        chosen = labels[out["row"]] == level["level"]
        assert_errors(level["test"], out["residual"][chosen], out["actual"][chosen], None)
        assert level["bias"] == approx(out["residual"][chosen].mean())
    errors = [level["test"].get("check", level["test"]["rmse"]) for level in levels]
    assert errors == sorted(errors, reverse=True)


@pytest.mark.parametrize("loss", LOSSES)
def test_the_curve_fits_ever_more_of_the_latest_rows(taut, loss):
    table = make_table(400)
    x, y = model_matrix(table), table["y"]
    curve = evaluate(taut, table, "--last", "--curve", *LOSSES[loss])[0]["curve"]
    assert [point["train"]["rows"] for point in curve] == [8, 16, 32, 64, 128, 192, 256, 320]
    for point in curve[2:]:
        train = slice(320 - point["train"]["rows"], 320)
        misses = y - x @ refit(x[train], y[train], np.ones(len(y))[train], loss)
        assert_errors(point["train"], misses[train], y[train], None)
        assert_errors(point["test"], misses[320:], y[320:], None)


def test_the_curve_keeps_a_test_file_fixed(taut):
    options = ["--test-file", taut.table("new.csv", make_table(50, 1)), "--curve"]
    curve = evaluate(taut, make_table(400), *options)[0]["curve"]
    assert [point["train"]["rows"] for point in curve] == [10, 20, 40, 80, 160, 240, 320, 400]
    assert {point["test"]["rows"] + point["test"]["unscored"] for point in curve} == {50}


@pytest.mark.parametrize("metric", ["rmse", "mae", "check"])
def test_a_comparison_ranks_what_evaluate_finds(taut, metric):
    table = make_table()
    options = ["--folds", 3, "--loss", "squared,absolute", "--metric", metric]
    models = taut.json("compare", taut.table("d.csv", table), "y ~ x", FORMULA, *options)["models"]
    losses = []
    for model in models:
        alone, out = evaluate(
            taut, table, "--folds", 3, "--loss", model["loss"], formula=model["formula"]
        )
        assert model["test"] == approx(alone["test"])
        losses.append(abs(out["residual"]) / (2 if metric == "check" else 1))
    power = 2 if metric == "rmse" else 1
    values = [np.mean(loss**power) ** (1 / power) for loss in losses]
    assert len(models) == 4
    assert [model["standing"]["value"] for model in models] == approx(sorted(values))

    # The delta method: each row's part in the difference of the two metrics.
    parts = [
        loss**power / (power * v ** (power - 1)) for loss, v in zip(losses, values, strict=True)
    ]
    for model, part, value in zip(models[1:], parts[1:], values[1:], strict=True):
        margin = stats.sem(part - parts[0]) * stats.t.ppf(0.975, 156 / 4)
        want = value - values[0] + np.array([-margin, 0, margin])
        assert [model["standing"][end] for end in ("low", "difference", "high")] == approx(want)


def test_a_comparison_scores_only_the_rows_that_every_model_predicts(taut):
    name = taut.write("d.csv", "x,g,y\n1,a,1\n2,b,2\n3,a,4\n4,b,3\n5,a,5\n6,new,99\n7,,99\n")
    done = taut.run("compare", name, "y ~ x", "y ~ g", "--last", "--test", 3)
    assert done.stderr.count("never saw") == 1
    models = taut.json("compare", name, "y ~ x", "y ~ g", "--last", "--test", 3)["models"]
    assert [(m["test"]["rows"], m["test"]["unscored"]) for m in models] == [(1, 1), (1, 1)]
    assert [m["test"]["mae"] for m in models] == approx([0.5, 2.5])


def test_a_comparison_says_which_model_a_note_concerns(taut):
    done = taut.run("compare", taut.table("d.csv", make_table()), FORMULA, "y ~ 1")
    assert done.stderr.count("always predicting") == 1
    assert "[y ~ 1] The model is" in done.stderr


def test_least_squares_can_be_ranked_by_the_check_loss(taut):
    text = taut.output("compare", taut.table("d.csv", make_table()), FORMULA, "--metric", "check")
    assert "less than predicting the mean" in text


def test_a_leak_names_the_few_features_that_hold_the_answer(taut):
    table = make_table()
    table["cost"] = 1000 * table["w"]
    table["revenue"] = table["cost"] + table["y"]
    for options in LOSSES.values():
        result, _ = evaluate(taut, table, *options, formula="y ~ x + cost + z + revenue + g")
        assert set(codes(result)["leak"].split()[:3]) == {"cost", "and", "revenue"}


def test_what_is_known_ahead_is_no_leak_however_well_it_fits(taut):
    t = np.arange(60)
    change = np.random.default_rng(0).normal(size=60)
    table = {"t": t, "y": t % 7, "trend": 3 * t, "change": change, "walk": change.cumsum()}

    def notes(formula):
        return codes(taut.json("evaluate", taut.table("d.csv", table), formula, "--time", "t"))

    assert "leak" not in notes("y ~ lag(y, 7) + change")
    assert "leak" not in notes("trend ~ t + change")
    assert "change" in notes("walk ~ lag(walk, 1) + change")["leak"]
    assert "leak" in notes("walk ~ lag(walk, 2) + moving_mean(change, 2)")


def test_drift_names_the_feature_and_counts_the_rows_outside_its_range(taut):
    table = make_table(400)
    table["x"][320:] += 3
    message = codes(evaluate(taut, table, "--last")[0])["drift"]
    numbers = np.column_stack([table["x"], table["z"]])
    outside = (numbers[320:] < numbers[:320].min(0)) | (numbers[320:] > numbers[:320].max(0))
    assert f"x averages {table['x'][320:].mean():.3g}" in message
    assert "z " not in message
    assert f"{outside.any(1).sum()} of the 80" in message


def test_terms_in_the_time_itself_are_not_drift(taut):
    formula = "Sales ~ Rainfall + Date + month(Date)"
    assert "drift" not in codes(taut.json("evaluate", taut.examples / "ice-cream.csv", formula))


def test_dates_that_allow_no_time_split_do_not_stop_a_random_one(taut):
    table = make_table() | {"day": ["2025-01-01"] * 157}
    assert "hidden_time" not in codes(evaluate(taut, table, "--random")[0])


@pytest.mark.parametrize("split", ["random", "time"])
def test_results_have_the_same_bits_on_any_number_of_threads(taut, split):
    name = taut.table("d.csv", make_table(40_000))
    options = [*SPLITS[split], "--folds", 4, "--by", "shop", "--json", "-o", "out.csv"]
    runs = set()
    for threads in (1, 2, 5):
        summary = taut.output("evaluate", name, FORMULA, *options, "--threads", threads)
        runs.add((summary, (taut.folder / "out.csv").read_text()))
    assert len(runs) == 1


@pytest.mark.resources
@pytest.mark.parametrize("split", SPLITS)
def test_memory_does_not_grow_with_the_rows(taut, split):
    block = "".join(f"{i % 97},{i % 89},{i},{i % 101}\n" for i in range(10_000))
    peaks = []
    for repeats in (50, 250):
        name = taut.write("d.csv", "x,y,t,shop\n" + block * repeats)
        options = [*SPLITS[split], "--folds", 10, "--threads", 2]
        peaks.append(taut.peak_mebibytes("evaluate", name, "y ~ x", *options))
    assert peaks[1] - peaks[0] < 12  # a double for each further row would take 15
