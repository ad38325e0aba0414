"""The scikit-learn estimators."""

import functools
import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import GridSearchCV, TimeSeriesSplit, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from taut.sklearn import LinearRegression, PenalizedRegression, QuantileRegressor

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")


@parametrize_with_checks(
    [
        LinearRegression(),
        QuantileRegressor(),
        PenalizedRegression(),
        PenalizedRegression(penalty="ridge"),
        PenalizedRegression(penalty="elastic", lambda_=0.1),
    ]
)
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("targets", ["sales", ["sales"], ["sales", "staff"]])
def test_least_squares_stands_in_for_scikit_learns(sales, targets, fit_intercept):
    X = sales[["heat"]].assign(square=sales.heat**2)
    ours, theirs = (
        kind(fit_intercept=fit_intercept).fit(X, sales[targets], sample_weight=sales.staff - 1)
        for kind in (LinearRegression, linear_model.LinearRegression)
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, rtol=1e-7, strict=True)
    np.testing.assert_allclose(ours.intercept_, theirs.intercept_, rtol=1e-7, strict=True)
    np.testing.assert_allclose(ours.predict(X), theirs.predict(X), rtol=1e-7, strict=True)
    assert ours.fits_[0].names[-1] == "square"


def test_quantiles_reach_the_loss_of_scikit_learns_linear_programme(sales):
    X, y, weights = sales[["heat", "staff"]][:300], sales.sales[:300], sales.staff[:300]
    ours, theirs = (
        mean_pinball_loss(
            y, estimator.fit(X, y, weights).predict(X), sample_weight=weights, alpha=0.8
        )
        for estimator in (
            QuantileRegressor(quantile=0.8),
            linear_model.QuantileRegressor(quantile=0.8, alpha=0),
        )
    )
    assert ours == pytest.approx(theirs, rel=1e-9)


@pytest.mark.parametrize("sparse_threshold", [0, 1])
def test_a_pipeline_with_redundant_dummies_cross_validates(sales, sparse_threshold):
    def scores(estimator, threshold):
        encoder = make_column_transformer(
            (OneHotEncoder(), ["shop", "staff"]),
            ("passthrough", ["heat"]),
            sparse_threshold=threshold,
        )
        pipeline = make_pipeline(encoder, estimator)
        return cross_validate(pipeline, sales, sales.sales, error_score="raise")["test_score"]

    expected = scores(linear_model.LinearRegression(), 0)
    np.testing.assert_allclose(scores(LinearRegression(), sparse_threshold), expected, rtol=1e-9)


@pytest.mark.parametrize("l1_ratio", [0, 0.3, 1])
def test_a_penalty_is_scikit_learns_on_scaled_columns(sales, l1_ratio):
    X, y = sales[["heat", "staff"]].assign(noise=np.sin(sales.index)), sales.sales
    ours = PenalizedRegression(penalty="elastic", lambda_=0.8, l1_ratio=l1_ratio).fit(X, y)
    theirs = (
        linear_model.ElasticNet(0.8, l1_ratio=l1_ratio, tol=1e-12)
        if l1_ratio
        else linear_model.Ridge(0.8 * len(y))
    )
    scaled = make_pipeline(StandardScaler(), theirs).fit(X, y)
    np.testing.assert_allclose(ours.predict(X), scaled.predict(X), rtol=1e-8)
    assert (ours.penalty_.lambda_, ours.penalty_.nonzero) == (0.8, np.count_nonzero(theirs.coef_))


def test_a_penalty_is_tuned_by_the_folds_that_are_given():
    random = np.random.default_rng(2)
    X = StandardScaler().fit_transform(random.normal(size=(80, 12)))
    y = X[:, 0] + random.normal(size=80)
    folds = TimeSeriesSplit(3)
    strengths = [step.lambda_ for step in PenalizedRegression().fit(X, y).penalty_.path[::3]]
    lasso = make_pipeline(StandardScaler(), linear_model.Lasso(tol=1e-10))
    search = GridSearchCV(
        lasso, {"lasso__alpha": strengths}, scoring="neg_mean_squared_error", cv=folds
    )
    ours = PenalizedRegression(cv=folds).fit(X, y)
    assert strengths[0] > ours.penalty_.lambda_ > strengths[-1]
    np.testing.assert_allclose(ours.predict(X), search.fit(X, y).predict(X), atol=1e-7)


