"""Least squares in rational arithmetic, and tables of decimals that it can take exactly."""

from dataclasses import dataclass
from fractions import Fraction

import mpmath
import numpy as np


@dataclass
class Decimals:
    """A column of integers, each times 10 to the power `exponent`."""

    digits: np.ndarray
    exponent: int = 0

    @classmethod
    def near(cls, values, places, offset=0, units=0):
        """`values` rounded to `places` decimals, plus a whole `offset`, times 10 ** `units`."""
        digits = np.array([int(v) for v in np.rint(values * 10.0**places)], dtype=object)
        return cls(digits + offset * 10**places, units - places)

    def cells(self):
        suffix = f"e{self.exponent}" if self.exponent else ""
        return [f"{digits}{suffix}" for digits in self.digits]

    def dot(self, other):
        unit = Fraction(10) ** (self.exponent + other.exponent)
        return int(self.digits.dot(other.digits)) * unit


def indicator(mask):
    return Decimals(np.array([int(flag) for flag in mask], dtype=object))


def root(fraction):
    return mpmath.sqrt(mpmath.mpf(fraction.numerator) / fraction.denominator)


def invert(matrix):
    size = len(matrix)
    rows = [[*row, *(Fraction(i == j) for j in range(size))] for i, row in enumerate(matrix)]
    for k in range(size):
        rows[k] = [entry / rows[k][k] for entry in rows[k]]
        for i in set(range(size)) - {k}:
            rows[i] = [a - rows[i][k] * b for a, b in zip(rows[i], rows[k], strict=True)]
    return [row[size:] for row in rows]


class ExactFit:
    """The fit of `target` on `features`, with an intercept first unless there is to be none."""

    def __init__(self, features, target, intercept=True):
        ones = indicator(np.ones(len(target.digits)))
        columns = [ones, *features] if intercept else features
        self.rows = len(target.digits)
        self.inverse = invert([[a.dot(b) for b in columns] for a in columns])
        moments = [column.dot(target) for column in columns]
        self.estimates = [np.dot(row, moments) for row in self.inverse]
        self.residual_sum = target.dot(target) - np.dot(self.estimates, moments)
        self.variance = self.residual_sum / (self.rows - len(columns))
        self.std_errors = [root(row[j] * self.variance) for j, row in enumerate(self.inverse)]

        def size(column):
            centring = column.dot(ones) ** 2 / self.rows if intercept else 0
            return root(column.dot(column) - centring)

        # A slope's scale is the slope with which its column alone would match the target in size.
        # The intercept is a sum of slopes times means, and takes its scale from them.
        slopes = self.estimates[intercept:]
        self.scales = [
            max(root(b * b), size(target) / size(x)) for x, b in zip(features, slopes, strict=True)
        ]
        if intercept:
            means = [root(x.dot(ones) ** 2) / self.rows for x in [target, *features]]
            spread = size(target) / mpmath.sqrt(self.rows)
            self.scales.insert(0, spread + np.dot(means, [1, *self.scales]))

    def digits(self, result):
        """The fewest correct digits among a result's estimates, standard errors and residual sd."""
        errors = [abs(result["residual_sd"] / root(self.variance) - 1)]
        for j, row in enumerate(result["coefficients"]):
            assert row["estimate"] is not None, f"{row['name']} is aliased"
            miss = Fraction(row["estimate"]) - self.estimates[j]
            errors += [root(miss * miss) / self.scales[j]]
            errors += [abs(row["std_error"] / self.std_errors[j] - 1)]
        return float(-mpmath.log10(max(*errors, 1e-17)))
