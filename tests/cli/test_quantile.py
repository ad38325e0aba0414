"""Quantile fits whose answers are known: awkward data, certificates, baselines, standard errors."""

import numpy as np
import pytest
from scipy.stats import norm

LAD = ("--loss", "absolute")
QUICK = (*LAD, "--se", "none")


def codes(result):
    return [note["code"] for note in result["notes"]]


def values(result, field="estimate"):
    return [row[field] for row in result["coefficients"]]


def test_an_outlier_has_no_pull(taut):
    data = taut.write("d.csv", "x,y\n1,2\n2,4\n3,6\n4,8\n5,100\n")
    result = taut.json("fit", data, "y ~ x", *LAD)
    assert values(result) == [0, 2]
    assert result["certificate"] == {
        "optimal": True,
        "unique": True,
        "objective": 90,
        "above": 1,
        "on": 4,
        "below": 0,
    }


def test_many_optima_are_noted(taut):
    result = taut.json("fit", taut.write("d.csv", "x,y\n0,0\n0,1\n1,0\n1,1\n"), "y ~ x", *LAD)
    assert result["certificate"]["objective"] == 2
    assert not result["certificate"]["unique"]
    assert "not_unique" in codes(result)


@pytest.mark.parametrize("extra, unique", [("", False), ("2\n", True)])
def test_one_row_decides_uniqueness_among_many_ties(taut, extra, unique):
    data = taut.write("d.csv", "y\n" + "1\n2\n" * 50_000 + extra)
    assert taut.json("fit", data, "y ~ 1", *QUICK)["certificate"]["unique"] == unique


def test_an_indicator_that_others_determine_is_aliased(taut):
    data = taut.write("d.csv", "m,f,y\n1,0,1\n1,0,2\n1,0,9\n0,1,4\n0,1,5\n0,1,7\n")
    assert values(taut.json("fit", data, "y ~ m + f", *LAD)) == [5, -3, None]


@pytest.mark.parametrize("rare, expected", [("z", [2, 58]), ("A", [60, -58])])
def test_a_rare_level_is_found_among_many_rows(taut, rare, expected):
    common = "a,1\na,2\na,3\n" * 100_000
    data = taut.write("d.csv", f"g,y\n{common}{rare},50\n{rare},70\n{rare},60\n{common}")
    assert values(taut.json("fit", data, "y ~ g", *QUICK)) == expected


@pytest.mark.parametrize("quantile", [0.5, 0.99])
def test_thousands_of_levels_each_get_their_own_quantile(taut, quantile):
    random = np.random.default_rng(3)
    g = random.permutation(np.repeat(np.arange(2000), 1 + np.arange(2000) % 100 * 2))
    y = (np.sin(g) + random.lognormal(size=len(g)) * (1 + g % 3)).round(6)
    data = taut.table("d.csv", {"g": g, "y": y})
    result = taut.json("fit", data, "y ~ factor(g)", "--quantile", quantile, "--se", "none")
    groups = np.split(y[np.argsort(g)], np.cumsum(np.bincount(g))[:-1])
    expected = [np.quantile(group, quantile, method="inverted_cdf") for group in groups]
    first, *effects = values(result)
    assert first + np.array([0, *effects]) == pytest.approx(expected, abs=1e-12)


def test_nid_errors_are_the_same_for_factors_as_for_their_indicators(taut):
    random = np.random.default_rng(4)
    g, h, x = random.integers(0, 12, 6000), random.integers(0, 3, 6000), random.random(6000) + 50
    columns = {"x": x, "y": x + g + (1 + h) * random.standard_normal(6000)}
    indicators = {f"g{k}": 1 * (g == k) for k in range(1, 12)}
    indicators |= {f"h{k}": 1 * (h == k) for k in range(1, 3)}
    coded = taut.table("c.csv", columns | {"g": g, "h": h})
    spelt = taut.table("s.csv", columns | indicators)
    one = taut.json("fit", coded, "y ~ x + factor(g) + factor(h)", "--quantile", 0.3141)
    other = taut.json("fit", spelt, "y ~ .", "--quantile", 0.3141)
    assert values(one, "std_error") == pytest.approx(values(other, "std_error"), rel=1e-9)


def test_three_rows_that_alone_tell_two_columns_apart_are_found(taut):
    common = "".join(f"{x},{x},{2 * x + e}\n" for x in range(5) for e in (-1, 0, 1)) * 20_000
    data = taut.write("d.csv", f"a,b,y\n{common}1,2,12\n1,2,9\n1,2,40\n")
    assert values(taut.json("fit", data, "y ~ a + b", *QUICK)) == pytest.approx([0, -8, 10])