RIDGE = functools.partial(PenalizedRegression, penalty="ridge", lambda_=0.1)


def encoded(rows, **how):
    """Blocks of indicators around a number. A narrow block repeats what a wide one says."""
    random = np.random.default_rng(1)
    town, make = random.integers(0, 24, rows), random.integers(0, 11, rows)
    size = random.normal(size=rows)
    town_columns, region_columns, make_columns = (
        OneHotEncoder(categories=[range(count)], **how).fit_transform(codes[:, None])
        for codes, count in [(town, 25), (town // 8, 3), (make, 11)]
    )
    X = sparse.hstack([town_columns, size[:, None], region_columns, make_columns], "csr")
    return X, np.sin(town) + size + make / 5 + random.normal(size=rows)


@pytest.mark.parametrize(
    "estimator", [LinearRegression, QuantileRegressor, PenalizedRegression, RIDGE]
)
@pytest.mark.parametrize("fit_intercept", [True, False])
@pytest.mark.parametrize("how", ["plain", "dropped", "scaled", "weighted"])
def test_sparse_indicators_get_the_coefficients_of_the_dense_fit(estimator, fit_intercept, how):
    X, y = encoded(701, drop="first" if how == "dropped" else None)
    if how == "scaled":
        X = StandardScaler(with_mean=False).fit_transform(X)
    weights = np.sqrt(np.arange(len(y)) % 97) if how in ("weighted", "scaled") else None
    ours, dense = (
        estimator(fit_intercept=fit_intercept).fit(each, y, weights) for each in (X, X.toarray())
    )
    assert "block" in ours.fits_[0].formula
    if estimator is QuantileRegressor and not dense.fits_[0].certificate.unique:
        objectives = [each.fits_[0].certificate.objective for each in (ours, dense)]
        assert objectives[0] == pytest.approx(objectives[1], rel=1e-9)
        return
    np.testing.assert_allclose(ours.coef_, dense.coef_, atol=1e-7)
    np.testing.assert_allclose(ours.intercept_, dense.intercept_, atol=1e-7)
    for each in (X, X.toarray()):
        np.testing.assert_allclose(ours.predict(each), dense.predict(X.toarray()), atol=1e-7)


@pytest.mark.parametrize("seed", range(12))
def test_so_does_any_sparse_matrix(seed):
    random = np.random.default_rng(seed)
    rows, density = random.choice([30, 300]), random.choice([0.003, 0.02])
    scattered = sparse.random(rows, 40, density, random_state=seed)
    empty, full = sparse.csr_matrix((rows, 9)), random.normal(size=(rows, 1))
    X = sparse.hstack(
        [empty, full, empty, scattered, full**2, empty], ["csr", "csc", "coo"][seed % 3]
    )
    y, weights = random.normal(size=rows) + full[:, 0], random.integers(0, 3, rows)
    for estimator in (LinearRegression, RIDGE, PenalizedRegression):
        ours, dense = (estimator().fit(each, y, weights) for each in (X, X.toarray()))
        np.testing.assert_allclose(ours.coef_, dense.coef_, atol=1e-6)


def test_sparse_indicators_are_never_made_dense():
    rows, levels = 20_000, 2000
    codes = np.arange(rows) % levels
    X = OneHotEncoder().fit_transform(codes[:, None])
    tracemalloc.start()
    predictions = LinearRegression().fit(X, codes).predict(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    np.testing.assert_allclose(predictions, codes, atol=1e-8)
    assert peak < rows * levels * 8 / 20


def test_a_missing_cell_in_a_sparse_matrix_is_an_error():
    X, y = encoded(100)
    X.data[5] = np.nan
    with pytest.raises(ValueError, match="NaN"):
        LinearRegression().fit(X, y)
