"""Least squares against exact rational arithmetic, on data that makes doubles lose digits."""

from fractions import Fraction

import numpy as np
import pytest

from exact import Decimals, ExactFit, indicator, root

PROMISED_DIGITS = 11

# Up to about 60,000 rows of three features go straight to the precise pass. More take the ordinary
# pass first, and then only the error estimate stands between a user and a wrong answer.
FEW, MANY = 40, 80_000
SIZES = [FEW, 5_000, MANY]


def conditioned(rng, rows, width, condition):
    """Columns of about unit spread, whose matrix has about that condition number."""
    rotation, _ = np.linalg.qr(rng.normal(size=(width, width)))
    return (rng.normal(size=(rows, width)) * np.geomspace(1, 1 / condition, width)) @ rotation


def fit(taut, features, target, formula="y ~ .", *options):
    columns = {f"x{j + 1}": column.cells() for j, column in enumerate(features)}
    return taut.json("fit", taut.table("d.csv", columns | {"y": target.cells()}), formula, *options)


def assert_accurate(taut, features, target, intercept=True):
    result = fit(taut, features, target, "y ~ ." if intercept else "y ~ 0 + .")
    assert ExactFit(features, target, intercept).digits(result) >= PROMISED_DIGITS
    return result


def noisy_target(rng, matrix, noise=1.0):
    return matrix @ rng.normal(size=matrix.shape[1]) + noise * rng.normal(size=len(matrix))


@pytest.mark.parametrize("rows", SIZES)
@pytest.mark.parametrize("condition", [1, 20, 60, 200, 1e3, 1e5, 1e8, 1e10])
def test_any_conditioning(taut, rows, condition):
    rng = np.random.default_rng([rows, int(condition)])
    matrix = conditioned(rng, rows, 3, condition)
    features = [Decimals.near(column, 15) for column in matrix.T]
    result = assert_accurate(taut, features, Decimals.near(noisy_target(rng, matrix), 15))
    codes = [note["code"] for note in result["notes"]]
    assert condition < 1e5 or codes == ["collinear"]
    assert condition > 1 or not codes


@pytest.mark.parametrize("seed", range(12))
def test_the_worst_conditioning_with_each_kernel_set(taut, kernel, seed):
    rng = np.random.default_rng(seed)
    matrix = conditioned(rng, int(rng.integers(20, 2000)), int(rng.integers(2, 7)), 1e10)
    features = [Decimals.near(column, 17) for column in matrix.T]
    assert_accurate(taut, features, Decimals.near(noisy_target(rng, matrix), 15))


@pytest.mark.parametrize("rows", [FEW, MANY])
@pytest.mark.parametrize(
    ("offset", "spread", "places"),
    [(10**3, 1, 6), (10**4, 1, 1), (10**6, 1, 6), (10**12, 1, 6), (10**15, 3, 0), (10**18, 3, 0)],
)
def test_offsets(taut, rows, offset, spread, places):
    rng = np.random.default_rng([rows, offset])
    matrix = spread * conditioned(rng, rows, 3, 2)
    features = [Decimals.near(column, places, offset) for column in matrix.T]
    assert_accurate(taut, features, Decimals.near(noisy_target(rng, matrix), places, -offset))


@pytest.mark.parametrize("rows", [FEW, MANY])
@pytest.mark.parametrize(
    "units", [(150, 150, 150, 150), (-150, -150, -150, -150), (-150, 0, 150, 7), (60, -70, 0, -80)]
)
def test_units(taut, rows, units):
    rng = np.random.default_rng(rows)
    matrix = conditioned(rng, rows, 3, 5)
    columns = [*matrix.T, noisy_target(rng, matrix)]
    *features, target = [Decimals.near(c, 8, 3, u) for c, u in zip(columns, units, strict=True)]
    assert_accurate(taut, features, target)


@pytest.mark.parametrize("rows", [FEW, MANY])
@pytest.mark.parametrize("noise", [1e-1, 2e-2, 1e-3, 1e-6, 1e-10, 1e-13, 1e-15])
def test_near_perfect_fits(taut, rows, noise):
    rng = np.random.default_rng(rows)
    matrix = np.round(conditioned(rng, rows, 3, 2), 4)
    features = [Decimals.near(column, 4) for column in matrix.T]
    line = sum(x.digits * b for x, b in zip(features, [3, -2, 1], strict=True)) * 10**16
    target = Decimals(line + Decimals.near(noise * rng.normal(size=rows), 20).digits, -20)
    assert_accurate(taut, features, target)


