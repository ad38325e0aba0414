"""Ridge, the lasso and the elastic net, against their optimality conditions and other solvers."""

import json
from decimal import Decimal
from itertools import pairwise

import numpy as np
import pytest
from pytest import approx
from sklearn.linear_model import enet_path

from shrinkage import assert_optimal, estimates, generate, save, units

ALPHAS = {"ridge": 0.0, "lasso": 1.0, "elastic": 0.5}
# The rows are summed, kept and then multiplied, or kept as columns.
SHAPES = {"tall": (900, 8), "short": (90, 30), "wide": (40, 110)}


def solve(x, y, w, alpha, lambdas, scales=None):
    """A row of coefficients for each lambda, by scikit-learn or by the closed form."""
    means, mean = np.average(x, 0, w), np.average(y, 0, w)
    scales = units(x, w) if scales is None else scales
    roots = np.sqrt(w / w.mean())
    z, target = (x - means) / scales * roots[:, None], (y - mean) * roots
    if alpha == 0:
        u, s, vt = np.linalg.svd(z, full_matrices=False)
        slopes = s / (s**2 + len(y) * lambdas[:, None]) * (target @ u) @ vt
    else:
        slopes = enet_path(z, target, l1_ratio=alpha, alphas=lambdas, tol=1e-13, max_iter=10**6)[
            1
        ].T
    return np.column_stack([mean - slopes / scales @ means, slopes / scales])


@pytest.mark.parametrize("kind", ALPHAS)
@pytest.mark.parametrize("shape", SHAPES)
def test_the_optimality_conditions_hold(taut, kernel, shape, kind):
    x, y, rng = generate(*SHAPES[shape], correlation=0.97)
    w = rng.choice([0.2, 1, 5], len(y))
    data = save(taut, x, y, w=w)
    for strength in ["min", 0.3, 1e-4]:
        options = ["--penalty", kind, "--lambda", strength, "--weights", "w"]
        result = taut.json("fit", data, "y ~ .", *options)
        b = estimates(result)
        assert_optimal(x, y, w, b[1:], b[0], result["penalty"])
        assert result["train"]["mse"] == approx(np.average((y - b[0] - x @ b[1:]) ** 2, 0, w))
        result = taut.json("fit", data, "y ~ 0 + .", *options)
        assert_optimal(x, y, w, estimates(result), None, result["penalty"])


@pytest.mark.parametrize("kind", ALPHAS)
@pytest.mark.parametrize("shape", [(400, 260), (220, 330)])
def test_they_hold_when_hundreds_of_columns_come_and_go(taut, shape, kind):
    x, _, rng = generate(*shape, correlation=0.95)
    y = x @ rng.normal(0, 0.01, shape[1]) + rng.normal(size=shape[0])
    result = taut.json("fit", save(taut, x, y), "y ~ .", "--penalty", kind, "--lambda", 1e-4)
    b = estimates(result)
    assert_optimal(x, y, np.ones(len(y)), b[1:], b[0], result["penalty"])
    assert result["penalty"]["nonzero"] > 200


def test_a_tuned_elastic_net_is_optimal_between_two_factorings(taut):
    x, _, rng = generate(400, 250, correlation=0.5)
    y = x @ rng.normal(0, 0.01, 250) + rng.normal(size=400)
    result = taut.json("fit", save(taut, x, y), "y ~ .", "--penalty", "elastic", "--alpha", 0.2)
    b = estimates(result)
    assert_optimal(x, y, np.ones(400), b[1:], b[0], result["penalty"])
    assert result["penalty"]["nonzero"] > 200


def backtest(rows, gap=0):
    cuts = np.arange(12) * rows // 11
    order = np.arange(rows)
    return [(order < a - gap, (order >= a) & (order < b)) for a, b in pairwise(cuts[1:])]


