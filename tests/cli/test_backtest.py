"""Backtests and naive forecasts, against the slow forecaster of panels.py."""

import numpy as np
import pytest

from panels import (
    CLOCKS,
    DAYS,
    Fill,
    Lag,
    Mean,
    Model,
    Plan,
    X,
    Y,
    backtest,
    by_place,
    close_to,
    errors,
    log,
    random_panel,
    same_figures,
    save,
)
from test_lags import TERMS

USUAL = [X, Lag(Y, 1), Lag(Mean(Y, 5), 2)]
LOGGED = [X, Lag(log(Y), 1), log(Lag(Mean(Y, 5), 2))]
MODELS = {
    "plain": Model(USUAL),
    "no lags": Model([X]),
    "long lags": Model([Lag(Y, 12)]),
    "where": Model(USUAL, where=True),
    "weights": Model(USUAL, weights=True),
    "each": Model(USUAL, each=True),
    "log": Model(LOGGED, "log({})"),
    "log, original": Model(LOGGED, "log({})", original=True),
    "log1p, original": Model(USUAL, "log1p({})", original=True),
    "sqrt, original": Model(USUAL, "sqrt({})", original=True),
    "everything": Model(LOGGED, "log({})", original=True, where=True, weights=True, each=True),
}
PLANS = {
    "one block": Plan(9),
    "one step": Plan(6, horizon=1),
    "uneven blocks": Plan(10, horizon=4, season=3),
    "gap": Plan(8, horizon=4, gap=2),
    "folds": Plan(6, horizon=3, folds=3),
    "gap over a fold": Plan(3, folds=3, gap=4),
}


def evaluate(taut, model, panel, plan, clock=DAYS, options=()):
    """The JSON, and the predictions by place."""
    arguments = [*model.arguments(clock), *plan.arguments(panel, clock), *options]
    result = taut.json("evaluate", save(taut, panel, clock), *arguments, "-o", "out.csv")
    return result, by_place((taut.folder / "out.csv").read_text(), clock)


def assert_backtests_alike(taut, model, panel, plan, clock=DAYS):
    result, predictions = evaluate(taut, model, panel, plan, clock)
    scored = backtest(model, panel, plan, clock)
    assert predictions == close_to({row.place: row.prediction for row in scored})
    assert same_figures(result["test"], errors(scored))
    for fold, found in enumerate(result["folds"] if plan.folds > 1 else []):
        assert same_figures(found["test"], errors([row for row in scored if row.fold == fold]))

    if plan.horizon or model.terms != [X]:
        steps = {found["step"]: found["test"] for found in result["steps"]}
        for step in {*steps, *(row.step for row in scored)}:
            assert same_figures(steps[step], errors([row for row in scored if row.step == step]))

    for name in ["last", "recent", "mean"] + ["seasonal"] * bool(plan.season or clock.season):
        assert same_figures(result["naive"][name], errors(scored, name)), name


@pytest.mark.parametrize("plan", PLANS)
@pytest.mark.parametrize("model", MODELS)
def test_each_model_under_each_plan(taut, model, plan):
    panel = random_panel([list(MODELS).index(model), list(PLANS).index(plan)])
    assert_backtests_alike(taut, MODELS[model], panel, PLANS[plan])


@pytest.mark.parametrize(("seed", "name"), list(enumerate(TERMS)))
def test_each_kind_of_term_takes_earlier_predictions(taut, seed, name):
    plan = Plan(14, horizon=7, gap=seed % 2)
    assert_backtests_alike(taut, Model(TERMS[name]), random_panel(seed, shops=6), plan)


@pytest.mark.parametrize("clock", CLOCKS)
def test_each_clock_has_its_season(taut, clock):
    panel = random_panel(40, ticks=90)
    assert_backtests_alike(taut, Model(USUAL), panel, Plan(15, horizon=6), CLOCKS[clock])


def test_more_series_than_a_batch_holds(taut):
    model = Model([Fill(Lag(Y, 1), 60), X])
    assert_backtests_alike(taut, model, random_panel(41, shops=300, ticks=16), Plan(2))


@pytest.mark.parametrize("loss", ["squared", "absolute"])
@pytest.mark.parametrize("model", MODELS)
def test_no_target_after_an_origin_changes_a_prediction_made_from_it(taut, model, loss):
    random = np.random.default_rng([list(MODELS).index(model), len(loss)])
    plan = Plan(6, horizon=int(random.integers(2, 7)), folds=2, gap=int(random.integers(3)))
    panel, options = random_panel(random), ["--loss", loss]
    _, before = evaluate(taut, MODELS[model], panel, plan, options=options)

    for block in (block for cut in plan.cuts(panel) for block in plan.blocks(cut)):
        changed = {
            place: row | {"y": random.uniform(1, 500)}
            for place, row in panel.items()
            if place[1] >= block.start - plan.gap
        }
        _, after = evaluate(taut, MODELS[model], panel | changed, plan, options=options)
        made = {place: value for place, value in before.items() if place[1] < block.stop}
        assert made
        assert {place: after.get(place) for place in made} == pytest.approx(made, rel=1e-11)


def test_compare_backtests_each_formula_on_its_own_predictions(taut):
    panel, plan = random_panel(42, holes=0), Plan(8, horizon=4, folds=2)
    models = [Model(USUAL), Model([Lag(Y, 1)]), Model(LOGGED, "log({})", original=True)]
    formulas = [model.arguments()[0] for model in models]
    options = ["--series", "shop", *plan.arguments(panel)]
    result = taut.json("compare", save(taut, panel), *formulas, *options)
    expected = sorted(errors(backtest(model, panel, plan))["mse"] for model in models)
    assert [model["test"]["mse"] for model in result["models"]] == close_to(expected)


@pytest.mark.parametrize("split", [["--random"], ["--group", "shop"]])
def test_lags_of_the_target_cannot_be_shuffled(taut, split):
    data, options = save(taut, random_panel(43)), ["--series", "shop", *split]
    assert split[0] in taut.error("evaluate", data, "y ~ lag(y, 1d)", *options)
    assert taut.json("evaluate", data, "y ~ lag(x, 1d)", *options)["test"]["rows"] > 0


def test_a_quantile_cannot_stand_in_for_the_target(taut):
    command = ["evaluate", save(taut, random_panel(44)), "--series", "shop", "--test", "14d"]
    command += ["y ~ lag(y, 7d)", "--quantile", 0.9]
    assert "horizon" in taut.error(*command, "--horizon", "8d")
    assert taut.json(*command, "--horizon", "7d")["test"]["rows"] > 0


def test_a_horizon_is_a_multiple_of_the_step(taut):
    data = save(taut, random_panel(45), CLOCKS["weeks"])
    message = taut.error("evaluate", data, "y ~ lag(y, 1w)", "--series=shop", "--horizon=10d")
    assert "--horizon" in message
    assert "step" in message


def test_repeated_dates_have_naive_forecasts_only_once_the_series_is_named(taut):
    command = ["evaluate", save(taut, random_panel(46)), "y ~ x", "--test", "7d"]
    assert "naive" not in taut.json(*command)
    done = taut.run(*command)
    assert "--series shop" in done.stdout + done.stderr
    assert "naive_wins" in [note["code"] for note in taut.json(*command, "--series=shop")["notes"]]
