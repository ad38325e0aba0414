"""Saving, loading and predicting."""

import csv
import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.formula.api as smf

RELEASED = Path(__file__).parent / "models"


@pytest.fixture
def shops(taut):
    rng = np.random.default_rng(0)
    columns = {
        "x": np.round(rng.normal(50, 5, size=90), 2),
        "shop": rng.choice(["east", "north", "west, upper"], size=90),
        "open": rng.choice(["no", "yes"], size=90),
        "w": rng.integers(1, 5, size=90),
        "y": np.round(rng.normal(size=90), 3),
    }
    taut.table("d.csv", columns)
    return pd.DataFrame(columns)


def predictions(taut, *arguments):
    _, *rows = csv.reader(taut.output("predict", *arguments).splitlines())
    return np.array([[np.nan if cell == "NA" else float(cell) for cell in row] for row in rows])


@pytest.mark.parametrize(
    "formula", ["y ~ x", "y ~ 0 + shop + x", "y ~ x * shop + open", "y ~ x + shop * open"]
)
@pytest.mark.parametrize("weighted", [False, True])
def test_predictions_and_intervals_agree_with_statsmodels(taut, shops, formula, weighted):
    weights = shops["w"] if weighted else np.ones(90)
    taut.output("fit", "d.csv", formula, "--save", "m.json", *["--weights", "w"] * weighted)
    oracle = smf.wls(formula, shops, weights=weights).fit().get_prediction(shops, weights=weights)
    expected = np.column_stack([oracle.predicted_mean, oracle.conf_int(obs=True, alpha=0.2)])
    got = predictions(taut, "m.json", "d.csv", "--interval", "--level", 0.8)
    assert got == pytest.approx(expected, abs=1e-10)


def test_intervals_say_why_they_need_the_weights(taut, shops):
    taut.output("fit", "d.csv", "y ~ x", "--weights", "w", "--save", "m.json")
    assert "weight" in taut.error("predict", "m.json", "-", "--interval", stdin="x\n1\n")
    assert predictions(taut, "m.json", taut.write("new.csv", "x\n1\n")).size == 1


def test_the_documented_recipe_gives_the_predictions(taut, shops):
    taut.output("fit", "d.csv", "y ~ x + open", "--save", "m.json")
    model = json.loads((taut.folder / "m.json").read_text())
    columns = [1, shops["x"], shops["open"] == "yes"]
    total = model["target"]["centre"] + sum(
        sum(c["working"]) * (x * c["scale"] - c["centre"])
        for c, x in zip(model["coefficients"], columns, strict=True)
    )
    assert predictions(taut, "m.json", "d.csv")[:, 0] == pytest.approx(total, abs=1e-14)


def test_a_combination_of_levels_that_was_never_fitted_gets_no_prediction(taut):
    taut.write("d.csv", "g,h,y\na,u,1\na,u,3\na,v,5\nb,u,9\n")
    taut.output("fit", "d.csv", "y ~ g * h", "--save", "m.json")
    done = taut.run("predict", "m.json", taut.write("new.csv", "h,g\nv,a\nv,b\nu,a\n"))
    assert done.stdout.split() == ["prediction", "5", "NA", "2"]
    assert 'g = "b" with h = "v"' in done.stderr


def test_a_column_spelt_in_another_case_keeps_the_models_type(taut):
    taut.output("fit", taut.write("d.csv", "G,y\n1,2\n2,4\n4,8\n"), "y ~ g", "--save", "m.json")
    assert taut.output("predict", "m.json", "-", stdin="g\n3\n").split() == ["prediction", "6"]
    assert "foo" in taut.error("predict", "m.json", "-", "--where", "k > 0", stdin="g,k\nfoo,1\n")


