"""--solver gd reaches the exact fit, or says that it did not."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from test_inference import FORMULA, field, shops


@pytest.mark.parametrize(
    "arguments",
    [
        [FORMULA],
        [FORMULA, "--weights", "weight", "--se", "hc3"],
        ["y ~ 0 + x + kind"],
        ["y ~ x + I(2 * x) + z"],
        ["y ~ I(x + 1e12) + I(z * 1e-150)"],
        ["I(3 + 2 * x + 2e9) ~ I(x + 1e9) + z"],
        ["y ~ 1"],
        ["I(0 * y + 7) ~ x"],
    ],
)
def test_descent_reaches_the_exact_fit(taut, arguments):
    command = ["fit", taut.table("d.csv", shops(300)), *arguments]
    exact, descended = taut.json(*command), taut.json(*command, "--solver", "gd")
    for name in ["estimate", "std_error"]:
        assert_allclose(field(descended, name), field(exact, name), rtol=1e-9, atol=1e-11)
    losses = descended["loss_history"]
    assert losses[-1] == pytest.approx(exact["train"]["mse"], rel=1e-12, abs=1e-20)
    assert losses == sorted(losses, reverse=True)
    assert "loss_history" not in exact


def test_the_first_step_goes_down_the_gradient_from_the_mean(taut):
    table = shops(300)
    y, x = table["y"], np.column_stack([table["x"], table["x"] ** 2])
    result = taut.json("fit", taut.table("d.csv", table), "y ~ poly(x, 2)", "--solver", "gd")
    standard = (x - x.mean(axis=0)) / x.std(axis=0)
    rate = 1 / (1 + np.corrcoef(x.T)[0, 1])
    after = y - y.mean() - standard @ (rate * standard.T @ y / len(y))
    assert_allclose(result["loss_history"][:2], [y.var(), np.mean(after**2)], rtol=1e-10)


def test_descent_serves_an_evaluation(taut):
    command = ["evaluate", taut.table("d.csv", shops(300)), FORMULA]
    exact, descended = taut.json(*command), taut.json(*command, "--solver", "gd")
    assert descended["test"]["mse"] == pytest.approx(exact["test"]["mse"], rel=1e-10)
    assert descended["loss_history"][-1] == pytest.approx(exact["train"]["mse"], rel=1e-10)


def test_descent_says_when_it_does_not_converge(taut):
    command = ["fit", taut.table("d.csv", shops(300)), "y ~ z + poly(x + 2000, 3)"]
    taut.output(*command)
    message = taut.error(*command, "--solver", "gd", "--save", "model.json")
    assert "did not converge" in message
    assert "--solver exact" in message
    assert not (taut.folder / "model.json").exists()


def test_descent_stops_as_soon_as_its_gradient_is_flat(taut):
    """Uncorrelated columns of one size take one step and what mends its rounding."""
    a, b = np.tile([1, 1, -1, -1], 5), np.tile([1, -1, 1, -1], 5)
    steps = []
    for share in [0, 1, 5, 25]:
        taut.table("d.csv", {"a": a, "b": b + share * a, "y": 3 * a - b + a * b})
        result = taut.json("fit", "d.csv", "y ~ a + b", "--solver", "gd")
        assert_allclose(field(result, "estimate"), [0, 3 + share, -1], rtol=1e-13, atol=1e-13)
        steps.append(len(result["loss_history"]) - 1)
    assert steps[0] <= 3
    assert steps == sorted(set(steps))
