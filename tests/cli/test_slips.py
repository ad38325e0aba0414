"""Formulas and conditions that R's notation allows, but that their writer seldom meant."""

import pytest


@pytest.fixture(autouse=True)
def data(taut):
    rows = range(1, 31)
    taut.table(
        "d.csv",
        {"y": [n * n % 17 + n for n in rows], "a": list(rows), "b": [1 + n % 4 for n in rows]},
    )


def test_a_minus_that_removes_nothing_gets_a_note_and_the_model_still_loads(taut):
    result = taut.json("fit", "d.csv", "y ~ a - b", "--save", "m.json")
    assert [row["name"] for row in result["coefficients"]] == ["(Intercept)", "a"]
    [note] = result["notes"]
    assert note["code"] == "left_out"
    assert "minus before b" in note["message"]
    assert taut.json("score", "m.json", "d.csv")["notes"] == []


def test_a_bare_value_in_a_condition_is_refused(taut):
    assert "3 is a value" in taut.error("fit", "d.csv", "y ~ a", "--where", "b == 2 | 3")


@pytest.mark.parametrize("command", ["evaluate", "compare"])
def test_no_error_is_reported_for_a_feature_that_needs_the_target(taut, command):
    assert 'needs column "y"' in taut.error(command, "d.csv", "log(y) ~ a + I(Y/b)")
    taut.output(command, "d.csv", "I(y/b) ~ a + b")


def test_such_a_formula_can_still_be_fitted_and_scored(taut):
    taut.output("fit", "d.csv", "log(y) ~ y", "--save", "m.json")
    taut.output("score", "m.json", "d.csv")
