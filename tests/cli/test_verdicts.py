"""The figures, sentences and notes that judge a result."""

import numpy as np
import pytest
from pytest import approx

from test_evaluation import FORMULA, LOSSES, codes, evaluate, make_table

WITH_UNSEEN = "g,y,w\na,1,1\na,3,1\nb,7,1\nb,9,1\na,4,3\nc,100,1\n"


@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("loss", LOSSES)
def test_bias_wape_and_the_share_below_follow_from_the_predictions(taut, loss, weighted):
    table = make_table()
    options = [*LOSSES[loss], *["--weights", "w"] * weighted, "--folds", 3, "--by", "g"]
    result, out = evaluate(taut, table, *options)
    parts = [(result["test"], np.full(len(out["row"]), True))]
    parts += [(fold["test"], out["fold"] == i) for i, fold in enumerate(result["folds"], 1)]
    parts += [(by["test"], table["g"][out["row"]] == by["level"]) for by in result["by"]["levels"]]
    for test, rows in parts:
        w = table["w"][out["row"]][rows] if weighted else np.ones(rows.sum())
        misses = out["residual"][rows]
        assert test["bias"] == approx(np.average(misses, weights=w))
        assert test["wape"] == approx(w @ abs(misses) / (w @ abs(out["actual"][rows])))
        assert test.get("below") == (None if loss == "squared" else approx(np.mean(misses <= 0)))
        assert "rmse_with_unscored" not in test


def test_wape_is_undefined_when_every_target_is_zero(taut):
    taut.write("d.csv", "y\n0.1\n0.7\n0.3\n0\n0\n")
    assert taut.json("evaluate", "d.csv", "y ~ 1", "--last", "--test", 2)["test"]["wape"] is None


def test_rows_that_tie_with_a_quantile_are_held_by_it(taut):
    rng = np.random.default_rng(1)
    g = rng.integers(3, size=900)
    y = (0.1 * g + 0.7 * (rng.random(900) < 0.03)).round(1)
    taut.table("d.csv", {"g": g, "y": y})
    for quantile in (0.1, 0.9):
        result = taut.json("evaluate", "d.csv", "y ~ factor(g)", "--last", "--quantile", quantile)
        assert result["test"]["below"] == approx(np.mean(y[720:] < 0.5))
        assert not codes(result).keys() & {"poor_coverage", "biased"}


def test_each_levels_coverage_is_that_of_its_rows(taut):
    table = make_table(600)
    result, _ = evaluate(taut, table, "--last", "--by", "g", "--save", "m.json", "--level", 0.8)
    lines = taut.output("predict", "m.json", "d.csv", "--interval").splitlines()
    low, high = np.array([line.split(",")[-2:] for line in lines[481:]], dtype=float).T
    held = (low <= table["y"][480:]) & (table["y"][480:] <= high)
    for level in result["by"]["levels"]:
        assert level["test"]["coverage"] == approx(held[table["g"][480:] == level["level"]].mean())


def test_unscored_rows_are_charged_the_baselines_error(taut):
    run = ["evaluate", taut.write("d.csv", WITH_UNSEEN), "y ~ g", "--last", "--test", 2]
    assert taut.json(*run)["test"]["rmse_with_unscored"] == approx(np.sqrt((4 + 95**2) / 2))
    weighted = taut.json(*run, "--weights", "w")["test"]
    assert weighted["rmse_with_unscored"] == approx(np.sqrt((3 * 4 + 95**2) / 4))
    assert "With the mean as its prediction, the RMSE is 67.2." in taut.output(*run)


def test_a_row_left_out_alone_is_charged_the_mean_of_the_others(taut):
    result = taut.json("evaluate", taut.write("d.csv", WITH_UNSEEN), "y ~ g", "--folds", "loo")
    misses = np.array([1 - 3.5, 3 - 2.5, 7 - 9, 9 - 7, 4 - 2, 100 - 4.8])
    assert result["test"]["rmse_with_unscored"] == approx(np.sqrt(np.mean(misses**2)))


@pytest.mark.parametrize("command", ["fit", "evaluate"])
@pytest.mark.parametrize("complete", [40, 120])
def test_the_verdict_says_when_most_rows_were_dropped(taut, command, complete):
    table = make_table()
    table["z"] = [*table["z"][:complete], *[None] * (157 - complete)]
    text = taut.output(command, taut.table("d.csv", table), FORMULA)
    assert (f"only for the {complete} of 157 that are complete" in text) == (complete == 40)


@pytest.mark.parametrize(("quantile", "step"), [(0.9, 5), (0.1, -5)])
def test_a_quantile_says_how_often_it_held(taut, quantile, step):
    table = make_table(500)
    table["y"][400:] += step
    options = ["--last", "--quantile", quantile]
    result, out = evaluate(taut, table, *options)
    assert f"only {np.mean(step * out['residual'] <= 0):.0%}." in codes(result)["poor_coverage"]
    text = taut.output("evaluate", "d.csv", FORMULA, *options)
    assert f"{result['test']['below']:.0%} of the test rows lay at or below" in text
    assert text.index("fitted rows lie above") < text.index("baseline")


def test_poor_coverage_names_the_level_that_has_it(taut):
    table = make_table(4000)
    table["y"] += 12 * np.random.default_rng(5).normal(size=4000) * (table["shop"] == 7)
    message = codes(evaluate(taut, table, "--last", "--by", "shop")[0])["poor_coverage"]
    assert 'but too few where shop is "7" (' in message
    assert message.count('" (') == 1


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_few_rows_gives_their_lines_and_replaces_overfit(taut, loss):
    table = make_table()
    table["x"][[140, 150]] = [300, 500]
    notes = codes(evaluate(taut, table, "--last", *LOSSES[loss])[0])
    assert "2 of the 32 test rows" in notes["few_rows"]
    assert "lines 152, 142." in notes["few_rows"]
    assert "overfit" not in notes