def test_a_mostly_zero_target_gives_a_fit_but_no_standard_errors(taut):
    data = taut.write("d.csv", "x,y\n" + "1,0\n2,0\n3,7\n4,0\n5,0\n2,4\n3,0\n" * 100_000)
    result = taut.json("fit", data, "y ~ x", *LAD)
    assert values(result) == [0, 0]
    assert values(result, "std_error") == [None, None]
    assert codes(result) == ["no_std_errors"]
    assert (result["certificate"]["objective"], result["certificate"]["on"]) == (1.1e6, 500_000)


def noisy_line(rows, seed=0):
    random = np.random.default_rng(seed)
    x = random.integers(0, 1000, rows)
    return x, 3 * x + (50 * random.standard_t(3, rows)).round().astype(int)


@pytest.mark.parametrize("rows", [101, 20_001])
@pytest.mark.parametrize(
    "change",
    [
        lambda x, y: (x + 10**18, y),
        lambda x, y: (x, y + 10**18),
        lambda x, y: (x, y + 10**14 * x),
        lambda x, y: (x * 1e200, y),
        lambda x, y: (x * 1e-200, y),
    ],
    ids=["offset x", "offset y", "nearly perfect", "huge x", "tiny x"],
)
def test_a_change_of_origin_or_units_keeps_the_objective(taut, rows, change):
    def objective(x, y):
        result = taut.json("fit", taut.table("d.csv", {"x": x, "y": y}), "y ~ x", *QUICK)
        return result["certificate"]["objective"]

    x, y = noisy_line(rows)
    assert objective(*change(x, y)) == pytest.approx(objective(x, y), rel=1e-12)


@pytest.mark.parametrize("rows", [101, 20_001])
@pytest.mark.parametrize("wild", [1e9, 1e18, 1e30])
def test_the_size_of_an_outlier_costs_no_digits(taut, rows, wild):
    def estimates(outlier):
        x, y = noisy_line(rows)
        y = y + np.sin(np.arange(rows))
        y[7] = outlier
        return values(taut.json("fit", taut.table("d.csv", {"x": x, "y": y}), "y ~ x", *QUICK))

    assert estimates(wild) == pytest.approx(estimates(1e5), rel=1e-12)


@pytest.mark.parametrize("rows", [200, 10_000])
def test_nearly_dependent_powers_fit_as_well_as_centred_ones(taut, rows):
    x, y = noisy_line(rows)
    data = taut.table("d.csv", {"x": x + 100_000, "near": x - 500, "y": y})
    raw, centred = (taut.json("fit", data, f"y ~ poly({x}, 4)", *LAD) for x in ("x", "near"))
    assert raw["certificate"] == pytest.approx(centred["certificate"], rel=1e-12)
    for field in "estimate", "std_error":
        assert values(raw, field)[-1] == pytest.approx(values(centred, field)[-1], rel=1e-8)


def test_a_perfect_fit_passes_through_every_row(taut):
    data = taut.write("d.csv", "x,y\n" + "".join(f"0.{x},{x}.1\n" for x in range(1, 10)))
    result = taut.json("fit", data, "y ~ x", *LAD)
    assert values(result) == [0.1, 10]
    assert (result["certificate"]["on"], codes(result)) == (9, ["no_std_errors"])


def test_a_whole_weight_is_the_same_as_repeating_the_row(taut):
    x, y = noisy_line(5000)
    weights = np.arange(5000) % 4
    weighted = taut.table("w.csv", {"x": x, "y": y, "w": weights})
    repeated = taut.table("r.csv", {"x": x.repeat(weights), "y": y.repeat(weights)})
    one = taut.json("fit", weighted, "y ~ 0 + x", "--quantile", 0.3, "--weights", "w")
    other = taut.json("fit", repeated, "y ~ 0 + x", "--quantile", 0.3)
    assert values(one) == pytest.approx(values(other), rel=1e-13)
    for metric in "mse", "mae", "check", "r2":
        assert one["train"][metric] == pytest.approx(other["train"][metric], rel=1e-11)


@pytest.mark.parametrize("rows", [50, 30_000])
def test_training_errors_are_those_of_the_residuals(taut, rows):
    x, y = noisy_line(rows)
    data = taut.table("d.csv", {"x": x + 9000, "y": y})
    result = taut.json("fit", data, "y ~ x", "--quantile", 0.8, "--se", "none")
    residuals = y - np.polyval(values(result)[::-1], x + 9000)
    assert result["train"] == pytest.approx(
        {
            "rows": rows,
            "mse": np.mean(residuals**2),
            "rmse": np.mean(residuals**2) ** 0.5,
            "mae": np.mean(np.abs(residuals)),
            "check": np.mean(residuals * (0.8 - (residuals < 0))),
            "r2": 1 - np.mean(residuals**2) / y.var(),
        },
        rel=1e-10,
    )