@pytest.mark.parametrize(
    "arrange",
    [
        lambda rng, x: np.sort(x),
        lambda rng, x: x + np.arange(len(x)),
        lambda rng, x: np.exp(np.sort(x) * 4),
        lambda rng, x: np.where(np.arange(len(x)) < 20, x + 1e7, x),
        lambda rng, x: np.where(np.arange(len(x)) == len(x) - 1, 1e9, x),
        lambda rng, x: np.where(x > 1, 0.1, 0.7),
    ],
    ids=["sorted", "trending", "growing", "far start", "far end", "two values"],
)
def test_any_order_of_rows(taut, arrange):
    rng = np.random.default_rng(1)
    matrix = rng.normal(size=(MANY, 3))
    matrix[:, 0] = arrange(rng, matrix[:, 0])
    features = [Decimals.near(column, 6) for column in matrix.T]
    assert_accurate(taut, features, Decimals.near(noisy_target(rng, matrix), 6))


@pytest.mark.parametrize("rows", [FEW, MANY])
@pytest.mark.parametrize("offset", [0, 30, 10**4, 10**9, 10**12])
def test_no_intercept(taut, rows, offset):
    rng = np.random.default_rng([rows, offset])
    matrix = conditioned(rng, rows, 3, 2)
    features = [Decimals.near(column, 6, offset) for column in matrix.T]
    assert_accurate(taut, features, Decimals.near(noisy_target(rng, matrix), 6), intercept=False)


@pytest.mark.parametrize("rows", [FEW, MANY])
@pytest.mark.parametrize("offset", [0, 2000, 1_700_000_000])
def test_a_slope_for_each_level_far_from_the_origin(taut, rows, offset):
    rng = np.random.default_rng([rows, offset])
    level = rng.permutation(np.arange(rows) % 3)
    x = Decimals.near(5 * rng.normal(size=rows), 3, offset)
    y = Decimals.near(level + rng.normal(size=rows), 4)
    table = taut.table("d.csv", {"x": x.cells(), "g": ["abc"[k] for k in level], "y": y.cells()})
    dummies = [indicator(level == k) for k in (1, 2)]
    slopes = [Decimals(x.digits * dummy.digits, x.exponent) for dummy in dummies]
    result = taut.json("fit", table, "y ~ x * g")
    assert ExactFit([x, *dummies, *slopes], y).digits(result) >= PROMISED_DIGITS


@pytest.mark.parametrize("rows", [FEW, MANY])
def test_a_difference_of_timestamps_keeps_its_digits(taut, rows):
    rng = np.random.default_rng(rows)
    start = Decimals.near(1e6 * rng.normal(size=rows), 0, 1_700_000_000_000_000_000)
    duration = Decimals.near(rng.uniform(1, 900, size=rows), 0)
    target = Decimals.near(duration.digits.astype(float) + rng.normal(size=rows), 3)
    result = fit(taut, [start, Decimals(start.digits + duration.digits)], target, "y ~ I(x2 - x1)")
    assert ExactFit([duration], target).digits(result) >= PROMISED_DIGITS


@pytest.mark.parametrize(("width", "condition"), [(250, 2), (270, 2), (270, 300), (270, 1e4)])
def test_wide_models(taut, width, condition):
    """Past 256 columns the solve is in doubles first. One exact step of refinement shows by how
    much an answer is off, without a rational inverse of that size."""
    rng = np.random.default_rng(width)
    matrix = np.rint(1e7 * conditioned(rng, 700, width, condition)).astype(np.int64)
    target = np.rint(noisy_target(rng, matrix, 1e7)).astype(np.int64)
    result = fit(taut, [Decimals(column) for column in matrix.T], Decimals(target))

    design = np.column_stack([np.ones(len(target), dtype=np.int64), matrix])
    estimates = np.array([Fraction(row["estimate"]) for row in result["coefficients"]])
    gradient = design.T @ target - (design.T @ design).astype(object).dot(estimates)
    miss = np.linalg.solve((design.T @ design).astype(float), gradient.astype(float))
    scales = np.maximum(abs(estimates[1:].astype(float)), target.std() / matrix.std(axis=0))
    assert max(abs(miss[1:]) / scales) < 10.0**-PROMISED_DIGITS


@pytest.mark.parametrize("rows", [FEW, MANY])
@pytest.mark.parametrize("condition", [1e11, 1e12])
def test_a_further_pass_mends_what_precise_sums_cannot(taut, rows, condition):
    rng = np.random.default_rng(int(condition))
    matrix = conditioned(rng, rows, 3, condition)
    features = [Decimals.near(column, 18, 5) for column in matrix.T]
    assert_accurate(taut, features, Decimals.near(noisy_target(rng, matrix), 15))


def test_what_cannot_be_trusted_is_refused_with_its_cause(taut):
    rng = np.random.default_rng(5)
    a, noise, other, y = rng.normal(size=(4, FEW))
    table = taut.table("d.csv", {"a": a, "other": other, "b": a + 3e-14 * noise, "y": y})
    assert "can be trusted: a, b\n" in taut.error("fit", table, "y ~ .")


