"""Estimators for scikit-learn, which must be installed to import this module."""

from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import issparse
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.model_selection import GridSearchCV
from sklearn.utils import Tags, assert_all_finite, column_or_1d
from sklearn.utils.validation import check_is_fitted, validate_data

from ._arrays import fit_arrays
from ._errors import Error
from ._model import Fit
from ._sparse import Blocks, blocks_of

__all__ = ["LinearRegression", "PenalizedRegression", "QuantileRegressor"]

# The library checks cells as it reads them. scikit-learn's own check would be another pass over the
# data, as long as the fit itself, so it runs only to put a failure in the words that users know.
_FEATURE_CHECKS = {"ensure_all_finite": False, "accept_sparse": ["csr", "csc", "coo"]}
_TARGET_CHECKS = {"ensure_all_finite": False, "ensure_2d": False}


def _check_cells(features: Any, target: Any, weights: Any) -> None:
    assert_all_finite(features, input_name="X")
    assert_all_finite(target, input_name="y")
    if weights is not None:
        assert_all_finite(weights, input_name="sample_weight")
        if not weights.any():
            raise Error("every sample weight is zero") from None


def _coefficients(fit: Fit, features: Any, intercept: bool) -> NDArray[np.float64]:
    """An aliased column takes no part in predictions, which is what a coefficient of 0 says."""
    estimates = np.nan_to_num(np.asarray(fit.coef))
    if not isinstance(features, Blocks):
        return estimates
    known = dict(zip(fit.names, estimates, strict=True))
    return np.array([known.get(name, 0.0) for name in ["(Intercept)"] * intercept + features.names])


def _fit_target(features: Any, target: Any, weights: Any, options: dict[str, Any]) -> Fit:
    if isinstance(features, Blocks):
        return features.fit(target, weights=weights, **options)
    try:
        fit = fit_arrays(features, target, weights=weights, **options)
    except Error:
        _check_cells(features, target, weights)
        raise
    return Fit(fit._handle)  # which does not keep the rows


class _Regressor(RegressorMixin, BaseEstimator):
    fit_intercept: bool
    se: str | None
    n_jobs: int | None
    _by_blocks = False

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    def __sklearn_is_fitted__(self) -> bool:
        # By default any name that ends in _ would count, as the parameter lambda_ does.
        return hasattr(self, "fits_")

    def _options(self) -> dict[str, Any]:
        return {"se": self.se or "none", "threads": self._threads()}

    def _threads(self) -> int | None:
        return self.n_jobs if self.n_jobs is not None and self.n_jobs > 0 else None

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Fits the model. `sample_weight` has a number, 0 or more, for each row."""
        checks = (_FEATURE_CHECKS, _TARGET_CHECKS)
        features, targets = validate_data(self, X, y, validate_separately=checks)
        if not self.__sklearn_tags__().target_tags.multi_output:
            targets = column_or_1d(targets, warn=True)
        weights = None if sample_weight is None else np.asarray(sample_weight, float)
        if weights is not None and weights.ndim == 0:
            weights = np.full(features.shape[0], weights)
        self._fit_checked(features, targets, weights)
        return self

    def _fit_checked(self, features: Any, targets: Any, weights: Any) -> None:
        self._fit_with(self._options(), features, targets, weights)

    def _fit_with(self, options: dict[str, Any], features: Any, targets: Any, weights: Any) -> None:
        if issparse(features):
            _check_cells(features, targets, weights)  # which a formula would drop
            features = blocks_of(features) or features.toarray()
        self._by_blocks = isinstance(features, Blocks)
        options = options | {"intercept": bool(self.fit_intercept)}
        if not self._by_blocks:
            options["names"] = getattr(self, "feature_names_in_", None)
        columns = targets.T if targets.ndim > 1 else [targets]
        self.fits_ = [_fit_target(features, column, weights, options) for column in columns]
        table = np.array([_coefficients(fit, features, self.fit_intercept) for fit in self.fits_])
        table = table if targets.ndim > 1 else table[0]
        self.coef_ = table[..., 1:] if self.fit_intercept else table
        self.intercept_ = table.T[0] if self.fit_intercept else 0.0

    def predict(self, X: ArrayLike) -> NDArray[np.float64]:
        """One prediction for each row of `X`, and for each target if there are several."""
        check_is_fitted(self)
        features = validate_data(self, X, reset=False, **_FEATURE_CHECKS)
        if issparse(features) or self._by_blocks:
            assert_all_finite(features, input_name="X")
            return np.asarray(features @ self.coef_.T + self.intercept_)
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


class PenalizedRegression(_Regressor):
    """Ridge, the lasso or the elastic net, tuned by ten folds unless `lambda_` is a number.

    Each column is penalised in units of its standard deviation, so it needs no scaler.

    Parameters
    ----------
    penalty : "lasso", "ridge" or "elastic".
    lambda_ : the strength; or "min" for the best, or "1se" for the strongest that is about as good.
    l1_ratio : the lasso's share of an elastic penalty, which taut.fit calls alpha.
    cv : folds to tune by in place of the ten random ones, such as TimeSeriesSplit() for rows in
        order of time. That takes 34 fits for each fold, where the default takes about one in all.
    random_state : the seed of the random folds.
    fit_intercept, n_jobs : as for LinearRegression.

    Attributes
    ----------
    penalty_ : the `lambda_` that was used, the count of `nonzero` coefficients, and any `path`.
    """

    def __init__(
        self,
        *,
        penalty: str = "lasso",
        lambda_: float | str = "min",
        l1_ratio: float = 0.5,
        cv: Any = None,
        random_state: int | None = None,
        fit_intercept: bool = True,
        n_jobs: int | None = None,
    ) -> None:
        self.penalty = penalty
        self.lambda_ = lambda_
        self.l1_ratio = l1_ratio
        self.cv = cv
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.n_jobs = n_jobs

    def _options(self) -> dict[str, Any]:
        penalty, alpha = self.penalty, None
        if str(penalty).lower() == "elastic":
            # A search over l1_ratio usually includes its ends.
            penalty = {0.0: "ridge", 1.0: "lasso"}.get(self.l1_ratio, "elastic")
            alpha = self.l1_ratio if penalty == "elastic" else None
        tuning = {"lambda_": self.lambda_, "seed": self.random_state, "threads": self._threads()}
        return {"penalty": penalty, "alpha": alpha} | tuning

    def _fit_checked(self, features: Any, targets: Any, weights: Any) -> None:
        options = self._options()
        tuned = isinstance(self.lambda_, str)
        if tuned and len(targets) == 1:
            raise Error("a penalty cannot be tuned on one sample", "give lambda_ a number")
        if tuned and self.cv is not None:
            if self.lambda_ != "min":
                raise Error(f'lambda_="{self.lambda_}" needs the default folds', "leave cv out")
            self._fit_with(options, features, targets, weights)
            options["lambda_"] = self._search(features, targets, weights)
        self._fit_with(options, features, targets, weights)

    def _search(self, features: Any, targets: Any, weights: Any) -> float:
        """The best of every third strength on the library's path."""
        search = GridSearchCV(
            clone(self).set_params(cv=None),
            {"lambda_": [step.lambda_ for step in self.penalty_.path[::3]]},
            scoring="neg_mean_squared_error",
            cv=self.cv,
            refit=False,
            error_score="raise",
        )
        weighing = {} if weights is None else {"sample_weight": weights}
        return float(search.fit(features, targets, **weighing).best_params_["lambda_"])

    @property
    def penalty_(self) -> Any:
        """The fit's `penalty`."""
        check_is_fitted(self)
        return self.fits_[0].penalty
