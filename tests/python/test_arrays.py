"""fit_arrays."""

import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
import statsmodels.api as sm

import taut


def problem(rows, width):
    """Small whole numbers, which every type of element holds exactly."""
    random = np.random.default_rng(rows)
    X = random.integers(0, 100, (rows, width)).astype(float)
    return X, X @ random.normal(size=width) + random.normal(size=rows)


def unaligned(X):
    room = np.zeros(X.nbytes + 1, np.uint8)[1:].view(float).reshape(X.shape)
    room[:] = X
    return room


LAYOUTS = {
    "C": np.ascontiguousarray,
    "Fortran": np.asfortranarray,
    "every other row": lambda X: np.repeat(X, 2, axis=0)[::2],
    "every other column": lambda X: np.repeat(X, 2, axis=1)[:, ::2],
    "part of a wider matrix": lambda X: np.hstack([X, X])[:, X.shape[1] :],
    "backwards": lambda X: X[::-1, ::-1].copy()[::-1, ::-1],
    "unaligned": unaligned,
    "lists": np.ndarray.tolist,
    "pandas": pd.DataFrame,
    "polars": pl.DataFrame,
    **{
        code: lambda X, code=code: X.astype(code)
        for code in ["f2", "f4", ">f8", "g", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "O"]
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("rows", "width"), [(30, 2), (9001, 19)])
def test_any_layout_agrees_with_statsmodels(layout, rows, width):
    X, y = problem(rows, width)
    expected = sm.OLS(y, sm.add_constant(X)).fit()
    model = taut.fit_arrays(LAYOUTS[layout](X), y)
    np.testing.assert_allclose(model.coef, expected.params, rtol=1e-8)
    np.testing.assert_allclose(model.std_error, expected.bse, rtol=1e-8)
    np.testing.assert_allclose(model.predict(LAYOUTS[layout](X)), expected.fittedvalues, atol=1e-8)


def test_every_field_of_the_table_agrees_with_statsmodels():
    X, y = problem(40, 3)
    weights = np.arange(1, 41)
    expected = sm.WLS(y, X, weights).fit()
    model = taut.fit_arrays(X, y, weights=weights, intercept=False, level=0.9)
    fields = [expected.params, expected.bse, expected.tvalues, expected.pvalues]
    table = np.column_stack([*fields, expected.conf_int(0.1)])
    np.testing.assert_allclose(model.to_frame().iloc[:, :6], table, rtol=1e-8)
    arrays = [model.coef, model.std_error, model.statistic, model.p_value, model.low, model.high]
    np.testing.assert_allclose(np.column_stack(arrays), table, rtol=1e-8)
    assert list(model.names) == list(model.to_frame().index) == ["x1", "x2", "x3"]


def test_the_absolute_loss_ignores_an_outlier():
    x = np.arange(9.0)
    y = np.where(x == 4, 1000, 1 + 2 * x)
    np.testing.assert_allclose(taut.fit_arrays(x, y, loss="absolute", se="none").coef, [1, 2])


def test_a_broadcast_column_is_aliased_and_nan():
    with pytest.warns(taut.NoteWarning, match="aliased"):
        model = taut.fit_arrays(np.broadcast_to(2.0, (4, 1)), np.arange(4.0))
    np.testing.assert_array_equal(model.coef, [1.5, np.nan])


def test_features_may_be_called_y_or_weights():
    X, y = problem(30, 2)
    frame = pd.DataFrame(X, columns=["y", "weights"])
    model = taut.fit_arrays(frame, pd.Series(y, name="y"), weights=np.ones(30))
    assert list(model.names) == ["(Intercept)", "y", "weights"]
    np.testing.assert_allclose(model.coef, taut.fit_arrays(X, y).coef)
    np.testing.assert_allclose(model.predict(frame[["weights", "y"]]), model.predict(X))


def test_the_inputs_may_be_read_only_and_end_before_the_model():
    X, y = problem(50, 2)
    expected = sm.OLS(y, sm.add_constant(X)).fit().params
    X.flags.writeable = False
    model = taut.fit_arrays(X, y, names=["a", "b"])
    del X, y
    assert model.predict({"a": [1], "b": [1]}) == pytest.approx(expected.sum())


@pytest.mark.resources
@pytest.mark.parametrize(
    "job",
    [
        "taut.fit_arrays(X, y)",
        "taut.fit_arrays(X.view('f4')[:, 1::2], y)",
        "taut.fit(pandas.DataFrame(X, copy=False), '`0` ~ .')",
    ],
)
def test_nothing_is_copied(job):
    script = f"""
import resource, numpy, pandas, taut
X = numpy.random.default_rng(0).random((1_000_000, 16))
y = X[:, 0] * X[:, 1]
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
{job}
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before)
"""
    kibibytes = int(subprocess.check_output([sys.executable, "-c", script]))
    assert kibibytes < 16 * 1024


def with_cell(value):
    X = problem(5, 2)[0]
    X[3, 1] = value
    return X


@pytest.mark.parametrize(
    ("X", "y", "options", "message"),
    [
        (with_cell(np.nan), np.ones(5), {}, "row 4.*x2"),
        (with_cell(np.inf), np.ones(5), {}, "row 4.*x2"),
        (np.ma.masked_invalid(with_cell(np.inf)), np.ones(5), {}, "row 4.*x2"),
        (with_cell(1), np.array([1, np.nan, 1, 1, 1]), {}, "row 2: y"),
        (with_cell(1), np.ones(4), {}, "y has 4 rows, but X has 5"),
        (with_cell(1), np.ones((5, 2)), {}, r"shape \(5, 2\)"),
        (with_cell(1), 3.0, {}, "y is a single float"),
        (with_cell(1), list("abcde"), {}, '"y"'),
        (with_cell(1), np.ones(5), {"weights": [1, 1]}, "weights has 2 rows"),
        (with_cell(1), np.ones(5), {"weights": -np.ones(5)}, "negative"),
        (with_cell(1), np.ones(5), {"names": ["a"]}, "but needs 1"),
        (with_cell(1) * 1j, np.ones(5), {}, "complex128"),
        (np.ones((5, 2, 2)), np.ones(5), {}, r"shape \(5, 2, 2\)"),
        (np.ones((0, 2)), np.ones(0), {}, "no "),
        ([[1, 2], [3]], [1, 2], {}, "not a matrix"),
        (scipy.sparse.eye_array(5), np.ones(5), {}, "sparse"),
        (pd.DataFrame({"x": [1, 2]}), pd.Series([1, 2], [1, 0]), {}, "different indexes"),
    ],
)
def test_bad_arrays_are_explained(X, y, options, message):
    with pytest.raises(taut.Error, match=message):
        taut.fit_arrays(X, y, **options)


def test_a_name_does_not_turn_an_array_into_dates():
    stamps = 20250101.0 + np.array([0, 5, 100, 205, 310, 1000])
    fit = taut.fit_arrays(stamps[:, None], 2 * stamps + [1, -1, 0, 0, 0, 0], names=["Date"])
    assert fit.coef[1] == pytest.approx(2, rel=1e-3)
