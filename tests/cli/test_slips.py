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


def test_a_dot_leaves_out_a_row_counter_and_a_mostly_empty_column(taut):
    rows = range(40)
    table = {"Id": rows, "x": [n * n % 13 for n in rows], "y": [n + n % 3 for n in rows]}
    taut.table("e.csv", table | {"snow": [n if n % 10 == 0 else None for n in rows]})
    result = taut.json("fit", "e.csv", "y ~ .")
    assert result["coefficients"] == taut.json("fit", "e.csv", "y ~ x")["coefficients"]
    assert result["rows"]["used"] == 40
    [note] = result["notes"]
    assert "Id, which numbers the rows; snow, which is mostly empty" in note["message"]
    assert list(taut.estimates("fit", "e.csv", "y ~ . + Id")) == ["(Intercept)", "x", "Id"]


@pytest.mark.parametrize(
    ("terms", "noted"),
    [("store", True), (".", True), ("factor(store)", False), ("staff", False), ("day", False)],
)
def test_a_code_that_is_fitted_as_a_quantity_is_pointed_out(taut, terms, noted):
    rows = range(1, 29)
    table = {"store": [n % 5 for n in rows], "staff": [n % 4 for n in rows], "y": rows}
    taut.table("e.csv", table | {"day": [f"2024-02-{n:02}" for n in rows]})
    notes = taut.json("fit", "e.csv", f"y ~ {terms}", "--where", "store < 9")["notes"]
    messages = [note["message"] for note in notes if note["code"] == "code_as_number"]
    assert ["factor(store)" in message for message in messages] == [True] * noted
