"""Estimators for scikit-learn, which must be installed to import this module."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils import Tags, assert_all_finite, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from ._errors import Error
from ._jobs import fit_arrays
from ._model import Fit

__all__ = ["LinearRegression", "QuantileRegressor"]

# The library checks cells as it reads them. scikit-learn's own check would be another pass over the
# data, as long as the fit itself, so it runs only to put a failure in the words that users know.
_FEATURE_CHECKS = {"ensure_all_finite": False, "accept_sparse": True}
_TARGET_CHECKS = {"ensure_all_finite": False, "ensure_2d": False}


def _dense(features: Any) -> Any:
    """Encoders hand a pipeline's next step a sparse matrix unless they are told not to."""
    return features.toarray() if issparse(features) else features


class _Regressor(RegressorMixin, BaseEstimator):
    fit_intercept: bool
    se: str | None
    n_jobs: int | None

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def _options(self) -> dict[str, Any]:
        return {"se": self.se or "none", "threads": self._threads()}

    def _threads(self) -> int | None:
        return self.n_jobs if self.n_jobs is not None and self.n_jobs > 0 else None

    def _fit_target(self, features: Any, target: Any, weights: Any) -> Fit:
        try:
            return fit_arrays(
                features,
                target,
                weights=weights,
                intercept=self.fit_intercept,
                names=getattr(self, "feature_names_in_", None),
                **self._options(),
            )
        except Error:
            assert_all_finite(features, input_name="X")
            assert_all_finite(target, input_name="y")
            if weights is not None and not weights.any():
                raise Error("every sample weight is zero") from None
            raise

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the model. `sample_weight` has a number, 0 or more, for each row."""
        checks = (_FEATURE_CHECKS, _TARGET_CHECKS)
        features, targets = validate_data(self, X, y, validate_separately=checks)
        features = _dense(features)
        if not self.__sklearn_tags__().target_tags.multi_output:
            targets = column_or_1d(targets, warn=True)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        if weights is not None and weights.ndim == 0:
            weights = np.full(len(features), weights)

        columns = targets.T if targets.ndim > 1 else [targets]
        self.fits_ = [self._fit_target(features, column, weights) for column in columns]
        # An aliased column takes no part in predictions, which is what a coefficient of 0 says.
        table = np.nan_to_num([fit.coef for fit in self.fits_])
        table = table if targets.ndim > 1 else table[0]
        self.coef_ = table[..., 1:] if self.fit_intercept else table
        self.intercept_ = table.T[0] if self.fit_intercept else 0.0
        return self

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """One prediction for each row of `X`, and for each target if there are several."""
        check_is_fitted(self)
        features = _dense(validate_data(self, X, reset=False, **_FEATURE_CHECKS))
        columns = [fit.predict(features, threads=self._threads()) for fit in self.fits_]
        if not np.isfinite(columns[0]).all():
            assert_all_finite(features, input_name="X")
        return np.column_stack(columns) if self.coef_.ndim > 1 else np.asarray(columns[0])


class LinearRegression(_Regressor):
    """Least squares, in place of sklearn.linear_model.LinearRegression.

    Where columns depend on each other, the later ones get a coefficient of 0, with a warning.

    Parameters
    ----------
    fit_intercept : whether to add an intercept.
    se : the kind of standard errors to work out, such as "classical" or "hc3"; by default, none.
    n_jobs : the number of threads; by default, all the CPUs that this process may use.

    Attributes
    ----------
    coef_, intercept_, n_features_in_, feature_names_in_ : as in scikit-learn.
    fits_ : a taut.Fit for each target, to print, save or read standard errors from.
    """

    def __init__(
        self, *, fit_intercept: bool = True, se: str | None = None, n_jobs: int | None = None
    ) -> None:
        self.fit_intercept = fit_intercept
        self.se = se
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.target_tags.multi_output = True
        return tags


class QuantileRegressor(_Regressor):
    """Exact quantile regression, in place of sklearn.linear_model.QuantileRegressor(alpha=0).

    Parameters
    ----------
    quantile : the quantile of the target to fit, between 0 and 1.
    fit_intercept, se, n_jobs : as for LinearRegression; `se` is "nid" or "bootstrap".
    """

    def __init__(
        self,
        *,
        quantile: float = 0.5,
        fit_intercept: bool = True,
        se: str | None = None,
        n_jobs: int | None = None,
    ) -> None:
        self.quantile = quantile
        self.fit_intercept = fit_intercept
        self.se = se
        self.n_jobs = n_jobs

    def _options(self) -> dict[str, Any]:
        return super()._options() | {"quantile": self.quantile}
