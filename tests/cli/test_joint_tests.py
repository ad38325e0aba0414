"""--covariance, --anova, --hypothesis, two-way clusters and hac."""

import json

import numpy as np
import pytest
import scipy.stats
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose

from sandwiches import Oracle, panel, predicted, write

KINDS = ["classical", "hc1", "hc3", "cluster:firm", "cluster:firm,day", "hac", "hac:0", "hac:9"]


def scaled_alike(actual, expected):
    sizes = np.sqrt(np.outer(np.diag(expected), np.diag(expected)))
    assert_allclose(np.array(actual, dtype=float) / sizes, expected / sizes, atol=1e-7)


def messages(result, code):
    return " ".join(note["message"] for note in result["notes"] if note["code"] == code)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("rows", "towns", "formula", "weighted"),
    [
        (900, 4, "y ~ x + town + z", False),
        (900, 4, "y ~ 0 + town + x + z", True),
        (2500, 30, "y ~ x + town + z + kind", True),
        (30_000, 3, "y ~ x + z * town", False),
        (30_000, 26, "y ~ x + z + town", False),
    ],
)
def test_the_covariance_and_hypotheses(taut, kind, rows, towns, formula, weighted):
    table = panel(rows, towns)
    options = ["--se", kind, *["--weights", "weight"] * weighted, "--covariance"]
    options += ["--hypothesis", "2*town[t001] - x/4 = town[t002] + 1"]
    options += ["--hypothesis", "x = 1, town[t001] = town[t002] = z"]
    result = taut.json("fit", write(taut, table), formula, *options)
    oracle = Oracle(table, result, kind, weighted)
    scaled_alike(result["covariance"], oracle.covariance)
    errors = [row["std_error"] for row in result["coefficients"]]
    assert_allclose(errors, np.sqrt(np.diag(oracle.covariance)), rtol=1e-7)

    single, joint = result["hypotheses"]
    row = oracle.row({"town[t001]": 2, "x": -0.25, "town[t002]": -1})
    assert single["estimate"] == pytest.approx(row @ oracle.estimates - 1)
    assert single["std_error"] == pytest.approx(np.sqrt(row @ oracle.covariance @ row))
    restrictions = [{"x": 1}, {"town[t001]": 1, "town[t002]": -1}, {"town[t001]": 1, "z": -1}]
    f = oracle.f(np.array([oracle.row(each) for each in restrictions]), [1, 0, 0])
    assert (joint["df"], joint["df_denominator"], joint["estimate"]) == (3, oracle.degrees, None)
    assert joint["f"] == pytest.approx(f, rel=1e-6)
    assert joint["p_value"] == pytest.approx(scipy.stats.f.sf(f, 3, oracle.degrees), rel=1e-4)


def term_of(name):
    return frozenset(piece.partition("[")[0] for piece in name.split(":"))


@pytest.mark.parametrize("kind", ["classical", "hc3", "cluster:firm", "hac"])
@pytest.mark.parametrize(
    ("towns", "formula"), [(3, "y ~ z * town * kind + x"), (26, "y ~ z * town + kind + x")]
)
def test_anova_is_of_type_two(taut, kind, towns, formula):
    """As car::Anova: what is orthogonal to the relatives, with the covariance as inner product."""
    table = panel(3000, towns)
    result = taut.json("fit", write(taut, table), formula, "--anova", "--se", kind)
    oracle = Oracle(table, result, kind)
    identity, covariance = np.eye(len(oracle.names)), oracle.covariance
    assert {term_of(test["term"]) for test in result["anova"]} == set(
        map(term_of, oracle.names[1:])
    )
    for test in result["anova"]:
        term = term_of(test["term"])
        own = identity[[term_of(name) == term for name in oracle.names]]
        above = identity[[term_of(name) > term for name in oracle.names]]
        own -= own @ covariance @ above.T @ np.linalg.solve(above @ covariance @ above.T, above)
        assert (test["df"], test["f"]) == (len(own), pytest.approx(oracle.f(own), rel=1e-6))


@pytest.mark.parametrize("towns", [6, 40])
@pytest.mark.parametrize(
    "terms",
    [
        ["x", "region", "town"],
        ["town", "size", "x"],
        ["x", "z", "total", "kind"],
        ["town", "kind", "town:kind"],
    ],
)
def test_anova_with_aliased_columns_compares_the_two_models(taut, terms, towns):
    table = panel(1500, towns)
    number = table["town"].str[1:].astype(int)
    table = table.assign(region=np.where(number % 2, "n", "s"), size=number**2 / 8)
    table = table.assign(x=table["x"].round(2), z=table["z"].round(2))
    table = table.assign(total=(table["x"] + 2 * table["z"]).round(2))
    table = table[
        ((number != 2) | (table["kind"] != "b")) & ((number != 0) | (table["kind"] != "c"))
    ]

    def fitted(kept):
        matrix = smf.ols("y ~ " + " + ".join(kept), table).exog
        rank = np.linalg.matrix_rank(matrix)
        residuals = table["y"] - matrix @ np.linalg.lstsq(matrix, table["y"], rcond=1e-11)[0]
        return residuals @ residuals, rank

    result = taut.json("fit", write(taut, table), "y ~ " + " + ".join(terms), "--anova")
    whole, rank = fitted(terms)
    for term, test in zip(terms, result["anova"], strict=True):
        others = [other for other in terms if not term_of(other) >= term_of(term)]
        (fewer, low), (more, high) = fitted(others), fitted([*others, term])
        assert test["df"] == high - low
        if high == low:
            assert test["f"] is None
            assert f"{term} has no test: it adds nothing" in messages(result, "no_test")
        else:
            expected = (fewer - more) / (high - low) / (whole / (len(table) - rank))
            assert test["f"] == pytest.approx(expected, rel=1e-6)


