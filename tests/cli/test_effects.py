"""Absorbed effects, against a dense solve with a column for every level."""

import io

import numpy as np
import pandas as pd
import pytest

from dense_effects import (
    FACTORS,
    codes,
    column,
    dense_fit,
    panel,
    predictions,
    save,
    without_singletons,
)


def notes(result, code):
    return " ".join(note["message"] for note in result["notes"] if note["code"] == code)


KINDS = ["classical", "hc1", "cluster:worker", "cluster:school", "cluster:worker,firm", "hac:2"]


@pytest.mark.parametrize("se", KINDS)
@pytest.mark.parametrize("factors", FACTORS, ids="+".join)
def test_slopes_and_covariance_are_those_of_a_dense_solve(taut, factors, se):
    seed = KINDS.index(se) + 6 * len(factors)
    table, weighted = panel(seed), seed % 3 == 0
    options = ["--weights", "w"] * weighted + ["--time", "year"] * se.startswith("hac")
    formula = f"y ~ x + z | {' + '.join(factors)}"
    got = taut.json("fit", save(taut, table), formula, "--se", se, "--covariance", *options)
    expected = dense_fit(table, ["x", "z"], factors, se, weighted)
    slopes, covariance = expected["slopes"], expected["covariance"]
    assert column(got, "name") == ["x", "z"]
    assert column(got) == pytest.approx(slopes, rel=1e-9)
    assert np.array(got["covariance"]) == pytest.approx(covariance, rel=1e-7)
    assert got["f_statistic"] == pytest.approx(slopes @ np.linalg.solve(covariance, slopes) / 2)
    assert got["df_residual"] == expected["df"]
    assert got["within_r2"] == pytest.approx(expected["within_r2"])
    assert got["absorbed"] == [{"name": f, "levels": codes(table, f).max() + 1} for f in factors]
    singletons = len(table) - len(without_singletons(table, factors))
    assert notes(got, "singletons").startswith(f"{singletons} of {len(table)} ")


@pytest.mark.parametrize("features", ["x + g", "x * g", "poly(z, 2) + x", "ns(x, 3) + z", "x:g"])
@pytest.mark.parametrize("se", ["classical", "hc1", "cluster:worker"])
def test_it_agrees_with_the_same_factors_as_terms(taut, features, se):
    path = save(taut, without_singletons(panel(1), ["worker", "year"]))
    options = ["--se", se, "--weights", "w", "--anova"]
    got = taut.json("fit", path, f"y ~ {features} | worker + year", *options)
    plain = taut.json("fit", path, f"y ~ {features} + factor(worker) + factor(year)", *options)
    expected = [row for row in plain["coefficients"] if row["name"] in column(got, "name")]
    assert len(expected) == len(got["coefficients"])
    for field in ("estimate", "std_error", "p_value"):
        assert column(got, field) == pytest.approx([row[field] for row in expected], rel=1e-7)
    for field in ("residual_sd", "adjusted_r2", "df_residual", "aic", "bic", "train"):
        assert got[field] == pytest.approx(plain[field])
    tests = {row["term"]: row["f"] for row in plain["anova"]}
    assert [row["f"] for row in got["anova"]] == pytest.approx(
        [tests[row["term"]] for row in got["anova"]]
    )


def test_a_nested_factor_counts_alike_on_either_side_of_the_bar(taut):
    path = save(taut, panel(2))
    errors = [
        taut.estimates("fit", path, formula, "--se", "cluster:school", field="std_error")["x"]
        for formula in ("y ~ x + factor(school) | year", "y ~ x | school + year")
    ]
    assert errors[0] == pytest.approx(errors[1])


def test_features_that_the_effects_determine_are_aliased(taut):
    table = panel(3).assign(age=lambda t: t.year - t.worker / 3, mixed=lambda t: 2 * t.x + t.school)
    got = taut.json("fit", save(taut, table), "y ~ school + x + age + mixed + z | worker + year")
    x, z = dense_fit(table, ["x", "z"], ["worker", "year"])["slopes"]
    assert column(got) == [None, pytest.approx(x), None, None, pytest.approx(z)]
    assert "age has no estimate: in the fitted rows, the absorbed effects det" in notes(
        got, "aliased"
    )
    assert "the absorbed effects and x determine it" in notes(got, "aliased")


