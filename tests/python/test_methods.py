"""Each method gives, from every kind of table, what the command gives from a file."""

import pickle

import dask.dataframe as dd
import numpy as np
import polars as pl
import pyarrow as pa
import pytest
import statsmodels.formula.api as smf

import taut

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")

TABLES = {
    "pandas": lambda table: table,
    "categories": lambda table: table.convert_dtypes().astype({"shop": "category"}),
    "polars": pl.from_pandas,
    "arrow": lambda table: pa.Table.from_pandas(table, preserve_index=False),
    "dask": lambda table: dd.from_pandas(table, npartitions=3),
}

METHODS = {
    "lasso": (
        "sales ~ heat * shop",
        {"penalty": "lasso", "lambda_": "1se"},
        "--penalty lasso --lambda 1se",
    ),
    "elastic": (
        "sales ~ heat + shop",
        {"penalty": "elastic", "alpha": 0.25, "lambda_": 1e-5, "impute": True},
        "--penalty elastic --alpha 0.25 --lambda 0.00001 --impute",
    ),
    "tests": (
        "sales ~ heat + staff + shop",
        {
            "se": "HC3",
            "anova": True,
            "covariance": True,
            "hypothesis": ["heat=3", "heat=0,staff=2"],
        },
        "--se hc3 --anova --covariance --hypothesis heat=3 --hypothesis heat=0,staff=2",
    ),
    "clusters": ("sales ~ heat", {"se": "cluster:shop,date"}, "--se cluster:shop,date"),
    "hac": (
        "sales ~ heat",
        {"se": "hac:5", "hypothesis": "heat=3"},
        "--se hac:5 --hypothesis heat=3",
    ),
    "absorbed": ("sales ~ heat | shop + staff", {"se": "cluster:date"}, "--se cluster:date"),
    "spline": ("sales ~ ns(heat, 3) + shop", {"impute": True}, "--impute"),
}


@pytest.fixture
def gappy(sales):
    return sales.assign(
        heat=sales.heat.mask(sales.index % 17 == 0), shop=sales.shop.mask(sales.index % 23 == 0)
    )


def values(answer):
    return np.asarray(answer.compute() if hasattr(answer, "compute") else answer)


@pytest.mark.parametrize("kind", TABLES)
@pytest.mark.parametrize("method", METHODS)
def test_a_table_is_fitted_as_its_file_is(method, kind, gappy, command, assert_same, tmp_path):
    formula, keywords, flags = METHODS[method]
    path, saved = tmp_path / "sales.csv", tmp_path / "model.json"
    gappy.to_csv(path, index=False)
    table = TABLES[kind](gappy)
    fit = pickle.loads(pickle.dumps(taut.fit(table, formula, **keywords)))
    expected = command.json("fit", path, formula, *flags.split(), "--save", saved)
    assert_same(fit.to_dict() | {"notes": []}, expected | {"notes": []}, 1e-7)
    predictions = taut.load(saved).predict(path)
    np.testing.assert_allclose(values(fit.predict(table)), predictions, rtol=1e-7)
    used = gappy.shop.notna() if method == "clusters" else slice(None)
    assert fit.train.mae == pytest.approx(abs(gappy.sales - predictions)[used].mean())


def test_a_matrix_with_gaps_is_imputed_and_predicted(gappy):
    X = gappy[["heat", "staff"]].to_numpy()
    by_formula = taut.fit(gappy, "sales ~ heat + staff", impute=True)
    fit = taut.fit_arrays(X, gappy.sales, impute=True)
    np.testing.assert_allclose(fit.predict(X), by_formula.predict(gappy))


def test_a_ranking_of_penalties_names_them(sales):
    ranking = taut.compare(sales, "sales ~ heat + shop", penalty=[None, "ridge"])
    assert sorted(ranking.to_frame().penalty) == ["none", "ridge"]


@pytest.mark.parametrize("se", ["classical", "HC1"])
def test_the_covariance_and_tests_are_those_of_statsmodels(se, sales):
    formula = "np.log(sales) ~ C(shop) + heat + staff"
    theirs = smf.ols(formula, sales).fit(cov_type=se.replace("classical", "nonrobust"), use_t=True)
    fit = taut.fit(sales, formula, se=se)
    for model in (fit, pickle.loads(pickle.dumps(fit.model))):
        np.testing.assert_allclose(model.cov, theirs.cov_params(), rtol=1e-8)
        one, expected = model.test("heat = 2*staff"), theirs.t_test("heat = 2*staff")
        assert one.estimate == pytest.approx(expected.effect.item())
        assert one.std_error == pytest.approx(expected.sd.item())
        both, expected = (
            test("heat = 0.045, staff = 0.03") for test in (model.test, theirs.f_test)
        )
        assert (both.f, both.df) == (pytest.approx(expected.fvalue), 2)
        assert both.p_value == pytest.approx(expected.pvalue)
    labelled = fit.cov.to_pandas()
    assert fit.cov["heat", "staff"] == fit.cov["heat"]["staff"] == labelled.heat.staff
    pair = ["staff", "heat"]
    np.testing.assert_array_equal(fit.cov[pair, pair], labelled.loc[pair, pair])


@pytest.mark.parametrize("kind", TABLES)
def test_each_rows_figures_are_those_of_statsmodels(kind, sales):
    formula, table = "sales ~ heat + shop", TABLES[kind](sales)
    fit, theirs = taut.fit(table, formula), smf.ols(formula, sales).fit()
    np.testing.assert_allclose(values(fit.residuals(table)), theirs.resid, atol=1e-9)
    hat = theirs.get_influence().hat_matrix_diag
    np.testing.assert_allclose(values(fit.leverage(table)), hat, rtol=1e-8)
    band = values(fit.predict(table, interval="mean", level=0.9))[:, 1:]
    np.testing.assert_allclose(band, theirs.get_prediction().conf_int(alpha=0.1), rtol=1e-9)


def test_residuals_keep_the_index_and_refuse_what_they_cannot_do(gappy):
    table = gappy.set_index("date")
    fit = taut.fit(table, "sales ~ heat")
    residuals = fit.residuals(table)
    assert residuals.name == "residual"
    assert residuals.isna().equals(table.heat.isna())
    with pytest.raises(taut.Error, match="has the target"):
        fit.residuals(np.ones((3, 1)))
    with pytest.raises(taut.Error, match="leverage has no option interval"):
        fit.leverage(table, interval=True)
    with pytest.raises(taut.Error, match='without se="none"'):
        _ = taut.fit(table, "sales ~ heat", se="none").cov