@pytest.mark.parametrize("scale", [1, 1e-150, 1e130])
@pytest.mark.parametrize("weighted", [False, True])
def test_information_criteria_are_rs(taut, weighted, scale):
    table = panel(1500)
    table["y"] *= scale
    result = taut.json("fit", write(taut, table), "y ~ x + town", *["--weights=weight"] * weighted)
    weights = table["weight"] if weighted else 1.0
    deviance = -2 * smf.wls("y ~ x + town", table, weights=weights).fit().llf
    assert result["aic"] == pytest.approx(deviance + 2 * 6, rel=1e-11)
    assert result["bic"] == pytest.approx(deviance + np.log(1500) * 6, rel=1e-11)


@pytest.mark.parametrize("split", [["--last", "--test", "200"], ["--random", "--folds", "3"]])
def test_evaluate_tests_the_rows_that_it_fitted(taut, split):
    table = panel()
    options = ["y ~ x + town", "--weights=weight", "--se=hac", "--anova", "--hypothesis=x = 1"]
    result = taut.json("evaluate", write(taut, table), *options, *split)
    alone = taut.json("fit", write(taut, table[: 700 if "--last" in split else 900]), *options)
    assert result["aic"] == pytest.approx(alone["aic"])
    for key in ("anova", "hypotheses"):
        assert_allclose([test["f"] for test in result[key]], [test["f"] for test in alone[key]])


def test_a_change_of_units_changes_no_test(taut):
    table = panel()
    options = ["y ~ x + z", "--se=hc1", "--anova", "--hypothesis"]
    plain = taut.json("fit", write(taut, table), *options, "x = z + 1, (Intercept) = -45")
    table = table.assign(y=table["y"] * 1e100, x=table["x"] * 1e-150)
    claim = "1e-150 * x = z + 1e100, (Intercept) = -45e100"
    scaled = taut.json("fit", write(taut, table), *options, claim)
    for key in ("anova", "hypotheses"):
        assert_allclose([test["f"] for test in scaled[key]], [test["f"] for test in plain[key]])


@pytest.mark.parametrize("kind", ["nid", "bootstrap"])
@pytest.mark.parametrize("towns", [3, 40])
def test_a_quantile_fits_contrast_is_the_coefficient_under_another_reference(taut, kind, towns):
    data = write(taut, panel(4001, towns))
    options = ["--quantile", "0.4321", "--se", kind]
    claim = ["--hypothesis", "town[t002] = town[t001]", "--anova", "--covariance"]
    result = taut.json("fit", data, "y ~ x + town", *options, *claim)
    moved = taut.json("fit", data, 'y ~ x + factor(town, ref = "t001")', *options)
    (expected,) = (row for row in moved["coefficients"] if row["name"].endswith("[t002]"))
    for field in ("estimate", "std_error", "p_value"):
        assert result["hypotheses"][0][field] == pytest.approx(expected[field], rel=1e-5)
    assert result["anova"][0]["f"] == pytest.approx(result["coefficients"][1]["statistic"] ** 2)
    errors = [row["std_error"] for row in result["coefficients"]]
    assert_allclose(np.sqrt(np.diag(result["covariance"])), errors)


@pytest.mark.parametrize("asked", ["--anova", "--covariance", "--hypothesis=x"])
@pytest.mark.parametrize("other", ["--se=none", "--each=town", "--coef=1,2"])
def test_tests_need_one_fit_with_standard_errors(taut, asked, other):
    error = taut.error("fit", write(taut, panel(100)), "y ~ x", asked, other, status=2)
    assert asked.partition("=")[0] in error
    assert other.partition("=")[0] in error
    assert "\nhint: " in error


def test_what_the_rows_cannot_support_is_null_and_explained(taut):
    table = panel(900, 8)
    table.loc[0, "kind"] = "lone"
    table["firm"] %= 5
    options = ["--se=cluster:firm", "--anova", "--covariance", "--hypothesis=kind[lone] = x"]
    result = taut.json("fit", write(taut, table), "y ~ x + town + kind", *options)
    assert [test["f"] is None for test in result["anova"]] == [False, True, True]
    assert result["hypotheses"][0]["std_error"] is result["f_statistic"] is None
    assert set(result["covariance"][-1]) == {None}
    notes = messages(result, "no_test")
    assert "town has no test: the covariance of its coefficients is not positive" in notes
    assert "kind has no test: some of its coefficients have no standard error" in notes
    assert "no F test" in notes

    exact = taut.json("fit", write(taut, table[:2]), "y ~ x", "--anova", "--covariance")
    assert (exact["anova"][0]["f"], exact["covariance"]) == (None, [[None] * 2] * 2)