def test_few_rows_finds_its_place_in_long_files_and_among_several(taut):
    long = make_table(30_000)
    long["y"][29_000] = 1e5
    (taut.folder / "parts").mkdir()
    taut.table("parts/a.csv", make_table())
    taut.table("parts/b.csv", long)
    for table, place in [
        (["parts/b.csv", FORMULA, "--last"], "line 29002."),
        (["parts", FORMULA, "--last"], "b.csv:29002."),
        (["parts/a.csv", FORMULA, "--test-file", "parts/b.csv"], "b.csv:29002."),
    ]:
        assert place in codes(taut.json("evaluate", *table))["few_rows"]


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_growth_is_bias_and_not_overfitting(taut, loss):
    taut.table("d.csv", {"t": np.arange(60), "y": np.arange(60) ** 2})
    notes = codes(taut.json("evaluate", "d.csv", "y ~ t", "--time", "t", *LOSSES[loss]))
    assert "too low: y lies above them in 100%" in notes["biased"]
    assert "overfit" not in notes


def test_skewed_errors_are_not_bias(taut):
    table = make_table(4000)
    table["y"] = table["x"] + 20 * (np.random.default_rng(2).random(4000) < 0.1)
    assert "biased" not in codes(evaluate(taut, table, "--last")[0])


def test_a_shift_in_a_feature_without_effect_is_not_drift(taut):
    table = make_table(4000)
    table["w"][3200:] += 3
    assert "drift" not in codes(evaluate(taut, table, "--last", formula="y ~ x + z + w")[0])
    table["y"] += table["w"]
    assert (
        "w averages" in codes(evaluate(taut, table, "--last", formula="y ~ x + z + w")[0])["drift"]
    )


def test_a_change_of_season_is_not_drift(taut):
    days = (taut.examples / "ice-cream.csv").read_text().splitlines(keepends=True)
    alarms = 0
    for end in range(len(days) - 364, len(days) + 1, 7):
        taut.write("d.csv", "".join(days[:end]))
        run = taut.json("evaluate", "d.csv", "Sales ~ Temperature + Rainfall", "--test", "7d")
        alarms += "drift" in codes(run)
    assert alarms <= 2


def test_a_rare_levels_share_does_not_print_as_zero(taut):
    new = np.isin(np.arange(1000), [5, 6]) | (np.arange(1000) >= 800)
    y = 3 * new + np.random.default_rng(0).normal(size=1000)
    taut.table("d.csv", {"g": np.where(new, "new", "old"), "y": y})
    message = codes(taut.json("evaluate", "d.csv", "y ~ g", "--last"))["drift"]
    assert 'g is "new" in 100% of them, against 0.2% in training' in message


def test_a_test_period_that_lacks_seasons(taut):
    run = ["evaluate", taut.examples / "ice-cream.csv", "Sales ~ Temperature"]
    assert "from Jan to Jul" in codes(taut.json(*run))["missing_seasons"]
    for options in (["--test", "52w"], ["--test", 300], ["--folds", 5], ["--random"]):
        assert "missing_seasons" not in codes(taut.json(*run, *options))


def test_saving_a_model_that_omits_the_latest_rows(taut):
    run = ["evaluate", taut.table("d.csv", make_table()), FORMULA]
    saved = [*run, "--save", "m.json"]
    assert "latest 35 rows" in codes(taut.json(*saved, "--last", "--gap", 3))["stale_model"]
    for fresh in ([*run, "--last"], [*saved, "--last", "--refit"], [*saved, "--random"]):
        assert "stale_model" not in codes(taut.json(*fresh))


def test_a_code_for_missing_is_noticed_in_either_file(taut):
    coded = make_table()
    coded["z"][::9] = -9999
    taut.table("coded.csv", coded)
    taut.table("clean.csv", make_table(seed=1))
    for run in (
        ["evaluate", "coded.csv", FORMULA],
        ["evaluate", "coded.csv", FORMULA, "--test-file", "clean.csv"],
        ["evaluate", "clean.csv", FORMULA, "--test-file", "coded.csv"],
        ["compare", "coded.csv", "y ~ z", "y ~ x + z"],
    ):
        assert [note["code"] for note in taut.json(*run)["notes"]].count("sentinel") == 1


def test_compare_says_each_note_once(taut):
    table = make_table(400)
    table["y"][320:] += 9
    taut.table("d.csv", table)
    result = taut.json("compare", "d.csv", "y ~ x", "y ~ x + z", "y ~ z", "--last")
    [note] = [note["message"] for note in result["notes"] if note["code"] == "biased"]
    assert note == f"[y ~ x + z] {codes(result['models'][0])['biased']} Likewise for models 2, 3."
    assert all("biased" in codes(model) for model in result["models"])


def test_compare_says_when_one_formulas_holes_cost_test_rows(taut):
    table = make_table(100)
    table["z"] = [None if row in (3, 85, 90, 95) else z for row, z in enumerate(table["z"])]
    table["x"] = [None if row in (95, 96) else x for row, x in enumerate(table["x"])]
    result = taut.json("compare", taut.table("d.csv", table), "y ~ z", "y ~ x", "--last")
    rows = {m["formula"]: (m["train"]["rows"], m["test"]["rows"]) for m in result["models"]}
    assert rows == {"y ~ x": (80, 16), "y ~ z": (79, 16)}
    assert any(note["message"].startswith("3 of 19 test rows lack") for note in result["notes"])
