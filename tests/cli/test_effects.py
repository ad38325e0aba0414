"""Absorbed effects, against a dense solve with a column for every level."""

import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import splu


def panel(seed, workers=60):
    """Unbalanced, in three regions that nobody leaves, with some workers seen only once."""
    rng = np.random.default_rng(seed)
    worker = np.repeat(np.arange(workers), rng.integers(1, 7, workers))
    rows = len(worker)
    table = pd.DataFrame({"worker": worker, "region": worker % 3})
    table["firm"] = [
        f"f{r}-{k}" for r, k in zip(table.region, rng.geometric(0.35, rows), strict=True)
    ]
    table["year"] = 2010 + rng.integers(6, size=rows)
    table["g"] = rng.choice(["a", "b", "c"], rows)
    table["w"] = rng.choice([0.5, 1, 2, 30], rows)
    table["x"] = (rng.normal(size=rows) + worker / 20).round(3)
    table["z"] = (rng.normal(size=rows) + table.year).round(3)
    table["school"] = worker % 7
    noise = rng.normal(size=rows) * (1 + table.region)
    table["y"] = (table.x - table.z / 2 + np.sin(worker) + noise).round(3)
    return table.sample(frac=1, random_state=seed, ignore_index=True) if seed % 2 else table


def save(taut, table, name="d.csv"):
    return taut.write(name, table.to_csv(index=False))


def codes(table, factor):
    return table.groupby(factor.split(":")).ngroup().to_numpy()


def dummies(table, factors):
    return np.hstack([np.eye(codes(table, f).max() + 1)[codes(table, f)] for f in factors])


def without_singletons(table, factors):
    while True:
        sizes = [np.bincount(codes(table, f))[codes(table, f)] for f in factors]
        if np.min(sizes) > 1:
            return table
        table = table[np.min(sizes, axis=0) > 1]


def summed(scores, keys):
    return pd.DataFrame(scores).groupby(keys).sum().to_numpy()


def dense_fit(table, features, factors, se="classical", weighted=False):
    table = without_singletons(table, factors)
    root = np.sqrt(table.w.to_numpy())[:, None] if weighted else np.ones((len(table), 1))
    d, columns = dummies(table, factors) * root, table[[*features, "y"]].to_numpy(float) * root
    within = columns - d @ np.linalg.lstsq(d, columns, rcond=1e-10)[0]
    x, y = within[:, :-1], within[:, -1]
    bread = np.linalg.inv(x.T @ x)
    slopes = bread @ x.T @ y
    residuals = y - x @ slopes
    scores, n, k = x * residuals[:, None], len(y), len(features) + d.shape[1] - len(factors) + 1
    fit = {"slopes": slopes, "df": n - k, "within_r2": 1 - residuals @ residuals / (y @ y)}
    kind, _, rest = se.partition(":")
    if kind == "classical":
        return fit | {"covariance": bread * (residuals @ residuals) / (n - k)}
    if kind == "hc1":
        return fit | {"covariance": bread @ scores.T @ scores @ bread * n / (n - k)}
    ways = rest.split(",") if kind == "cluster" else ["year"]
    for factor in factors if kind == "cluster" else []:
        if any(table.groupby(codes(table, factor))[way].nunique().max() == 1 for way in ways):
            k -= codes(table, factor).max()
    sums = [summed(scores, codes(table, way)) for way in ways]
    meat = sum(s.T @ s for s in sums)
    if len(ways) == 2:
        both = summed(scores, codes(table, ":".join(ways)))
        meat -= both.T @ both
    for lag in range(1, int(rest) + 1) if kind == "hac" else []:
        cross = sums[0][lag:].T @ sums[0][:-lag]
        meat += (1 - lag / (int(rest) + 1)) * (cross + cross.T)
    g = min(map(len, sums))
    return fit | {"covariance": bread @ meat @ bread * g / (g - 1) * (n - 1) / (n - k)}


def column(result, field="estimate"):
    return [row[field] for row in result["coefficients"]]


def notes(result, code):
    return " ".join(note["message"] for note in result["notes"] if note["code"] == code)


def predictions(taut, table):
    done = taut.output("predict", "m.json", save(taut, table, "new.csv"))
    return pd.read_csv(io.StringIO(done), skip_blank_lines=False).prediction.to_numpy()


FACTORS = [
    ["worker"],
    ["firm", "worker"],
    ["worker", "firm", "year"],
    ["worker", "firm", "g", "region:year"],
]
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


# ---- Poorly connected levels ---------------------------------------------------------------------


