"""Weights and robust standard errors, against statsmodels, exact arithmetic and simulation."""

import csv
import io
import random
from fractions import Fraction

import mpmath
import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

from model_matrix import complete_rows, model_matrix, random_table, random_tree, spell

KINDS = ["classical", "hc1", "hc3", "cluster:shop"]
FORMULA = "y ~ x + z + kind + x:kind"


def shops(rows, seed=0, shop_count=12):
    """Rows whose spread grows with x, and whose errors are alike within a shop."""
    rng = np.random.default_rng(seed)
    x, z = rng.uniform(1, 5, rows).round(3), rng.normal(size=rows).round(3)
    kind, shop = rng.choice(list("abc"), rows), rng.integers(shop_count, size=rows)
    noise = x * rng.normal(size=rows) + rng.normal(size=shop_count)[shop]
    y = (2 + x - z + (kind == "b") * x + noise).round(3)
    weight = rng.uniform(0.1, 4, rows).round(2)
    return {"y": y, "x": x, "z": z, "kind": kind, "shop": shop, "weight": weight}


def matrix_of(table):
    x, b, c = table["x"], table["kind"] == "b", table["kind"] == "c"
    return np.column_stack([np.ones(len(x)), x, table["z"], b, c, x * b, x * c])


def take(table, rows):
    return {name: column[rows] for name, column in table.items()}


def reference(y, matrix, kind="classical", weights=1.0, groups=None):
    """Weighted least squares is the ordinary kind on rows scaled by the roots of their weights."""
    roots = np.sqrt(weights) * np.ones(len(y))
    model = sm.OLS(y * roots, matrix * roots[:, None])
    if kind.startswith("cluster"):
        codes = np.unique(groups, return_inverse=True)[1]
        return model.fit(cov_type="cluster", cov_kwds={"groups": codes}, use_t=True)
    return model.fit(cov_type="nonrobust" if kind == "classical" else kind.upper(), use_t=True)


def field(result, name):
    return np.array([row[name] for row in result["coefficients"]], dtype=float)


def note(result, code):
    return " ".join(n["message"] for n in result["notes"] if n["code"] == code)


def hidden_from(model, groups=None):
    """Which estimates rest on noise that the fit hides: within a cluster, or else in one row, there
    is a direction that the columns span, so no residual can point along it."""
    matrix = model.model.exog
    basis, influence = np.linalg.qr(matrix)[0], np.linalg.pinv(matrix)
    groups = np.arange(len(matrix)) if groups is None else groups
    hidden = np.zeros(len(influence), bool)
    for group in np.unique(groups):
        directions, sizes, _ = np.linalg.svd(basis[groups == group], full_matrices=False)
        moves = influence[:, groups == group] @ directions[:, sizes > 1 - 1e-10]
        hidden |= np.linalg.norm(moves, axis=1) > 1e-7 * np.linalg.norm(influence, axis=1)
    return hidden


def predictions(text):
    rows = list(csv.reader(io.StringIO(text)))[1:]
    return np.array([[np.nan if cell == "NA" else float(cell) for cell in row] for row in rows])