def test_a_feature_that_they_nearly_determine_keeps_its_digits(taut):
    table = panel(4)
    expected = dense_fit(table, ["x"], ["worker", "firm"])["slopes"]
    table["x"] = [
        f"{x + 1e6 * worker:.3f}" for x, worker in zip(table.x, table.worker, strict=True)
    ]
    got = taut.json("fit", save(taut, table), "y ~ x | worker + firm")
    assert column(got) == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("unit", ["e-130", "e140"])
def test_units_do_not_matter(taut, unit):
    table = panel(5)
    formula = ["y ~ x + z | worker + firm + year", "--se", "cluster:firm"]
    expected = taut.json("fit", save(taut, table), *formula)
    table[["x", "y"]] = table[["x", "y"]].map(lambda value: f"{value:.3f}{unit}")
    got = taut.json("fit", save(taut, table), *formula)
    assert column(got, "statistic") == pytest.approx(column(expected, "statistic"))


def test_effects_alone_predict_each_levels_mean(taut):
    table = panel(6)
    got = taut.json("fit", save(taut, table), "y ~ 1 | worker", "--save", "m.json")
    assert got["coefficients"] == []
    assert predictions(taut, table) == pytest.approx(table.groupby("worker").y.transform("mean"))


def test_the_dot_leaves_out_the_absorbed_columns(taut):
    path = save(taut, panel(6)[["worker", "year", "x", "y"]])
    assert list(taut.estimates("fit", path, "y ~ . | worker + year")) == ["x"]


def test_a_perfect_fit_has_no_error(taut):
    table = panel(7).assign(y=lambda t: (2 * t.x + t.school - t.year).round(3))
    got = taut.json("fit", save(taut, table), "y ~ x | worker + firm + year", "--se", "hc1")
    assert column(got) == pytest.approx([2], rel=1e-12)
    assert got["residual_sd"] == 0


def test_a_slope_that_rests_on_one_cluster_has_no_standard_error(taut):
    table = panel(8).assign(x=lambda t: t.x * (t.region == 0))
    got = taut.json("fit", save(taut, table), "y ~ x | worker", "--se", "cluster:region")
    assert column(got, "std_error") == [None]
    assert "a single cluster" in notes(got, "no_std_errors")


@pytest.mark.parametrize(
    "options",
    [
        "--loss absolute",
        "--quantile 0.3",
        "--penalty ridge",
        "--each g",
        "--impute",
        "--coef 1",
        "--solver gd",
        "--se hc3",
        "--folds loo",
    ],
)
def test_options_that_cannot_go_with_them_say_why(taut, options):
    done = taut.run("evaluate", save(taut, panel(0)), "y ~ x | worker", *options.split())
    assert done.returncode == 2
    assert "effects after | cannot go with" in done.stderr


@pytest.mark.parametrize(
    ("formula", "words"),
    [
        ("y ~ x | firm^year", "write firm:year"),
        ("y ~ x | firm | worker", "--se cluster:COLUMN"),
        ("y ~ x | firm * year", "only factors can follow |"),
        ("y ~ x | poly(z, 2)", "only factors can follow |"),
        ("y ~ x | 0", "only factors can follow |"),
        ("log(y) ~ x | y", "what the formula predicts"),
    ],
)
def test_a_mistake_after_the_bar_is_explained(taut, formula, words):
    assert words in taut.run("fit", save(taut, panel(0)), formula).stderr


