"""Formulas and options as people who know R or patsy type them."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

ROWS = 60
RANDOM = np.random.default_rng(0)
TABLE = {
    "y": RANDOM.uniform(1, 9, ROWS),
    "x": RANDOM.uniform(1, 9, ROWS),
    "unit price": RANDOM.normal(size=ROWS),
    "k": RANDOM.integers(0, 4, ROWS),
    "g": RANDOM.choice(["a", "b", "c"], ROWS),
}


@pytest.fixture(autouse=True)
def data(taut):
    taut.table("d.csv", TABLE)


@pytest.mark.parametrize(
    "formula",
    [
        "np.log(y) ~ C(k) + np.sqrt(x) + np.log1p(x) + np.exp(x/9)",
        "np.log10(y) ~ np.log2(x) + np.log10(k + 1)",
        "y ~ C(g, Treatment('b')) + C(k, Treatment(reference=2))",
        "y ~ C(g, Treatment) + C(k, Treatment()) + I(x**2)",
        "y ~ (Q('unit price') + x + np.absolute(Q('unit price')))**2",
        "y ~ np.minimum(x, 5) + np.maximum(Q('unit price'), 0)",
    ],
)
def test_a_formula_for_patsy_gives_its_coefficients(taut, formula):
    expected = smf.ols(formula, pd.DataFrame(TABLE)).fit().params
    estimates = taut.estimates("fit", "d.csv", formula)
    assert sorted(estimates.values()) == pytest.approx(sorted(expected), rel=1e-8)


@pytest.mark.parametrize(
    ("typed", "ours"),
    [
        ("as.factor(k) + x:C(k)", "factor(k) + x:factor(k)"),
        ("relevel(g, 'c')", "factor(g, ref='c')"),
        ("relevel(as.factor(k), ref = '2')", "factor(k, ref=2)"),
        ("i(k, ref=3) + ln(x)", "factor(k, ref=3) + log(x)"),
        ("poly(x, 2, raw=True)", "poly(x, 2)"),
        ("C(Q('k')) + math.cos(x)", "factor(k) + cos(x)"),
    ],
)
def test_a_borrowed_spelling_is_ours_and_survives_saving(taut, typed, ours):
    borrowed = taut.estimates("fit", "d.csv", f"y ~ {typed}", "--save", "typed.json")
    assert borrowed == taut.estimates("fit", "d.csv", f"y ~ {ours}", "--save", "ours.json")
    assert taut.output("predict", "typed.json", "d.csv") == taut.output(
        "predict", "ours.json", "d.csv"
    )


@pytest.mark.parametrize(
    ("typed", "hint"),
    [
        ("bs(x, df=4)", "ns(x, DF)"),
        ("cr(x, 3)", "ns(x, DF)"),
        ("scale(x)", "standardized"),
        ("x + offset(k)", "I(y - z)"),
        ("cbind(x, k)", "one target"),
        ("x + (1|g)", "y ~ x | g"),
        ("(1 + x | g)", "random effect"),
        ("(x > 1 | k > 1)", "I("),
        ("g/x", "a + a:b"),
        ("x %in% g", "a:b"),
        ("x**2", "I(x**2)"),
        ("np.power(x, 2)", "I(x^2)"),
        ("np.where(x > 0, 1, 0)", "I(x > 0)"),
        ("pd.cut(x, 3)", "factor((x > 10)"),
        ("x.shift(1)", "lag(x, 1)"),
        ("d$x", "x for df$x"),
        ("d['x']", 'x for df["x"]'),
        ("{x**2}", "I(x^2)"),
        ("splines::ns(x, 3)", "without its package"),
        ("C(g, Sum)", "same predictions"),
        ("C(g, levels=['b', 'a'])", 'Treatment("level")'),
        ("np.sin(2 * np.pi * x)", "3.14159"),
        ("I(g == TRUE)", "quotes"),
        ("Q(x)", "`Unit price`"),
        ("i(g, x)", "factor(x):z"),
        ("relevel(factor(k), ref=2)", "in quotes"),  # in R, the second level
        ("C(g, Treatment(1))", '"1"'),  # in patsy, the second level
    ],
)
def test_what_would_be_another_model_is_refused_with_our_spelling(taut, typed, hint):
    assert hint in taut.error("fit", "d.csv", f"y ~ {typed}")


def test_a_condition_for_pandas_gets_our_spelling(taut):
    for typed, hint in [("~(x > 1)", "! for not"), ("g.isin(['a'])", 'g == "a" |')]:
        assert hint in taut.error("fit", "d.csv", "y ~ x", "--where", typed)


@pytest.mark.parametrize(
    "options",
    [
        "--se HC3",
        "--se Cluster:g",
        "--loss ABSOLUTE --se None",
        "--folds LOO --solver Exact",
    ],
)
def test_an_options_words_may_be_in_any_letter_case(taut, options):
    typed, plain = (
        taut.json("evaluate", "d.csv", "y ~ x", *words.split())
        for words in (options, options.lower())
    )
    assert typed == plain


def test_a_column_within_an_option_keeps_its_case(taut):
    taut.table("e.csv", TABLE | {"G": TABLE["k"]})
    assert taut.json("fit", "e.csv", "y ~ x", "--se", "CLUSTER:G")["cluster"] == "G"