def test_a_column_named_like_an_interaction_is_kept_apart_from_it(taut):
    taut.write("d.csv", "a,b,a:b,y\np,u,k,1\np,v,k,2\nq,u,k,4\nq,v,k,8\np,u,m,17\n")
    taut.output("fit", "d.csv", "y ~ a * b + `a:b`", "--save", "m.json")
    assert predictions(taut, "m.json", "d.csv")[:, 0] == pytest.approx([1, 2, 4, 8, 17])


def test_kept_text_cannot_run_in_a_spreadsheet_and_names_stay_distinct(taut):
    taut.output("fit", taut.write("d.csv", "x,y\n1,2\n2,4\n4,8\n"), "y ~ x", "--save", "m.json")
    taut.write("new.csv", 'x,prediction\n-1,=1+1\n2,"say ""hi"", @you"\n3,@cmd\n')
    assert taut.output("predict", "m.json", "new.csv", "--keep", "all").splitlines() == [
        "x,prediction_kept,prediction",
        "-1,'=1+1,-2",
        '2,"say ""hi"", @you",4',
        "3,'@cmd,6",
    ]
    assert "\n=1+1," in taut.output(
        "predict", "m.json", "new.csv", "--keep", "prediction", "--verbatim"
    )


def test_an_edited_estimate_is_noticed(taut, shops):
    taut.output("fit", "d.csv", "y ~ x", "--save", "m.json")
    model = json.loads((taut.folder / "m.json").read_text())
    model["coefficients"][1]["estimate"] = 3
    assert "estimate of x" in taut.error(
        "predict", taut.write("m.json", json.dumps(model)), "d.csv"
    )


def test_rows_left_out_by_a_condition_add_no_levels(taut):
    taut.table("d.csv", {"k": range(20_000), "y": range(20_000)})
    estimates = taut.estimates("fit", "d.csv", "y ~ factor(k)", "--where", "k > 5 & k < 9")
    assert estimates == {"(Intercept)": 6, "factor(k)[7]": 1, "factor(k)[8]": 2}


def test_a_model_of_format_1_still_opens(taut):
    """The file was saved by the first release, from rows with y = 1 + 2 t + 10 [g = b] ± 1."""
    taut.write("new.csv", "t,g\n1700000000000000005,b\n1700000000000000000,a\n")
    got = predictions(taut, RELEASED / "format-1.json", "new.csv", "--interval")
    assert got[:, 0].tolist() == [21, 1]
    t_975_on_5_degrees, variance, leverage = 2.5705818356363155, 8 / 5, 1 / 4 + 0.5**2 / 2
    half = t_975_on_5_degrees * (variance * (1 + leverage)) ** 0.5
    assert got[1, 2] - got[1, 0] == pytest.approx(half, rel=1e-13)


def test_a_model_of_format_1_keeps_the_clock_that_it_was_fitted_on(taut):
    """Version 0.1.0 saved it from y = the hour in UTC, of times that were written in +02:00."""
    taut.write("new.csv", "t,y\n2025-03-01T02:30+02:00,2\n2025-03-01T03:30+02:00,3\n")
    old = RELEASED / "format-1-hours.json"
    assert taut.output("predict", old, "new.csv").split() == ["prediction", "0", "1"]
    kept = taut.output("predict", old, "new.csv", "--where", "hour(t) == 3")
    assert kept.split() == ["prediction", "NA", "1"]
    taut.output("fit", "new.csv", "y ~ hour(t)", "--save", "m.json")
    assert taut.output("predict", "m.json", "new.csv").split() == ["prediction", "2", "3"]


def test_a_model_of_format_2_still_opens(taut):
    """It was saved from four rows for each k below 25: y = k + 2 x ± 1, at x = 0 and 1."""
    taut.write("new.csv", "g,x\ng00,1\ng17,3\n")
    got = predictions(taut, RELEASED / "format-2.json", "new.csv", "--interval")
    assert got[:, 0].tolist() == [2, 23]
    leverages = 1 / 4 + np.array([0.5, 2.5]) ** 2 / 25
    halves = scipy.stats.t.ppf(0.975, 74) * np.sqrt(100 / 74 * (1 + leverages))
    assert got[:, 2] - got[:, 0] == pytest.approx(halves, rel=1e-13)


