"""fit --diagnostics, against statsmodels and SciPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose
from scipy import stats
from statsmodels.stats.diagnostic import het_breuschpagan
from statsmodels.stats.outliers_influence import variance_inflation_factor
from statsmodels.stats.stattools import durbin_watson

from test_inference import FORMULA, field, matrix_of, reference, shops

SHAPE = ["durbin_watson", "skew", "excess_kurtosis"]


def shape_of(residuals):
    return [durbin_watson(residuals), stats.skew(residuals), stats.kurtosis(residuals)]


def inflation(checks):
    return np.array(checks["vif"], dtype=float)


@pytest.mark.parametrize("rows", [90, 80_000])
@pytest.mark.parametrize("weighted", [False, True])
def test_least_squares_checks_agree_with_statsmodels(taut, rows, weighted):
    table = shops(rows)
    table["y"] += np.linspace(0, 2, rows) ** 3
    options = ["--diagnostics", *["--weights", "weight"] * weighted]
    checks = taut.json("fit", taut.table("d.csv", table), FORMULA, *options)["diagnostics"]
    weights = table["weight"] if weighted else np.ones(rows)
    fitted = reference(table["y"], matrix_of(table), weights=weights)

    assert_allclose([checks[name] for name in SHAPE], shape_of(fitted.resid), rtol=1e-9)
    statistic, p_value, *_ = het_breuschpagan(fitted.resid, sm.add_constant(fitted.model.exog))
    assert checks["breusch_pagan"] == pytest.approx(statistic, rel=1e-8)
    assert checks["breusch_pagan_p_value"] == pytest.approx(p_value, rel=1e-6)

    influence = fitted.get_influence()
    worst = np.argsort(-influence.cooks_distance[0])[:5]
    listed = checks["influential"]
    assert [row["line"] for row in listed] == list(worst + 2)
    for name, expected in [
        ("cooks_distance", influence.cooks_distance[0]),
        ("leverage", influence.hat_matrix_diag),
        ("residual", fitted.resid / np.sqrt(weights)),
    ]:
        assert_allclose([row[name] for row in listed], expected[worst], rtol=1e-9)


def test_inflation_is_absent_for_the_intercept_and_aliased_columns(taut):
    table = shops(100)
    formula = f"{FORMULA} + I(2 * x)"
    checks = taut.json("fit", taut.table("d.csv", table), formula, "--diagnostics")["diagnostics"]
    expected = [variance_inflation_factor(matrix_of(table), j) for j in range(1, 7)]
    assert_allclose(inflation(checks), [np.nan, *expected[:4], np.nan, *expected[4:]], rtol=1e-9)


@pytest.mark.parametrize("terms", ["x + z", "kind"])
def test_the_spread_is_regressed_on_a_constant_that_the_model_lacks(taut, terms):
    table = shops(300)
    taut.table("d.csv", table)
    checks = taut.json("fit", "d.csv", f"y ~ 0 + {terms}", "--diagnostics")["diagnostics"]
    matrix = matrix_of(table)
    own = matrix[:, [0, 3, 4] if terms == "kind" else [1, 2]]
    expected = het_breuschpagan(reference(table["y"], own).resid, sm.add_constant(own))
    assert_allclose([checks["breusch_pagan"], checks["breusch_pagan_p_value"]], expected[:2])


def test_checks_do_not_depend_on_offsets_or_units(taut):
    table = shops(200)
    x, y = (np.rint(table[name] * 1000).astype(int) for name in "xy")
    taut.table("plain.csv", {"x": x, "y": y})
    taut.table("far.csv", {"x": x + 1_700_000_000 * 10**9, "y": [f"{v}e180" for v in y]})
    plain, far = (
        taut.json("fit", name, "y ~ x", "--diagnostics")["diagnostics"]
        for name in ["plain.csv", "far.csv"]
    )
    for name in [*SHAPE, "breusch_pagan"]:
        assert far[name] == pytest.approx(plain[name], rel=1e-11)
    first = plain["influential"][0]
    assert far["influential"][0] == pytest.approx(first | {"residual": first["residual"] * 1e180})


def test_lines_are_those_of_the_file(taut):
    taut.write("d.csv", 'x,y,remark\n1,1,"two\nlines"\n2,,\n3,3.1,\n4,3.9,\n5,5,\n9,30,odd\n')
    checks = taut.json("fit", "d.csv", "y ~ x", "--diagnostics")["diagnostics"]
    lines = [row["line"] for row in checks["influential"]]
    assert lines[0] == 8
    assert sorted(lines) == [2, 5, 6, 7, 8]


def test_the_only_row_of_a_level_has_no_distance(taut):
    taut.write("d.csv", "y,kind\n1,a\n2,a\n4,b\n9,c\n3,b\n5,a\n")
    checks = taut.json("fit", "d.csv", "y ~ kind", "--diagnostics")["diagnostics"]
    assert sorted(row["line"] for row in checks["influential"]) == [2, 3, 4, 6, 7]


@pytest.mark.parametrize("options", [["--quantile", 0.8], ["--coef", "1e6,2"]])
def test_other_fits_get_the_checks_that_apply(taut, options):
    table = shops(3000)
    result = taut.json("fit", taut.table("d.csv", table), "y ~ x", "--diagnostics", *options)
    checks = result["diagnostics"]
    residuals = table["y"] - matrix_of(table)[:, :2] @ field(result, "estimate")
    assert_allclose([checks[name] for name in SHAPE], shape_of(residuals), rtol=1e-7)
    assert checks.get("breusch_pagan") is None
    assert not checks.get("influential")


def test_a_perfect_fit_has_no_residuals_to_check(taut):
    taut.write("d.csv", "x,y\n1,0.3\n2,0.5\n4,0.9\n5,1.1\n")
    for options in [[], ["--coef", "0.1,0.2"], ["--loss", "absolute"]]:
        checks = taut.json("fit", "d.csv", "y ~ x", "--diagnostics", *options)["diagnostics"]
        assert [checks.get(name) for name in [*SHAPE, "breusch_pagan"]] == [None] * 4


def test_even_spread_is_called_uneven_one_time_in_twenty(taut):
    """Also when the weights are what evens it out."""
    rng = np.random.default_rng(0)
    alarms = 0
    for _ in range(400):
        x = rng.uniform(1, 5, 150)
        taut.table("d.csv", {"x": x, "y": x + x * rng.normal(size=150), "w": x**-2})
        result = taut.json("fit", "d.csv", "y ~ x", "--weights", "w", "--diagnostics")
        alarms += result["diagnostics"]["breusch_pagan_p_value"] < 0.05
    assert alarms / 400 == pytest.approx(0.05, abs=0.033)