def test_a_factor_with_too_many_levels_is_shown_this_form(taut):
    rng = np.random.default_rng(0)
    path = taut.table(
        "d.csv",
        {"id": np.arange(18_000) // 2, **dict(zip("xy", rng.random((2, 18_000)), strict=True))},
    )
    assert "y ~ x | id" in taut.error("fit", path, "y ~ x + factor(id)")
    assert taut.json("fit", path, "y ~ x | id")["absorbed"] == [{"name": "id", "levels": 9000}]


@pytest.mark.parametrize(
    ("terms", "se", "withdrawn"),
    [
        ("x + rare", "hc1", {"rare[only]"}),
        ("x + first", "hc1", {"first[b]", "first[c]"}),
        ("x + one", "cluster:worker", {"one[usual]"}),
        ("x * one", "cluster:worker", {"x", "one[usual]", "x:one[usual]"}),
        ("x + g + factor(worker)", "cluster:worker", set()),
    ],
)
def test_a_level_of_one_row_or_cluster_has_no_robust_error(taut, terms, se, withdrawn):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"worker": np.repeat(range(40), 8), "year": np.tile(range(8), 40)})
    table["x"], table["y"] = rng.normal(size=(2, len(table)))
    table["g"] = rng.choice(["a", "b", "c"], len(table))
    table["rare"] = table.g.mask(table.index == 5, "only")
    table["first"] = table.g.replace("a", "b").mask(table.index == 5, "a")
    table["one"] = np.where((table.worker == 3) & (table.year > 3), "treated", "usual")
    got = taut.json("fit", save(taut, table), f"y ~ {terms} | worker + year", "--se", se)
    estimated = [c for c in got["coefficients"] if c["estimate"] is not None]
    assert {c["name"] for c in estimated if c["std_error"] is None} == withdrawn


def test_absorbed_levels_count_as_coefficients_when_a_fit_is_judged(taut):
    rng = np.random.default_rng(0)
    table = pd.DataFrame({"id": np.arange(3000) % 1200, "x": rng.normal(size=3000)})
    path = save(taut, table.assign(y=table.x + rng.normal(size=3000)))
    absorbed, listed = (
        [n["message"] for n in taut.json("evaluate", path, f)["notes"] if n["code"] == "overfit"]
        for f in ["y ~ x | id", "y ~ x + factor(id)"]
    )
    assert absorbed[0].partition("fitted noise")[:2] == listed[0].partition("fitted noise")[:2]
    assert "(squared)" not in taut.output("compare", path, "y ~ x | id", "y ~ x")


SPELLINGS = {
    "near together": lambda ids, rng: ids - 500,
    "far apart": lambda ids, rng: ids * 1_000_003,
    "one far out": lambda ids, rng: np.where(ids == 7, 10**12, ids),
    "beyond a double": lambda ids, rng: ids + 2**62,
    "fractions": lambda ids, rng: ids / 8,
    "respelt numbers": lambda ids, rng: [rng.choice(["{}", "{}.0", " {}"]).format(i) for i in ids],
    "respelt text": lambda ids, rng: [
        rng.choice(["é{}", "e\u0301{}", '"é{}"']).format(i) for i in ids
    ],
    "of any length": lambda ids, rng: [f"w{i:0{i % 30}}" for i in ids],
    "with quotes": lambda ids, rng: [f'"""w{i // 2}"""' if i % 2 else f'"w{i // 2}"' for i in ids],
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_levels_are_told_apart_however_they_are_spelt(taut, spelling):
    rng = np.random.default_rng(0)
    ids = rng.integers(3000, size=12_000)
    table = pd.DataFrame({"id": ids, "y": rng.integers(1000, size=len(ids))})
    labels = np.array(SPELLINGS[spelling](ids, rng), dtype=object)
    missing = rng.random(len(ids)) < 0.01
    labels[missing] = ""
    rows = "".join(f"{label},{y}\n" for label, y in zip(labels, table.y, strict=True))
    path = taut.write("d.csv", "id,y\n" + rows)
    got = taut.json("fit", path, "y ~ 1 | id", "--save", "m.json")
    assert got["absorbed"][0]["levels"] == table.id[~missing].nunique()
    predicted = pd.read_csv(
        io.StringIO(taut.output("predict", "m.json", path)), skip_blank_lines=False
    )
    means = table[~missing].groupby("id").y.transform("mean").reindex(table.index)
    assert predicted.prediction.to_numpy() == pytest.approx(means, nan_ok=True)