@pytest.mark.parametrize("first_cells", [[], [[2]], [[26]], [[-1]], [["1"]], [[1, 0]], [[1]] * 9])
def test_damaged_cells_are_noticed(taut, first_cells):
    model = json.loads((RELEASED / "format-2.json").read_text())
    model["intervals"]["cells"][:1] = first_cells
    taut.write("m.json", json.dumps(model))
    assert '"intervals"' in taut.error("predict", "m.json", "-", stdin="g,x\ng00,1\n")


def test_a_model_of_format_3_still_opens(taut):
    """It was saved from a German file with --na=-200, one row for each mix of 13 and 15 January,
    10% and 20%, prices of 1.000,00 and 2.000,00, and a and b. cents = 100 price, and
    y = days since the 13th + 2 rate + 0.003 price + 10 [g = b] ± 1."""
    taut.write(
        "new.tsv",
        "day\trate\tprice\tcents\tg\n"
        "01/02/2024\t15%\t1.500\t150000\tb\n"
        "01/02/2024\t15%\t-200\t-20000\tb\n"
        "01/02/2024\t15%\t1.500\t150001\tb\n",
    )
    model = RELEASED / "format-3.json"
    got = predictions(taut, model, "new.tsv", "--interval")
    leverage = (1 + 18**2 + 1) / 16
    half = scipy.stats.t.ppf(0.975, 11) * np.sqrt(16 / 11 * (1 + leverage))
    assert got[0] == pytest.approx([63.5, 63.5 - half, 63.5 + half], rel=1e-13)
    assert np.isnan(got[1:]).all()
    assert "day reaches" in taut.run("predict", model, "new.tsv").stderr


ABSENT = object()


@pytest.mark.parametrize(
    ("path", "values", "named"),
    [
        (["ranges"], [ABSENT, None, [], {}, 3], "ranges"),
        (["ranges", 4], [ABSENT, None, [1, 2]], "ranges"),
        (["ranges", 1, "name"], [ABSENT, "price", 1], "ranges"),
        (["ranges", 1, "least"], [ABSENT, None, "10", 21], "ranges"),
        (["columns", 1, "written"], [None, "unit=%", {}], "written"),
        (["columns", 1, "written"], [["na=1"] * 33, ["unit=" + "%" * 32]], "written"),
        (["columns", 1, "written", 0], [1, "", "decimal=", "decimal=;", "first year=x"], "written"),
        (["columns", 4, "categories"], ["a", [1], [None]], "categories"),
        (["coefficients", 3, "dependency"], [None, 1, [1], ["1", 0]], "dependency"),
        (["in_utc"], [None, 1, "true"], "in_utc"),
    ],
)
def test_damage_to_the_fields_of_format_3_is_named(taut, path, values, named):
    for value in values:
        model = holder = json.loads((RELEASED / "format-3.json").read_text())
        for step in path[:-1]:
            holder = holder[step]
        holder[path[-1]] = value
        if value is ABSENT:
            del holder[path[-1]]
        taut.write("m.json", json.dumps(model))
        assert f'damaged: "{named}"' in taut.error("predict", "m.json", "-", stdin="x\n1\n")


@pytest.mark.parametrize(("field", "named"), [("time", "time"), ("step_unit", "step")])
def test_a_model_with_lags_needs_its_time_and_step(taut, field, named):
    data = taut.examples / "ice-cream.csv"
    taut.output("fit", data, "Sales ~ lag(Sales, 1)", "--save", "m.json")
    model = json.loads((taut.folder / "m.json").read_text())
    del model[field]
    taut.write("m.json", json.dumps(model))
    assert f'damaged: "{named}"' in taut.error("predict", "m.json", data)