def test_the_baseline_is_the_training_median(taut):
    data = taut.write("d.csv", "x,y\n1,1\n2,2\n9,9\n4,5\n6,4\n")
    result = taut.json("evaluate", data, "y ~ x", *LAD, "--last", "--test", 2)
    assert (result["baseline"]["prediction"], result["baseline"]["mae"]) == (2, 2.5)
    assert (result["test"]["mae"], result["test"]["skill"]) == pytest.approx((1.5, 0.4))


@pytest.mark.parametrize("quantile", [0.0001, 0.0713, 0.5, 0.9999])
@pytest.mark.parametrize("kind", ["continuous", "tied", "sorted", "one heavy row"])
def test_a_large_fit_is_on_the_training_rows_and_has_their_quantile(taut, kind, quantile):
    x, y = noisy_line(30_001)
    y = {"tied": y // 700, "sorted": np.sort(y)}.get(kind, y + np.sin(np.arange(len(y))))
    w = np.where((np.arange(len(y)) == 12_345) & (kind == "one heavy row"), 20_000, 1)
    options = ("y ~ x", "--quantile", quantile, "--weights", "w", "--se", "none")
    train = {"x": x[:20_001], "y": y[:20_001], "w": w[:20_001]}
    whole = taut.table("d.csv", {"x": x, "y": y, "w": w})
    result = taut.json("evaluate", whole, *options, "--last", "--test", 10_000)
    expected = np.quantile(train["y"].repeat(train["w"]), quantile, method="inverted_cdf")
    assert result["baseline"]["prediction"] == expected
    alone = taut.json("fit", taut.table("train.csv", train), *options)
    assert result["train"]["check"] == pytest.approx(alone["train"]["check"], rel=1e-10)


def test_nid_errors_are_those_of_quantreg(taut):
    """summary(rq(tip ~ total_bill + day, 0.75, tips, weights = size), se = "nid"), version 6.1."""
    options = ("--quantile", 0.75, "--weights", "size")
    result = taut.json("fit", taut.examples / "tips.csv", "tip ~ total_bill + day", *options)
    assert values(result) == pytest.approx(
        [-0.271532033426, 0.183844011142, 0.696852367688, -0.00103064066852, -0.063426183844]
    )
    assert values(result, "std_error") == pytest.approx(
        [0.19167613869, 0.01068234199, 0.128485407207, 0.142298036106, 0.128180397547], rel=1e-6
    )


@pytest.mark.parametrize("kind", ["nid", "bootstrap"])
def test_errors_approach_their_theoretical_size(taut, kind):
    rows, quantile = 20_000, 0.3
    x, noise = np.random.default_rng(1).standard_normal((2, rows))
    data = taut.table("d.csv", {"x": x, "y": x + noise})
    result = taut.json("fit", data, "y ~ x", "--quantile", quantile, "--se", kind)
    expected = np.sqrt(quantile * (1 - quantile) / rows) / norm.pdf(norm.ppf(quantile))
    assert values(result, "std_error") == pytest.approx([expected] * 2, rel=0.25)


def test_the_bootstrap_follows_its_seed(taut):
    def errors(*options):
        fit = ("fit", taut.examples / "tips.csv", "tip ~ total_bill", *LAD, "--se", "bootstrap")
        return values(taut.json(*fit, *options), "std_error")

    assert errors("--seed", 1) == errors("--seed", 1, "--threads", 1) != errors("--seed", 2)


def test_a_saved_model_predicts_and_scores_as_it_was_fitted(taut):
    tips = taut.examples / "tips.csv"
    fitted = taut.json("fit", tips, "tip ~ total_bill", "--quantile", 0.9, "--save", "m.json")
    predictions = np.array(taut.output("predict", "m.json", tips).split()[1:], dtype=float)
    bills = np.loadtxt(tips, delimiter=",", skiprows=1, usecols=0)
    assert predictions == pytest.approx(np.polyval(values(fitted)[::-1], bills))
    scored = taut.json("score", "m.json", tips)
    assert scored["test"]["check"] == pytest.approx(fitted["train"]["check"])


@pytest.mark.resources
def test_millions_of_tied_rows_are_not_held_in_memory(taut):
    random = np.random.default_rng(2)
    x = random.integers(0, 4, (10_000, 10))
    y = x.sum(axis=1) + random.integers(-1, 2, 10_000)
    lines = "".join(",".join(map(str, row)) + "\n" for row in np.column_stack([x, y]))
    data = taut.write("d.csv", "a,b,c,d,e,f,g,h,i,j,y\n" + lines * 400)
    assert taut.peak_mebibytes("fit", data, "y ~ .", *LAD, "--threads", 2) < 160


def test_of_equal_optima_the_lowest_is_taken(taut):
    random = np.random.default_rng(5)
    g = random.permutation(np.repeat(np.arange(40), 750))
    y = (g + random.standard_normal(len(g))).round(6)
    first, *effects = values(
        taut.json("fit", taut.table("d.csv", {"g": g, "y": y}), "y ~ factor(g)", *QUICK)
    )
    lower = [np.sort(y[g == level])[374] for level in range(40)]
    assert first + np.array([0, *effects]) == pytest.approx(lower, abs=1e-12)


@pytest.mark.parametrize("formula", ["y ~ g", "y ~ g + h", "y ~ x + g"])
@pytest.mark.parametrize("rows", [1200, 30_000])
def test_neither_held_out_rows_nor_the_order_chooses_among_equal_optima(taut, formula, rows):
    def fitted(order, kept):
        random = np.random.default_rng(6)
        row = np.arange(rows)
        columns = {"g": row % 40, "h": row // 40 % 2, "x": row // 80 % 2}
        columns["y"] = random.standard_normal(rows).round(5)
        if not kept:
            other = {"g": (row * 7) % 45, "h": row % 2, "x": 1e6 * row, "y": 1e3 + row / 7}
            columns = {k: np.where(row < 0.8 * rows, v, other[k]) for k, v in columns.items()}
        columns |= {k: np.char.add(k, columns[k].astype(str)) for k in "gh"}
        data = taut.table("d.csv", {k: v[order] for k, v in columns.items()})
        result = taut.json("evaluate", data, formula, *LAD, "--last", "--test", rows // 5)
        assert "not_unique" in codes(result)
        return values(result)

    in_order = np.arange(rows)
    backwards = np.r_[in_order[: rows * 4 // 5][::-1], in_order[rows * 4 // 5 :]]
    expected = fitted(in_order, kept=True)
    assert fitted(in_order, kept=False) == expected
    assert fitted(backwards, kept=True) == pytest.approx(expected, abs=1e-13)


def test_a_tie_in_a_fold_alone_is_noted(taut):
    data = taut.table("d.csv", {"y": np.arange(9) ** 2})
    assert "not_unique" not in codes(taut.json("fit", data, "y ~ 1", *QUICK))
    assert "not_unique" in codes(taut.json("evaluate", data, "y ~ 1", *QUICK, "--folds", 3))


@pytest.mark.parametrize(
    "levels, terms", [(400, "poly({}, 3) + factor(g)"), (20, "poly({}, 3) * factor(g)")]
)
def test_powers_of_years_beside_a_factor_fit_as_well_as_centred_ones(taut, levels, terms):
    random = np.random.default_rng(7)
    g, year = np.arange(8000) % levels, random.integers(2000, 2025, 8000)
    y = np.sin(g) + (year - 2012) ** 2 / 100 + random.standard_normal(8000)
    data = taut.table("d.csv", {"g": g, "year": year, "near": year - 2012, "y": y})
    raw, centred = (
        taut.json("fit", data, "y ~ " + terms.format(x), *LAD) for x in ("year", "near")
    )
    assert raw["certificate"] == pytest.approx(centred["certificate"], rel=1e-12)
    for field in "estimate", "std_error":
        assert values(raw, field)[-1] == pytest.approx(values(centred, field)[-1], rel=1e-7)


@pytest.mark.parametrize("weight", [1e-7, 1e-15])
def test_a_light_reference_level_gets_its_own_median(taut, weight):
    g = np.arange(21_000) % 1000
    y = np.random.default_rng(8).standard_normal(len(g)).round(6)
    data = taut.table("d.csv", {"g": g, "y": y, "w": np.where(g == 0, weight, 1)})
    first, *effects = values(taut.json("fit", data, "y ~ factor(g)", *QUICK, "--weights", "w"))
    medians = np.median(y.reshape(21, 1000), axis=0)
    assert first + np.array([0, *effects]) == pytest.approx(medians, abs=1e-12)


def test_rows_that_hold_the_plane_do_so_however_heavy(taut):
    def estimates(weight):
        random = np.random.default_rng(9)
        columns = dict(zip("abcdey", random.standard_normal((6, 30_000)).round(5), strict=True))
        w = np.where(np.arange(30_000) % 10_000 == 7, weight, 1)
        data = taut.table("d.csv", columns | {"w": w})
        return values(taut.json("fit", data, "y ~ . - w", *QUICK, "--weights", "w"))

    assert estimates(1e12) == pytest.approx(estimates(1e6), rel=1e-11)
    assert estimates(1e18) == pytest.approx(estimates(1e6), rel=1e-11)