def chain(rng, links, stay=2):
    """Worker i is only ever at firms i and i + 1."""
    worker = np.repeat(np.arange(links), 2 * stay)
    return pd.DataFrame({"a": worker, "b": worker + np.tile([0, 1], links * stay), "w": 1.0})


def chain_of_any_weights(rng, links):
    return chain(rng, links).assign(w=lambda t: 10 ** rng.uniform(-3, 3, links + 1)[t.b])


def bridge(rng, links):
    """Two well mixed halves, joined by one row that weighs next to nothing."""
    a = np.repeat(np.arange(links), 4)
    table = pd.DataFrame({"a": a, "b": rng.integers(20, size=len(a)) + 20 * (a % 2), "w": 1.0})
    table.loc[0, ["b", "w"]] = 21, 1e-7
    return table


def wide_band(rng, links):
    """Too many pairs of levels for their matrix to be formed."""
    a = np.repeat(np.arange(links // 8), 80)
    b = (a // 4 + rng.integers(3, size=len(a))) * 3 + rng.integers(3, size=len(a))
    return pd.DataFrame({"a": a, "b": b, "w": 1.0, "c": rng.integers(50, size=len(a))})


def chain_behind_the_largest(rng, links):
    """The largest factor mixes everything, but the other two hang together by a thread."""
    table = chain(rng, links // 3, stay=6).rename(columns={"a": "c"})
    return table.assign(a=rng.permutation(len(table)) % (links // 2))


def sparse_fit(table, factors):
    """By a sparse direct solve with refinement, for factors that are all connected."""
    blocks = [sparse.eye(codes(table, f).max() + 1).tocsr()[codes(table, f)] for f in factors]
    d = sparse.hstack([blocks[0], *(block[:, 1:] for block in blocks[1:])]).tocsr()
    w = table.w.to_numpy()[:, None]
    factored = splu((d.T @ d.multiply(w)).tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
    within = table[["x", "z", "y"]].to_numpy()
    for _ in range(4):
        within = within - d @ factored.solve(d.T @ (w * within))
    slopes = np.linalg.lstsq(within[:, :2] * w**0.5, within[:, 2] * w[:, 0] ** 0.5, rcond=None)[0]
    return slopes, table.y - (within[:, 2] - within[:, :2] @ slopes)


@pytest.mark.parametrize(
    "shape", [chain, chain_of_any_weights, bridge, wide_band, chain_behind_the_largest]
)
def test_slopes_have_nine_digits_however_poorly_levels_are_connected(taut, shape):
    rng = np.random.default_rng(0)
    table = shape(rng, 3000)
    factors = [name for name in "abc" if name in table]
    drift = sum(table[f] * (-1) ** i for i, f in enumerate(factors)) / 10
    for name in "xzy":
        table[name] = (drift + rng.normal(size=len(table))).round(4)
    table["y"] += table.x
    formula = f"y ~ x + z | {' + '.join(factors)}"
    got = taut.json("fit", save(taut, table), formula, "--weights", "w", "--save", "m.json")
    slopes, fitted = sparse_fit(table, factors)
    assert column(got) == pytest.approx(slopes, rel=1e-9)
    assert predictions(taut, table) == pytest.approx(fitted, abs=1e-5)
    assert not np.isnan(predictions(taut, table.assign(b=table.b.to_numpy()[::-1]))).any()


def test_any_number_of_threads_gives_the_same_bits(taut):
    rng = np.random.default_rng(1)
    table = chain(rng, 30_000).sample(frac=1, random_state=0)
    table = table.assign(b=table.b // 4, c=rng.integers(9, size=len(table)))
    table = table.assign(x=rng.random(len(table)).round(6), y=rng.random(len(table)).round(6))
    arguments = ["fit", save(taut, table), "y ~ x | a + b + c", "--se", "cluster:b", "--json"]
    results = {
        taut.output(*arguments, "--threads", threads, "--save", "m.json")
        + (taut.folder / "m.json").read_text()
        for threads in (1, 3)
    }
    assert len(results) == 1


# ---- Predicting ----------------------------------------------------------------------------------


def dense_predictions(train, new, features, factors):
    """NaN for a row that is not a combination of the fitted rows."""
    both = pd.concat([train, new])
    columns = np.hstack([both[features] - train[features].mean(), dummies(both, factors)])
    fitted, wanted = columns[: len(train)], columns[len(train) :]
    inverse = np.linalg.pinv(fitted, rcond=1e-10)
    estimable = np.abs(wanted - wanted @ inverse @ fitted).max(axis=1) < 1e-7
    return np.where(estimable, wanted @ inverse @ train.y, np.nan)


@pytest.mark.parametrize("features", [["x"], ["x", "school"]], ids="+".join)
@pytest.mark.parametrize("factors", [*FACTORS, ["school", "year", "cohort"]], ids="+".join)
def test_only_rows_that_the_fitted_rows_determine_are_predicted(taut, features, factors):
    """In the last case every two factors are connected, but school + cohort = year."""
    train = panel(9).assign(cohort=lambda t: t.year - t.school)
    rng = np.random.default_rng(0)
    new = train.copy()
    for name in ("firm", "year", "cohort", "school"):
        new[name] = np.where(rng.random(len(new)) < 0.3, rng.permutation(new[name]), new[name])
    new.loc[0, ["worker", "year"]] = 1000, 1999
    formula = f"y ~ {' + '.join(features)} | {' + '.join(factors)}"
    taut.output("fit", save(taut, train), formula, "--save", "m.json")
    expected = dense_predictions(train, new, features, factors)
    assert 0 < np.isnan(expected).sum() < len(new)
    assert predictions(taut, new) == pytest.approx(expected, abs=1e-7, nan_ok=True)


def test_each_fold_is_fitted_on_its_own_rows(taut):
    table, factors = panel(10), ["worker", "firm"]
    options = ["--time", "year", "--folds", 2, "--test", "20%"]
    got = taut.json("evaluate", save(taut, table), "y ~ x | worker + firm", *options)
    for fold in got["folds"]:
        train = table[table.year <= fold["train"]["last"]]
        test = table[table.year.between(fold["test"]["first"], fold["test"]["last"])]
        errors = test.y - dense_predictions(train, test, ["x"], factors)
        assert fold["test"]["unscored"] == errors.isna().sum() > 0
        assert fold["test"]["mse"] == pytest.approx((errors**2).mean())
    assert column(got) == pytest.approx(dense_fit(table, ["x"], factors)["slopes"])


def test_it_compares_and_scores_as_the_same_factor_does_as_a_term(taut):
    path = save(taut, panel(11))
    formulas = ["y ~ x | firm", "y ~ x + firm"]
    first, second = taut.json("compare", path, *formulas, "--random")["models"]
    assert first["test"]["mse"] == pytest.approx(second["test"]["mse"])
    fitted = taut.json("fit", path, formulas[0], "--save", "m.json")
    assert taut.json("score", "m.json", path)["test"]["mse"] == pytest.approx(
        fitted["train"]["mse"]
    )


def test_it_forecasts_as_the_same_factors_do_as_terms(taut):
    rng = np.random.default_rng(0)
    days = np.repeat(np.datetime64("2024-01-01") + np.arange(80), 5)
    shops = np.tile(np.arange(5), 80)
    sales = np.exp(3 + shops / 3 + rng.normal(0, 0.1, 400)).round(2)
    path = taut.table("d.csv", {"day": days, "shop": shops, "y": sales})
    tables = [
        pd.read_csv(
            io.StringIO(
                taut.output("forecast", path, f, "--series", "shop", "--horizon", 5, "-o", "-")
            )
        )
        for f in (
            "log(y) ~ lag(log(y), 1) | shop + weekday(day)",
            "log(y) ~ lag(log(y), 1) + factor(shop) + weekday(day)",
        )
    ]
    pd.testing.assert_frame_equal(*tables)


@pytest.mark.parametrize(
    "damage",
    [
        lambda model: model.pop("absorbed"),
        lambda model: model["absorbed"].pop(),
        lambda model: model["absorbed"][0]["effects"].pop(),
        lambda model: model["absorbed"][1].pop("links"),
        lambda model: model["absorbed"][1]["levels"].__setitem__(
            0, model["absorbed"][1]["levels"][1]
        ),
        lambda model: model.update(formula="y ~ 0 + x"),
    ],
)
def test_a_damaged_model_is_refused(taut, damage):
    path = save(taut, panel(12))
    taut.output("fit", path, "y ~ x | worker + firm", "--save", "m.json")
    model = json.loads((taut.folder / "m.json").read_text())
    damage(model)
    taut.write("m.json", json.dumps(model))
    assert "damaged" in taut.run("predict", "m.json", path).stderr


# ---- Refusals ------------------------------------------------------------------------------------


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


def test_there_are_no_prediction_intervals(taut):
    path = save(taut, panel(0))
    taut.output("fit", path, "y ~ x | worker", "--save", "m.json")
    assert "absorbed effects" in taut.run("predict", "m.json", path, "--interval").stderr


# ---- Labels --------------------------------------------------------------------------------------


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
