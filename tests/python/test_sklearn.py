"""The scikit-learn estimators."""

import numpy as np
import pytest
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.metrics import mean_pinball_loss
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils.estimator_checks import parametrize_with_checks

from taut.sklearn import LinearRegression, QuantileRegressor

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")


@parametrize_with_checks([LinearRegression(), QuantileRegressor()])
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
