"""Small tables in memory keep 13 digits, whichever pass they get."""

from fractions import Fraction

import numpy as np
import pytest

import taut


def exact_line(x, z, y):
    """The two slopes and the variance of the first, in rational arithmetic."""
    columns = [list(map(Fraction, column)) for column in (x, z, y)]
    sums = list(map(sum, columns))

    def about_means(i, j):
        products = sum(a * b for a, b in zip(columns[i], columns[j], strict=True))
        return products - sums[i] * sums[j] / len(y)

    xx, xz, xy, zz, zy, yy = (about_means(i, j) for i in range(3) for j in range(i, 3))
    first = (xy * zz - zy * xz) / (xx * zz - xz * xz)
    second = (zy - first * xz) / zz
    residual_sum = yy - first * xy - second * zy
    return first, second, residual_sum / (len(y) - 3) * zz / (xx * zz - xz * xz)


@pytest.mark.filterwarnings("ignore:collinear")
@pytest.mark.parametrize("apart", [1, 0.2, 0.03, 1e-4])
@pytest.mark.parametrize("noise", [1, 0.05])
def test_small_arrays_keep_thirteen_digits(apart, noise):
    x, other, errors = np.random.default_rng(1).standard_normal((3, 1500))
    z = x + apart * other
    y = 2 * x - 3 * z + noise * errors
    first, second, variance = exact_line(x, z, y)
    model = taut.fit_arrays(np.column_stack([x, z]), y)
    np.testing.assert_allclose(model.coef[1:], [float(first), float(second)], rtol=1e-13)
    np.testing.assert_allclose(model.std_error[1], float(variance) ** 0.5, rtol=1e-13)