def test_predictions_and_intervals_far_from_the_origin(taut):
    rng = np.random.default_rng(3)
    t = Decimals.near(50 * rng.normal(size=30), 0, 1_700_000_000_000_000_000)
    y = Decimals.near((t.digits - t.digits[0]).astype(float) / 7 + rng.normal(size=30), 3)
    fit(taut, [t], y, "y ~ x1", "--save", "model.json")
    exact = ExactFit([t], y)
    new = 1_700_000_000_000_000_333
    text = taut.output("predict", "model.json", taut.write("new.csv", f"x1\n{new}\n"), "--interval")
    centre, low, high = map(float, text.splitlines()[1].split(","))
    leverage = np.dot([1, new], np.dot(exact.inverse, [1, new]))
    t_975_on_28_degrees = 2.048407141795244
    half = t_975_on_28_degrees * float(root(exact.variance * (1 + leverage)))
    assert centre == pytest.approx(float(np.dot(exact.estimates, [1, new])), rel=1e-14)
    assert (high - low) / 2 == pytest.approx(half, rel=1e-12)
    scored = taut.json("score", "model.json", "d.csv")
    assert scored["test"]["mse"] == pytest.approx(float(exact.residual_sum / 30), rel=1e-12)


@pytest.mark.parametrize("copies", [1, 40_000])
@pytest.mark.parametrize(
    ("rows", "formula", "dependency"),
    [
        ("1,0,0,1\n1,0,0,2\n0,1,0,4\n0,1,0,5\n", "y ~ a + b", "b = 1 - a"),
        ("0.1,0.7,0.8,1.5\n0.4,0.2,0.6,0.8\n0.9,0.3,1.2,1.5\n2,1,3,1\n", "y ~ .", "c = a + b"),
        ("1e-90,3,2e90,1\n2e-90,1,4e90,2\n7e-90,4,14e90,4\n", "y ~ a + c", "c = 2e+180 * a"),
        ("1,0.3,0,1\n2,0.30000000000000004,0,3\n3,0.3,0,2\n", "y ~ a + b", "b = 0.3"),
        ("10,50,0,1\n25,77,0,3\n-3,26.6,0,2\n", "y ~ a + b", "b = 32 + 1.8 * a"),
        ("0.3,0.1,0.2,1\n0.9,0.7,0.2,3\n1.1,0.4,0.7,2\n", "y ~ I(a - b - c)", "I(a - b - c) = 0"),
    ],
)
def test_an_aliased_column_is_explained(taut, copies, rows, formula, dependency):
    result = taut.json("fit", taut.write("d.csv", "a,b,c,y\n" + rows * copies), formula)
    estimates = [row["estimate"] for row in result["coefficients"]]
    assert estimates.index(None) == len(estimates) - 1
    [note] = [note for note in result["notes"] if note["code"] == "aliased"]
    assert note["message"].endswith(f"{dependency}.")


def test_large_integers_that_differ_by_little_are_not_aliased(taut):
    rng = np.random.default_rng(4)
    first = Decimals.near(1e12 * rng.normal(size=FEW), 0, 10**18)
    second = Decimals(first.digits + Decimals.near(3 * rng.normal(size=FEW), 0).digits)
    assert_accurate(taut, [first, second], Decimals.near(rng.normal(size=FEW), 3))


def test_a_perfect_fit_has_no_error_and_no_t_statistic(taut):
    result = taut.json("fit", taut.write("d.csv", "x,y\n0.1,0.3\n0.2,0.6\n0.7,2.1\n"), "y ~ x")
    assert [row["estimate"] for row in result["coefficients"]] == [0, 3]
    assert [row["statistic"] for row in result["coefficients"]] == [None, None]
    assert (result["residual_sd"], result["train"]["r2"]) == (0, 1)


@pytest.mark.parametrize("formula", ["y ~ x + g + z", "y ~ 0 + g + x + z", "y ~ x + g + z + w"])
def test_a_factor_of_many_levels_with_a_rare_reference(taut, formula):
    """Such a factor is eliminated first. `w` depends on the level alone, and so is aliased."""
    rng = np.random.default_rng(6)
    level = np.concatenate([[0, 0], np.arange(1, 400), rng.integers(1, 400, size=3000)])
    x, z, noise = np.round(rng.normal(size=(3, len(level))), 3)
    y = np.round(x - z + level / 100 + noise, 3)
    columns = {"x": x, "g": [f"g{k:03}" for k in level], "z": z, "w": level % 7, "y": y}
    result = taut.json("fit", taut.table("d.csv", columns), formula)

    dummies = level[:, None] == np.arange(400)
    parts = [dummies, x, z] if "0 +" in formula else [np.ones(len(y)), x, dummies[:, 1:], z]
    design = np.column_stack(parts)
    estimates, [residual_sum], *_ = np.linalg.lstsq(design, y)
    variances = (np.linalg.pinv(design) ** 2).sum(axis=1) * residual_sum / (len(y) - 402)
    rows = result["coefficients"]
    assert [row["estimate"] for row in rows[:402]] == pytest.approx(estimates, abs=1e-11)
    assert [row["std_error"] for row in rows[:402]] == pytest.approx(variances**0.5, rel=1e-11)
    assert [row["estimate"] for row in rows[402:]] == [None] * ("w" in formula)
