"""Slopes in words, and long factors folded into one line."""

import numpy as np
import pytest


@pytest.fixture(autouse=True)
def data(taut):
    random = np.random.default_rng(17)
    x, share, noise = random.uniform(5, 35, 600), random.uniform(0.1, 0.9, 600), random.random(600)
    flag, store = random.integers(0, 2, 600), np.arange(600) % 30
    wobble = random.normal(0, 0.001, 600)
    columns = {
        "Date": np.datetime64("2024-01-01") + np.arange(600),
        "x": x,
        "share": share,
        "salary": x * 3000,
        "flag": flag,
        "noise": noise,
        "store": [f"s{each:02}" for each in store],
        "y": 900 + 19 * x - 50 * share + 7 * flag + wobble,
        "trend": 3 * np.arange(600) + wobble,
        "growth": np.exp(0.3 * x + wobble),
        "demand": x**-2 * np.exp(wobble),
        "by_store": 10 * store + x + wobble,
    }
    taut.table("d.csv", columns)


def sentences(taut, formula, *options):
    lines = taut.output("fit", "d.csv", formula, *options).splitlines()
    return [line.replace(", other things being equal", "") for line in lines if "is about" in line]


def test_the_strongest_slope_comes_first_in_a_step_that_the_rows_have_room_for(taut):
    assert sentences(taut, "y ~ flag + share + x") == [
        "y is about 19 higher for each extra unit of x.",
        "y is about 5.0 lower for each extra 0.1 of share.",
        "y is about 7.0 higher where flag is 1 than where it is 0.",
    ]


@pytest.mark.parametrize(
    ("formula", "sentence"),
    [
        ("log(growth) ~ x", "growth is about 35% higher for each extra unit of x."),
        ("log(demand) ~ log(x)", "demand is about 17% lower for each 10% more x."),
        ("y ~ salary", "y is about 6.3 higher for each extra 1,000 of salary."),
        ("trend ~ Date", "trend is about 30 higher for each 10 days that pass."),
    ],
)
def test_a_slope_is_said_in_the_columns_own_terms(taut, formula, sentence):
    assert sentences(taut, formula) == [sentence]


def test_a_quantiles_slope_is_of_that_quantile(taut):
    (sentence,) = sentences(taut, "y ~ x", "--quantile", "0.9")
    assert sentence.startswith("The 0.9 quantile of y is about 19 higher")


@pytest.mark.parametrize(
    "line",
    [
        "y~x*noise",
        "y~x+x:store",
        "y~x+I(x^2)",
        "y~poly(x,2)",
        "y~x+salary",
        "y~noise",
        "sqrt(y)~x",
        "I(y/x)~x",
        "y~x --se none",
        "y~x --coef 900,19",
    ],
)
def test_a_slope_that_cannot_be_read_alone_gets_no_sentence(taut, line):
    assert sentences(taut, *line.split()) == []


def test_a_long_factor_is_folded_on_a_screen_alone(taut):
    fit = ("fit", "d.csv", "by_store ~ store + x + weekday(Date)")
    text = taut.output(*fit, "--report", "r.html")
    assert "store[s" not in text
    assert "store has 29 coefficients, from 10.0 to 290; --all-levels" in text
    assert text.count("weekday(Date)[") == 6
    assert taut.output(*fit, "--all-levels").count("store[s") == 29
    assert (taut.folder / "r.html").read_text().count('"words">store[s') == 29
    assert sum(name.startswith("store[") for name in taut.estimates(*fit)) == 29


def test_the_report_names_its_data(taut):
    (taut.folder / "d.csv").rename(taut.folder / "<b>.csv")
    taut.output("fit", "<b>.csv", "y ~ x", "--report", "r.html")
    assert "Data: &lt;b&gt;.csv" in (taut.folder / "r.html").read_text()
