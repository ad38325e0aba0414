"""Each method gives, from every kind of table, what the command gives from a file."""

import pickle

import dask.dataframe as dd
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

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
    assert fit.train.mae == pytest.approx(np.nanmean(abs(gappy.sales - predictions)))


def test_a_matrix_with_gaps_is_imputed_and_predicted(gappy):
    X = gappy[["heat", "staff"]].to_numpy()
    by_formula = taut.fit(gappy, "sales ~ heat + staff", impute=True)
    fit = taut.fit_arrays(X, gappy.sales, impute=True)
    np.testing.assert_allclose(fit.predict(X), by_formula.predict(gappy))


def test_a_ranking_of_penalties_names_them(sales):
    ranking = taut.compare(sales, "sales ~ heat + shop", penalty=[None, "ridge"])
    assert sorted(ranking.to_frame().penalty) == ["none", "ridge"]