@pytest.mark.parametrize("split", ["dates", "gap", "groups"])
@pytest.mark.parametrize("kind", ALPHAS)
@pytest.mark.parametrize("shape", [(900, 8), (110, 9), (44, 50)])
def test_tuning_matches_separate_fits_of_folds_of_the_split_s_kind(taut, shape, kind, split):
    rows, columns = shape
    x, y, rng = generate(rows + 10, columns, correlation=0.4)
    w = rng.choice([0.5, 1, 3], rows + 10)
    if split == "groups":
        shop = rng.permutation(rows + 10) % 8
        data = save(taut, x, y, w=w, shop=shop)
        options = ["--group", "shop", "--test", 1, "--output", "held.csv"]
    else:
        data = save(taut, x, y, w=w, day=np.datetime64("2020-01-01") + np.arange(rows + 10))
        options = ["--test", 9, "--gap", 1] if split == "gap" else ["--test", 10]
    result = taut.json("evaluate", data, "y ~ .", "--penalty", kind, "--weights", "w", *options)
    if split == "groups":
        line = int((taut.folder / "held.csv").read_text().splitlines()[1].split(",")[0])
        fitted = shop != shop[line - 2]
        folds = [(shop[fitted] != s, shop[fitted] == s) for s in set(shop[fitted])]
    else:
        fitted, folds = np.arange(rows + 10) < rows, backtest(rows, gap=split == "gap")
    x, y, w = x[fitted], y[fitted], w[fitted]

    path = result["penalty"]["path"]
    lambdas = np.array([step["lambda"] for step in path])
    errors = []
    for train, test in folds:
        b = solve(x[train], y[train], w[train], ALPHAS[kind], lambdas, units(x, w))
        errors.append(np.average((y[test] - b[:, :1] - b[:, 1:] @ x[test].T) ** 2, 1, w[test]))
    weights = [w[test].sum() for _, test in folds]
    mse = np.average(errors, 0, weights)
    se = np.sqrt(np.average((errors - mse) ** 2, 0, weights) / (len(folds) - 1))
    assert [step["rmse"] for step in path] == approx(np.sqrt(mse), rel=1e-6)
    assert [step["rmse_se"] for step in path] == approx(se / 2 / np.sqrt(mse), rel=1e-5)
    best = np.argmin(mse)
    assert result["penalty"]["lambda"] == lambdas[best]
    whole = solve(x, y, w, ALPHAS[kind], lambdas)
    assert estimates(result) == approx(whole[best], rel=1e-7, abs=1e-8)
    assert [step["nonzero"] for step in path[1:]] == np.count_nonzero(whole[1:, 1:], 1).tolist()


@pytest.mark.parametrize(("shape", "depth"), [("tall", 1e-4), ("wide", 1e-2)])
def test_the_path_falls_from_where_all_are_zero_and_1se_takes_the_strongest(taut, shape, depth):
    x, y, _ = generate(*SHAPES[shape])
    penalty = taut.json("fit", save(taut, x, y), "y ~ .", "--penalty", "lasso", "--lambda", "1se")[
        "penalty"
    ]
    first = np.abs((x - x.mean(0)).T @ y / x.std(0)).max() / len(y)
    path = penalty["path"]
    assert [step["lambda"] for step in path] == approx(np.geomspace(first, first * depth, 100))
    assert path[0]["nonzero"] == 0 < path[1]["nonzero"]
    best = min(path, key=lambda step: step["rmse"])
    good = [step["lambda"] for step in path if step["rmse"] <= best["rmse"] + best["rmse_se"]]
    assert penalty["lambda"] == max(good) > best["lambda"]


@pytest.mark.parametrize("seed", range(4))
def test_a_column_that_starts_small_does_not_choose_the_penalty(taut, seed):
    rng = np.random.default_rng(seed)
    step = np.arange(700)
    x = rng.normal(size=(700, 3))
    x[:, 2] = rng.random(700) * np.where(step < 300, 1e-3, 2)
    data = save(taut, x, x.sum(1) + rng.normal(size=700), day=np.datetime64("2020-01-01") + step)
    plain = taut.json("evaluate", data, "y ~ .")["test"]["rmse"]
    assert taut.json("evaluate", data, "y ~ .", "--penalty", "ridge")["test"]["rmse"] < 1.03 * plain


@pytest.mark.parametrize("kind", ALPHAS)
def test_a_target_in_millions_is_not_crushed(taut, kind):
    x, y, _ = generate(900, 8)
    data = save(taut, x, y * 1e6)
    plain = taut.json("evaluate", data, "y ~ .")["test"]["rmse"]
    assert taut.json("evaluate", data, "y ~ .", "--penalty", kind)["test"]["rmse"] < 1.02 * plain


@pytest.mark.parametrize("kind", ["ridge", "lasso"])
@pytest.mark.parametrize("shape", SHAPES)
def test_units_and_offsets_change_nothing(taut, shape, kind):
    x, y, _ = generate(*SHAPES[shape])
    x, y = x.round(2), y.round(3)
    plain = taut.json("fit", save(taut, x, y), "y ~ .", "--penalty", kind)
    moved = x.astype(object)
    moved[:, 0] = [Decimal(str(value)) + 10**13 for value in x[:, 0]]
    moved[:, 3] = [f"{value}e-200" for value in x[:, 3]]
    moved[:, -1] = [f"{value}e170" for value in x[:, -1]]
    far = [f"{Decimal(str(value)) + 10**12}e60" for value in y]
    result = taut.json("fit", save(taut, moved, far), "y ~ .", "--penalty", kind)
    factors = np.full(x.shape[1], 1e60)
    factors[[3, -1]] *= [1e200, 1e-170]
    assert estimates(result)[1:] / factors == approx(estimates(plain)[1:], rel=1e-9, abs=1e-12)
    assert result["train"]["rmse"] == approx(plain["train"]["rmse"] * 1e60, rel=1e-9)


