"""How the text of --hypothesis is read, and its mistakes."""

import pytest

from sandwiches import panel, write


@pytest.fixture
def odd_names(taut):
    table = panel(200)
    levels = {"t000": "Ayr", "t001": "Hull, east]", "t002": "a = b", "t003": "Hull"}
    table = table.assign(town=table["town"].map(levels), **{"unit price": table["z"]})
    table = table.assign(twice=2 * table["firm"], one=1, **{"2019": table["weight"]})
    table["one_two"] = 1 + table["firm"] % 2
    formula = "y ~ town + `unit price` + x + I(x^2 - 1) + `2019` + firm + twice + one"
    formula += " + log(x) + factor(one_two)"
    return "fit", write(taut, table), formula


@pytest.mark.parametrize(
    ("text", "weights", "constant"),
    [
        ("town[Hull, east] ]=town[a = b]", {"town[Hull, east]]": 1, "town[a = b]": -1}, 0),
        ("town[Hull, east]] == town[Hull]", {"town[Hull, east]]": 1, "town[Hull]": -1}, 0),
        ("town[Hull] = town[Ayr]", {"town[Hull]": 1}, 0),
        ("town[T.Hull]", {"town[Hull]": 1}, 0),
        ("np.log(x) = C(one_two)[T.2]", {"log(x)": 1, "factor(one_two)[2]": -1}, 0),
        ("`unit price`", {"unit price": 1}, 0),
        ("-(Unit Price + 2) * 3 = 1e1", {"unit price": -3}, -16),
        ("I(x^2-1) + `x` = 2019", {"I(x^2 - 1)": 1, "x": 1}, -2019),
        ("`2019`/2 - -intercept", {"2019": 0.5, "(Intercept)": 1}, 0),
        ("firm + 2*twice = 1", {"firm": 1}, -1),
    ],
)
def test_names_are_found_whatever_they_hold(taut, odd_names, text, weights, constant):
    result = taut.json(*odd_names, "--hypothesis", text)
    estimates = {row["name"].strip("`"): row["estimate"] for row in result["coefficients"]}
    expected = constant + sum(weight * estimates[name] for name, weight in weights.items())
    assert result["hypotheses"][0]["estimate"] == pytest.approx(expected)
    assert result["hypotheses"][0]["text"] == text


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("town[Hul] = 0", 'no coefficient "town[Hul]"|did you mean "town[Hull]"'),
        ("town = 0", "--anova"),
        ("xx = profit", 'no coefficient "xx"'),
        ("x = profit", 'no coefficient "profit"|the coefficients are (Intercept), '),
        ("one = 0", "one is aliased"),
        ("firm = 0", "firm cannot be estimated on its own|hint: the fit"),
        ("twice = 0", "twice cannot be estimated on its own"),
        ("x = 1, 3*x = 3", '"3*x = 3" repeats or contradicts'),
        ("x = town[Hull], x = 0, town[Hull] = 1", '"town[Hull] = 1" repeats or contradicts'),
        ("x = x", "depends on no coefficient"),
        ("town[Ayr] = 0", "reference level"),
        ("x * x = 0", "only by a number"),
        ("x / 0", "divides by 0"),
        ("x > 0", "only equalities"),
        ("2 x = 0", 'should come before "x = 0"'),
        ("(x = 0", "closing bracket"),
        ("x = 0,", "it ends where"),
        ("1e999 * x", "beyond the range"),
        ("(" * 5000, "too deeply"),
    ],
)
def test_a_bad_hypothesis_is_explained(taut, odd_names, text, words):
    error = taut.error(*odd_names, "--hypothesis", text)
    assert all(part in error for part in words.split("|")), error