def test_two_way_clusters_can_give_a_negative_variance(taut):
    """Errors in a chessboard cancel along both its rows and its columns."""
    row, column = np.divmod(np.arange(64), 8)
    noise = np.random.default_rng(0).normal(size=64) / 10
    data = taut.table("d.csv", {"y": (-1.0) ** (row + column) + noise, "a": row, "b": column})
    result = taut.json("fit", data, "y ~ 1", "--se=cluster:a,b")
    assert result["coefficients"][0]["std_error"] is None
    assert "negative variance" in messages(result, "no_std_errors")


def test_factors_nested_in_either_way_count_as_one_column(taut):
    table = panel(2000)
    table = table.assign(owner="o" + table["firm"].astype(str), date="d" + table["day"].astype(str))
    kind = "cluster:firm,day"
    result = taut.json("fit", write(taut, table), "y ~ x + kind + owner + date", "--se", kind)
    oracle = Oracle(table, result, kind)
    expected = oracle.covariance[1, 1] * (2000 - len(oracle.names)) / (2000 - 4)
    assert result["coefficients"][1]["std_error"] == pytest.approx(np.sqrt(expected))
    assert result["coefficients"][-1]["std_error"] is None


def test_a_cluster_column_may_have_a_comma_in_its_name(taut):
    table = panel()
    data = write(taut, table.assign(**{"firm,day": table["firm"]}))
    one, other = (
        taut.estimates("fit", data, "y ~ x", "--se", kind, field="std_error")
        for kind in ("cluster:firm,day", "cluster:firm")
    )
    assert one == other


def test_hac_goes_by_any_time_column_and_drops_rows_without_one(taut):
    table = panel()
    table["period"] = (table["day"] - table["day"].median()).dt.days / 4
    table.loc[:9, "period"] = None
    result = taut.json("fit", write(taut, table), "y ~ x", "--se=hac:3", "--time=period")
    expected = np.sqrt(np.diag(Oracle(table[10:], result, "hac:3").covariance))
    assert_allclose([row["std_error"] for row in result["coefficients"]], expected)
    assert (result["hac_lags"], result["rows"]["dropped"]) == (3, 10)


@pytest.mark.parametrize(
    ("options", "status", "words"),
    [
        ("--se=hac", 2, "--time COLUMN"),
        ("--se=hac --time=town", 1, "holds text"),
        ("--se=hac:90 --time=firm", 1, "more times than lags"),
        ("--se=hac:7d", 2, "whole number of lags"),
        ("--se=hac:-1", 2, "whole number of lags"),
        ("--se=hac --loss=absolute", 2, "does not apply"),
        ("--se=cluster:firm,FIRM", 2, "twice"),
        ("--se=cluster:firm,town,kind", 2, "one column or two"),
        ("--se=cluster:firm,tow", 1, 'did you mean "town"'),
    ],
)
def test_bad_kinds_are_refused(taut, options, status, words):
    data = write(taut, panel().drop(columns="day"))
    assert words in taut.error("fit", data, "y ~ x", *options.split(), status=status)


def test_a_wide_model_saves_its_covariance_only_if_asked(taut):
    fit = ["fit", write(taut, panel(3000, 210)), "y ~ x + town", "--se=hc1", "--save=m.json"]
    taut.output(*fit)
    assert "--covariance" in taut.error("predict", "m.json", "d.csv", "--interval=mean")
    taut.output(*fit, "--covariance")
    assert np.isfinite(predicted(taut, "d.csv", "--interval=mean")).all()

    model = json.loads((taut.folder / "m.json").read_text())
    model["covariance"]["working"][5].pop()
    taut.write("m.json", json.dumps(model))
    assert '"covariance" is missing or wrong' in taut.error("predict", "m.json", "d.csv")


def test_text_and_html_show_the_tests(taut):
    table = panel().replace({"town": {"t001": "<b>"}})
    fit = ["fit", write(taut, table), "y ~ x + z + town", "--anova", "--covariance"]
    fit += ["--hypothesis=town[t002] = town[<b>]", "--report=r.html"]
    result = taut.json(*fit)
    rows = [line.split() for line in taut.output(*fit).splitlines()]
    (town,) = (row for row in rows if row[:2] == ["town", "3"])
    assert float(town[2]) == pytest.approx(result["anova"][2]["f"], rel=0.01)
    last = [row for row in rows if row[:1] == ["town[t003]"]][-1]
    assert float(last[-1]) == pytest.approx(result["covariance"][5][5], rel=0.01)
    page = (taut.folder / "r.html").read_text()
    assert "town[t002] = town[&lt;b&gt;]" in page
    assert "Tests of the terms" in page
