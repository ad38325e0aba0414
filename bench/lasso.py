"""The lasso, tuned by ten folds over 100 values. The answer is the chosen fit's coefficients."""

import numpy as np

from inputs import Problem
from peers import Call


def sparse(rows: int, width: int) -> Problem:
    """Twenty columns matter. Half the columns are independent; the rest correlate 0.9 with the
    one before. Every variance is 1, so no peer needs to scale them."""
    random = np.random.default_rng(5)
    features = random.standard_normal((rows, width))
    for j in range(width // 2, width):
        features[:, j] = 0.9 * features[:, j - 1] + np.sqrt(1 - 0.9**2) * features[:, j]
    slopes = np.zeros(width)
    slopes[random.choice(width, 20, replace=False)] = random.standard_normal(20)
    return features, 3 + features @ slopes + 3 * random.standard_normal(rows)


def sklearn_lasso(jobs: int, problem: Problem) -> Call:
    """With one job, its threads are those of the BLAS. Which is faster depends on the shape."""
    from sklearn.linear_model import LassoCV

    rows, width = problem[0].shape
    model = LassoCV(cv=10, eps=1e-2 if width > rows else 1e-4, n_jobs=jobs)

    def fit() -> list[float]:
        model.fit(*problem)
        return [model.intercept_, *model.coef_]

    return fit