@pytest.mark.parametrize("kind", ALPHAS)
@pytest.mark.parametrize("rows", [12, 60, 2000])
def test_levels_are_all_kept_and_not_scaled_and_copies_do_no_harm(taut, rows, kind):
    x, y, rng = generate(rows, 4)
    g, h = rng.permutation(rows) % 9, rng.permutation(rows) % 2
    y = y + 3 * np.sin(g) + h * x[:, 0] / 20
    x = np.column_stack([x, 3 - 2 * x[:, 0], x[:, 1] + x[:, 2], np.full(rows, 0.1)])
    data = save(taut, x, y, g=[f"g{level}" for level in g], h=np.array(["u", "v"])[h])
    numbers = np.column_stack([x[:, :-1], np.eye(2)[h] * x[:, :1]])
    matrix = np.column_stack([x[:, :-1], np.eye(9)[g], np.eye(2)[h], numbers[:, -2:]])
    scales = np.insert(numbers.std(0), 6, np.ones(11))
    for strength in ["min", 1e-3, 0]:
        result = taut.json("fit", data, "y ~ . + x0:h", "--penalty", kind, "--lambda", strength)
        b = estimates(result)
        assert_optimal(
            matrix, y, np.ones(rows), np.delete(b, [0, 7]), b[0], result["penalty"], scales
        )
        assert b[7] == 0
        if strength != 0:
            assert b[5] == (0 if kind == "lasso" else approx(-b[1] / 2))
        assert not result["notes"]


def test_a_column_of_ones_stands_in_for_the_intercept(taut):
    x, y, _ = generate(100, 5)
    data = save(taut, x, y, one=np.ones(100))
    usual = estimates(taut.json("fit", data, "y ~ . - one", "--penalty", "lasso"))
    own = estimates(taut.json("fit", data, "y ~ 0 + .", "--penalty", "lasso"))
    assert np.roll(own, 1) == approx(usual, rel=1e-9)


def test_recorded_values_of_glmnet(taut):
    """record_glmnet.R wrote them."""
    recorded = json.loads((taut.examples.parent / "tests/cli/glmnet.json").read_text())
    for case in recorded:
        result = taut.json(
            "fit",
            taut.examples / case["data"],
            case["formula"],
            "--penalty",
            "lasso",
            "--lambda",
            case["lambda"],
            *case["options"],
        )
        assert estimates(result) == approx(case["coefficients"], rel=1e-8, abs=1e-10)


@pytest.mark.parametrize("kind", ALPHAS)
@pytest.mark.parametrize("strength", ["min", 0.05])
def test_each_level_is_fitted_as_if_it_were_alone(taut, kind, strength):
    x, y, rng = generate(700, 6)
    shop = rng.choice(["a", "b", "c"], 700, p=[0.7, 0.29, 0.01])
    data = save(taut, x, y + (shop == "b") * x[:, 1] / 9, shop=shop)
    options = ["--penalty", kind, "--lambda", strength]
    result = taut.json("fit", data, "y ~ . - shop", *options, "--each", "shop", "--save", "m.json")
    predictions = np.array(taut.output("predict", "m.json", data).split()[1:], float)
    for level in result["each"]:
        alone = taut.json(
            "fit", data, "y ~ . - shop", *options, "--where", f"shop == '{level['level']}'"
        )
        b, own = estimates(alone), shop == level["level"]
        assert estimates(level) == approx(b, rel=1e-8, abs=1e-10)
        assert level["penalty"]["lambda"] == approx(alone["penalty"]["lambda"])
        assert level["train"]["mse"] == approx(alone["train"]["mse"])
        assert predictions[own] == approx(b[0] + x[own] @ b[1:])


@pytest.mark.parametrize("split", ["--random", "--time t", "--group shop", "--last --gap 2"])
@pytest.mark.parametrize("shape", [(9000, 4), *SHAPES.values()])
def test_a_fold_s_own_rows_never_change_its_fit(taut, shape, split):
    x, y, rng = generate(*shape)
    more = {"t": rng.permutation(len(y)), "shop": rng.integers(15, size=len(y))}
    command = [
        "evaluate",
        "d.csv",
        "y ~ . - t - shop",
        "--penalty",
        "lasso",
        "--folds",
        3,
        *split.split(),
    ]

    def held_out():
        save(taut, x, y, **more)
        taut.output(*command, "--output", "held.csv")
        return np.genfromtxt(taut.folder / "held.csv", delimiter=",", names=True)

    before = held_out()
    second = before["fold"] == 2
    rows = before["line"][second].astype(int) - 2
    y[rows] *= -1e3
    x[rows[1::2]] *= 50
    after = held_out()
    assert after["prediction"][second][::2].tolist() == before["prediction"][second][::2].tolist()
    assert after["prediction"][~second].tolist() != before["prediction"][~second].tolist()