# The larger table is past the size up to which every pass is in double-double.
@pytest.mark.parametrize("rows", [150, 60_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_standard_errors_agree_with_statsmodels(taut, rows, weighted):
    table = shops(rows)
    command = ["fit", taut.table("d.csv", table), FORMULA, *["--weights", "weight"] * weighted]
    for kind in KINDS:
        result = taut.json(*command, "--se", kind)
        weights = table["weight"] if weighted else 1.0
        expected = reference(table["y"], matrix_of(table), kind, weights, table["shop"])
        assert_allclose(field(result, "estimate"), expected.params, rtol=1e-9)
        assert_allclose(field(result, "std_error"), expected.bse, rtol=1e-10)
        assert_allclose(field(result, "p_value"), expected.pvalues, rtol=1e-6, atol=1e-200)
        assert_allclose(field(result, "low"), expected.conf_int()[:, 0], rtol=1e-8)


@pytest.mark.parametrize("seed", range(25))
def test_random_formulas_have_the_errors_of_their_unaliased_columns(taut, seed):
    rng = random.Random(seed)
    rows, tree, intercept = random_table(rng), random_tree(rng, 2), rng.random() < 0.7
    for row in rows:
        row |= {"shop": rng.randrange(15), "weight": rng.choice([0.5, 1, 3])}
    taut.table("d.csv", {name: [row[name] for row in rows] for name in rows[0]})
    formula = f"y ~ {int(intercept)} + x + {spell(tree)}"
    tree = ("+", "x", tree)
    rows = complete_rows(rows, tree)
    matrix = np.column_stack([column for _, column in model_matrix(rows, tree, intercept)])
    y, shop, weights = (np.array([row[name] for row in rows]) for name in ["y", "shop", "weight"])
    for kind in KINDS[1:]:
        result = taut.json("fit", "d.csv", formula, "--se", kind, "--weights", "weight")
        kept = ~np.isnan(field(result, "estimate"))
        errors = field(result, "std_error")
        plain = reference(y, matrix[:, kept], weights=weights)
        if kind == "hc3" and plain.get_influence().hat_matrix_diag.max() > 1 - 1e-10:
            assert np.isnan(errors).all()
            continue
        expected = reference(y, matrix[:, kept], kind, weights, shop)
        hidden = hidden_from(plain, shop if kind.startswith("cluster") else None)
        assert_allclose(errors[kept][~hidden], expected.bse[~hidden], rtol=1e-7)
        assert np.isnan(errors[~kept]).all()


@pytest.mark.parametrize("kind", KINDS[1:])
def test_held_out_rows_have_no_part_in_the_errors(taut, kind):
    table = shops(900)
    table["shop"][700:] += 50
    result = taut.json(
        "evaluate", taut.table("d.csv", table), FORMULA, "--last", "--test", 200, "--se", kind
    )
    train = take(table, slice(700))
    expected = reference(train["y"], matrix_of(train), kind, groups=train["shop"])
    assert_allclose(field(result, "std_error"), expected.bse, rtol=1e-10)
    assert_allclose(field(result, "high"), expected.conf_int()[:, 1], rtol=1e-9)


def test_small_clusters_in_a_factor_of_many_levels(taut, kernel):
    table = shops(6000, shop_count=2000)
    table["town"] = np.random.default_rng(1).integers(80, size=6000)
    result = taut.json(
        "fit", taut.table("d.csv", table), "y ~ x + factor(town)", "--se", "cluster:shop"
    )
    matrix = np.column_stack([np.ones(6000), table["x"], np.eye(80)[table["town"], 1:]])
    expected = reference(table["y"], matrix, "cluster", groups=table["shop"])
    assert_allclose(field(result, "std_error"), expected.bse, rtol=1e-10, err_msg=kernel)


def test_a_factor_of_hundreds_of_levels(taut):
    table = shops(2500, shop_count=270)
    taut.table("d.csv", table)
    levels = np.eye(270)[table["shop"], 1:]
    matrix = np.column_stack([np.ones(2500), table["x"], levels, table["z"]])
    for kind in ["hc1", "cluster:weight"]:
        result = taut.json("fit", "d.csv", "y ~ x + factor(shop) + z", "--se", kind)
        groups = table.get(kind[8:])
        model = reference(table["y"], matrix, kind, groups=groups)
        expected = np.where(hidden_from(model, groups), np.nan, model.bse)
        assert_allclose(field(result, "std_error"), expected, rtol=1e-8)


def exact_errors(matrix, y, kind, groups):
    """The sandwich in 500 digits, from fractions."""
    with mpmath.workdps(500):
        x = mpmath.matrix([[mpmath.mpf(v.numerator) / v.denominator for v in r] for r in matrix])
        target = mpmath.matrix([mpmath.mpf(v.numerator) / v.denominator for v in y])
        n, k = x.rows, x.cols
        pulls = (x.T * x) ** -1 * x.T
        residuals = target - x * (pulls * target)
        totals = {}
        for i in range(n):
            hat = (x[i, :] * pulls[:, i])[0] if kind == "hc3" else 0
            key = groups[i] if kind.startswith("cluster") else i
            totals[key] = totals.get(key, 0) + pulls[:, i] * residuals[i] / (1 - hat)
        g = mpmath.mpf(len(totals))
        factor = 1 if kind == "hc3" else g / (g - 1) * (n - 1) / (n - k)
        return [float((factor * sum(t[j] ** 2 for t in totals.values())) ** 0.5) for j in range(k)]


@pytest.mark.parametrize("kind", KINDS[1:])
@pytest.mark.parametrize(
    ("offset", "degree", "unit"),
    [(10**12, 1, "e0"), (2000, 4, "e0"), (0, 2, "e90"), (0, 2, "e-90")],
)
def test_errors_keep_their_digits_on_hard_data(taut, kind, offset, degree, unit):
    rng = random.Random(3)
    x = [f"{offset + rng.randrange(30)}.{rng.randrange(10)}{unit}" for _ in range(60)]
    y = [f"{rng.gauss(0, 1):.3f}{unit}" for _ in x]
    groups = [i % 9 for i in range(60)]
    taut.table("d.csv", {"x": x, "y": y, "shop": groups})
    result = taut.json("fit", "d.csv", f"y ~ poly(x, {degree})", "--se", kind)
    matrix = [[Fraction(v) ** power for power in range(degree + 1)] for v in x]
    expected = exact_errors(matrix, list(map(Fraction, y)), kind, groups)
    assert_allclose(field(result, "std_error"), expected, rtol=1e-10)


def test_a_quiet_level_is_not_drowned_by_a_noisy_one(taut):
    rng = np.random.default_rng(0)
    noisy = rng.random(200_000) < 0.5
    y = rng.normal(size=len(noisy)) * np.where(noisy, 1e3, 1e-3)
    taut.table("d.csv", {"y": y, "noisy": noisy.astype(int)})
    quiet = y[~noisy]
    expected = quiet.std() / np.sqrt(len(quiet)) * np.sqrt(len(y) / (len(y) - 2))
    result = taut.json("fit", "d.csv", "y ~ noisy", "--se", "hc1")
    assert field(result, "std_error")[0] == pytest.approx(expected, rel=1e-8)


def test_hc3_is_withheld_when_a_row_has_leverage_one(taut):
    taut.write("d.csv", "y,kind\n1,a\n2,a\n4,b\n9,c\n3,b\n5,a\n")
    result = taut.json("fit", "d.csv", "y ~ kind", "--se", "hc3")
    assert np.isnan(field(result, "std_error")).all()
    assert "line 5" in note(result, "no_std_errors")


def test_one_cluster_gives_no_errors(taut):
    taut.table("d.csv", shops(40, shop_count=1))
    result = taut.json("fit", "d.csv", "y ~ x", "--se", "cluster:shop")
    assert np.isnan(field(result, "std_error")).all()
    assert "the same shop" in note(result, "no_std_errors")


def test_levels_cannot_be_judged_by_clusters_that_are_those_levels(taut):
    table = shops(200, shop_count=4)
    taut.table("d.csv", table)
    result = taut.json("fit", "d.csv", "y ~ factor(shop)", "--se", "cluster:shop")
    assert np.isnan(field(result, "std_error")).all()
    assert note(result, "no_std_errors")

    result = taut.json("fit", "d.csv", "y ~ x + factor(shop)", "--se", "cluster:shop")
    matrix = np.column_stack([np.ones(200), table["x"], np.eye(4)[table["shop"], 1:]])
    expected = reference(table["y"], matrix, "cluster", groups=table["shop"])
    slope = expected.bse[1] * np.sqrt((200 - 5) / (200 - 2))
    assert_allclose(field(result, "std_error"), [np.nan, slope, np.nan, np.nan, np.nan], rtol=1e-8)


@pytest.mark.parametrize("kind", KINDS)
def test_a_perfect_fit_has_errors_of_zero(taut, kind):
    taut.write("d.csv", "x,y,shop\n1,0.3,a\n2,0.5,b\n4,0.9,a\n5,1.1,b\n7,1.5,c\n")
    assert list(field(taut.json("fit", "d.csv", "y ~ x", "--se", kind), "std_error")) == [0, 0]


def test_results_have_the_same_bits_on_any_number_of_threads(taut):
    table = shops(150_000, shop_count=20_000)
    table["town"] = np.random.default_rng(1).integers(60, size=150_000)
    command = ["fit", taut.table("d.csv", table), "y ~ x * kind + factor(town)", "--json"]
    for options in [["--se", "hc3"], ["--se", "cluster:shop", "--diagnostics"]]:
        assert len({taut.output(*command, *options, "--threads", n) for n in [1, 2, 5]}) == 1


@pytest.mark.parametrize("kind", KINDS)
def test_rows_without_weight_count_for_nothing(taut, kind):
    table = shops(120)
    table["weight"][::5] = 0
    table["shop"][::5] = 99
    table["kind"][::10] = "z"
    cells = table["weight"].tolist()
    cells[1] = cells[2] = None
    options = [FORMULA, "--weights", "weight", "--se", kind]
    result = taut.json("fit", taut.table("d.csv", table | {"weight": cells}), *options)
    kept = take(table, np.array([bool(cell) for cell in cells]))
    expected = taut.json("fit", taut.table("kept.csv", kept), *options)
    assert (result["rows"]["used"], result["rows"]["dropped"]) == (94, 2)
    assert result["df_residual"] == expected["df_residual"] == 87
    for name in ["estimate", "std_error", "p_value"]:
        assert_allclose(field(result, name), field(expected, name), rtol=1e-12)


@pytest.mark.parametrize("loss", [[], ["--loss", "absolute"], ["--quantile", 0.8]])
def test_whole_weights_fit_like_repeated_rows(taut, loss):
    table = shops(101)
    table["weight"] = np.ceil(table["weight"]).astype(int)
    repeated = take(table, np.repeat(np.arange(101), table["weight"]))
    weighted = taut.json("fit", taut.table("d.csv", table), "y ~ x", "--weights", "weight", *loss)
    expected = taut.json("fit", taut.table("r.csv", repeated), "y ~ x", *loss)
    assert_allclose(field(weighted, "estimate"), field(expected, "estimate"), rtol=1e-11)
    assert weighted["train"]["mse"] == pytest.approx(expected["train"]["mse"], rel=1e-11)
    assert weighted["train"]["r2"] == pytest.approx(expected["train"]["r2"], rel=1e-11)


@pytest.mark.parametrize("unit", [1e-60, 1e60])
@pytest.mark.parametrize("kind", KINDS)
def test_the_unit_of_the_weights_does_not_matter(taut, kind, unit):
    table = shops(80)
    table["scaled"] = table["weight"] * unit
    command = ["fit", taut.table("d.csv", table), FORMULA, "--se", kind, "--weights"]
    plain, scaled = (taut.json(*command, name) for name in ["weight", "scaled"])
    assert_allclose(field(scaled, "std_error"), field(plain, "std_error"), rtol=1e-11)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize(
    ("weights", "words"),
    [
        ("1 2 -3 1", ["d.csv:4:", "negative"]),
        ("1 inf 1 1", ["d.csv:3:", "infinite"]),
        ("0 0 0 0", ["weight"]),
        ("a b c d", ['"w"']),
    ],
)
def test_impossible_weights_are_refused(taut, loss, weights, words):
    taut.table("d.csv", {"y": [1, 3, 2, 5], "x": [1, 2, 3, 4], "w": weights.split()})
    message = taut.error("fit", "d.csv", "y ~ x", "--weights", "w", "--loss", loss)
    assert all(word in message for word in words), message


@pytest.mark.parametrize("rows", [200, 60_000])
def test_a_weighted_model_predicts_and_scores_like_statsmodels(taut, rows):
    train, new = shops(rows), shops(700, seed=1)
    taut.output("fit", taut.table("d.csv", train), FORMULA, "--weights", "weight", "--save", "m")
    taut.table("new.csv", new)
    fitted = sm.WLS(train["y"], matrix_of(train), train["weight"]).fit()
    expected = fitted.get_prediction(matrix_of(new), weights=new["weight"])
    found = predictions(taut.output("predict", "m", "new.csv", "--interval"))
    assert_allclose(found[:, 0], expected.predicted_mean, rtol=1e-9)
    assert_allclose(found[:, 1:], expected.conf_int(obs=True), rtol=1e-9, atol=1e-10)

    misses = new["y"] - expected.predicted_mean
    score = taut.json("score", "m", "new.csv")["test"]
    assert score["mse"] == pytest.approx(np.average(misses**2, weights=new["weight"]), rel=1e-10)
    assert score["mae"] == pytest.approx(np.average(abs(misses), weights=new["weight"]), rel=1e-10)

    del new["weight"]
    taut.table("bare.csv", new)
    assert_allclose(predictions(taut.output("predict", "m", "bare.csv"))[:, 0], found[:, 0])
    assert "weight" in taut.error("predict", "m", "bare.csv", "--interval")


def test_confidence_intervals_cover_as_often_as_they_claim(taut):
    """Each kind covers on the data that it is for, and classical intervals fail on that data."""
    rng = np.random.default_rng(0)
    rows = 240
    shop = np.arange(rows) % 40
    x = rng.normal(size=40)[shop] + 0.3 * rng.normal(size=rows)
    spread = 0.3 + abs(x)
    noises = {
        "even": lambda: rng.normal(size=rows),
        "uneven": lambda: spread * rng.normal(size=rows),
        "clustered": lambda: rng.normal(size=40)[shop] + rng.normal(size=rows),
    }

    def coverage(noise, *options, trials=300):
        covered = 0
        for _ in range(trials):
            table = {"x": x, "y": 2 * x + noises[noise](), "shop": shop, "w": spread**-2}
            slope = taut.json("fit", taut.table("d.csv", table), "y ~ x", *options)["coefficients"]
            covered += slope[1]["low"] < 2 < slope[1]["high"]
        return covered / trials

    # Three standard deviations of a share of 300 trials.
    nominal = pytest.approx(0.95, abs=0.038)
    assert coverage("even") == nominal
    assert coverage("uneven", "--weights", "w") == nominal
    assert coverage("uneven", "--se", "hc1") == nominal
    assert coverage("uneven", "--se", "hc3") == nominal
    assert coverage("clustered", "--se", "cluster:shop") == nominal
    assert coverage("uneven", trials=100) < 0.88
    assert coverage("clustered", trials=100) < 0.88


@pytest.mark.parametrize("weighted", [False, True])
def test_prediction_intervals_cover_as_often_as_they_claim(taut, weighted):
    """With so few training rows, leaving out the leverage or the t tails would show."""
    rng = np.random.default_rng(0)

    def sample(rows):
        x, z = rng.normal(size=(2, rows))
        w = rng.uniform(0.2, 5, rows) if weighted else np.ones(rows)
        return {"x": x, "z": z, "w": w, "y": x - z + rng.normal(size=rows) / np.sqrt(w)}

    shares = []
    for _ in range(200):
        taut.table("d.csv", sample(10))
        taut.output("fit", "d.csv", "y ~ x + z", "--save", "m", *["--weights", "w"] * weighted)
        new = sample(50)
        found = predictions(taut.output("predict", "m", taut.table("new.csv", new), "--interval"))
        shares.append(np.mean((found[:, 1] < new["y"]) & (new["y"] < found[:, 2])))
    assert np.mean(shares) == pytest.approx(0.95, abs=0.015)


def test_clusters_are_told_apart_as_levels_are(taut):
    table = shops(200)
    expected = reference(table["y"][2:], matrix_of(table)[2:], "cluster", groups=table["shop"][2:])
    spellings = [
        lambda shop, odd: f"{shop}.0" if odd else f"0{shop}",
        lambda shop, _: str(2**62 + shop),
        lambda shop, odd: f" cafe\u0301 {shop}" if odd else f"caf\u00e9 {shop}",
        lambda shop, _: f"2025-03-{shop + 10}",
    ]
    for spelling in spellings:
        labels = [spelling(shop, row % 2) for row, shop in enumerate(table["shop"].tolist())]
        taut.table("d.csv", table | {"shop": [None, None, *labels[2:]]})
        result = taut.json("fit", "d.csv", FORMULA, "--se", "cluster:shop")
        assert result["rows"]["dropped"] == 2
        assert_allclose(field(result, "std_error"), expected.bse, rtol=1e-10)
