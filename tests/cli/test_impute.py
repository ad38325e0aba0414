"""--impute, against model matrices that NumPy fills."""

import csv
import io
import json

import numpy as np
import pandas as pd
import pytest
from scipy import stats


def generate(seed, rows=300):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "x": rng.lognormal(1, 0.5, rows).round(3),
            "z": rng.normal(50, 4, rows).round(2),
            "full": rng.normal(size=rows).round(3),
            "g": rng.choice(["a", "b", "c"], rows, p=[0.2, 0.5, 0.3]),
            "w": rng.integers(1, 4, rows),
        }
    )
    signal = 2 * table.x + table.x * table.z / 20 + table.full + 3 * (table.g == "b")
    table["y"] = (signal + rng.normal(size=rows)).round(3)
    for name in ["x", "z", "g"]:
        table.loc[rng.random(rows) < 0.15, name] = None
    return table


def save(taut, name, table):
    return taut.write(name, table.to_csv(index=False))


def columns_of(train, rows, weights):
    """Those of FORMULA, by name."""

    def filled(of):
        known = of(train).notna()
        return of(rows).fillna(np.average(of(train)[known], weights=weights[known]))

    log_x, z = filled(lambda t: np.log(t.x)), filled(lambda t: t.z)
    levels = {"b": rows.g == "b", "c": rows.g == "c", "missing": rows.g.isna()}
    return pd.DataFrame(
        {"(Intercept)": 1, "log(x)": log_x, "z": z, "z^2": z**2, "full": rows.full}
        | {f"g[{level}]": column for level, column in levels.items()}
        | {"log(x):full": log_x * rows.full}
        | {f"log(x):g[{level}]": log_x * column for level, column in levels.items()}
        | {"x[missing]": rows.x.isna(), "z[missing]": rows.z.isna()}
    ).astype(float)


FORMULA = "y ~ log(x) + poly(z, 2) + full + g + log(x):full + log(x):g"


def solve(train, weighted=False):
    weights = train.w if weighted else train.w * 0 + 1
    matrix, root = columns_of(train, train, weights), np.sqrt(weights.to_numpy())
    solution = np.linalg.lstsq(matrix * root[:, None], train.y * root, rcond=None)[0]
    return pd.Series(solution, matrix.columns), weights


def predictions(text):
    return pd.read_csv(io.StringIO(text))


def held_out(taut, *arguments):
    result = taut.json("evaluate", *arguments, "--impute", "--output", "held.csv")
    return result, pd.read_csv(taut.folder / "held.csv")


@pytest.mark.parametrize("options", [[], ["--weights", "w"], ["--where", "w > 0"]])
def test_coefficients_are_those_of_the_filled_matrix(taut, options):
    table = generate(0)
    expected, _ = solve(table, "--weights" in options)
    got = taut.estimates("fit", save(taut, "d.csv", table), FORMULA, "--impute", *options)
    assert list(got) == list(expected.index)
    assert got == pytest.approx(expected.to_dict(), rel=1e-7)


def test_robust_errors_are_those_of_the_filled_matrix(taut):
    table = generate(1)
    solution, weights = solve(table)
    matrix = columns_of(table, table, weights).to_numpy()
    hat = np.linalg.pinv(matrix)
    scaled = (table.y - matrix @ solution).to_numpy() / (1 - np.diag(matrix @ hat))
    arguments = ["fit", save(taut, "d.csv", table), FORMULA, "--impute", "--se", "hc3"]
    got = taut.estimates(*arguments, field="std_error")
    assert list(got.values()) == pytest.approx(np.linalg.norm(hat * scaled, axis=1), rel=1e-7)


def test_each_fold_is_filled_from_its_own_rows(taut):
    table = generate(2)
    result, held = held_out(taut, save(taut, "d.csv", table), FORMULA, "--folds", 4)
    assert (result["test"]["rows"], result["test"]["unscored"]) == (len(table), 0)
    for _, fold in held.groupby("fold"):
        test, train = table.iloc[fold.line - 2], table.drop(fold.line - 2)
        solution, weights = solve(train)
        expected = columns_of(train, test, weights) @ solution
        assert fold.prediction.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-8)
    assert result["test"]["mse"] == pytest.approx((held.residual**2).mean())


@pytest.mark.parametrize(
    "method", ["--loss absolute", "--penalty ridge --lambda 0.1", "--each w", "--original"]
)
def test_a_fold_is_the_fit_of_its_training_rows_alone(taut, method):
    table = generate(3).assign(y=lambda t: t.y + 20)
    arguments = ["log(y) ~ x * z + g", *method.split()]
    _, held = held_out(taut, save(taut, "d.csv", table), *arguments, "--folds", 3)
    for _, fold in held.groupby("fold"):
        train = save(taut, "train.csv", table.drop(fold.line - 2))
        taut.output("fit", train, *arguments, "--impute", "--save", "m.json")
        test = save(taut, "test.csv", table.iloc[fold.line - 2])
        expected = predictions(taut.output("predict", "m.json", test)).prediction
        assert fold.prediction.to_numpy() == pytest.approx(expected.to_numpy(), rel=1e-8)


def test_each_point_of_a_learning_curve_has_its_own_means(taut):
    table = generate(4, rows=500)
    arguments = ["y ~ x * z", "--last", "--test", 100, "--impute"]
    point = taut.json("evaluate", save(taut, "d.csv", table), *arguments, "--curve")["curve"][2]
    part = save(taut, "part.csv", table[400 - point["train"]["rows"] :])
    alone = taut.json("evaluate", part, *arguments)
    assert point["test"]["rmse"] == pytest.approx(alone["test"]["rmse"])


def test_a_cell_missing_only_from_test_rows_takes_the_mean_without_an_indicator(taut):
    data = taut.write("d.csv", "x,y\n1,3\n2,5\n6,13\n,8\n100,201\n")
    result, held = held_out(taut, data, "y ~ x", "--last", "--test", 2)
    assert [row["name"] for row in result["coefficients"]] == ["(Intercept)", "x"]
    assert held.prediction.tolist() == pytest.approx([7, 201])


def test_a_column_that_the_fitted_rows_wholly_lack_is_ignored(taut):
    data = taut.write("d.csv", "x,z,y\n1,,3\n2,,5\n6,,13\n4,,9\n3,70,8\n5,80,12\n")
    _, held = held_out(taut, data, "y ~ x + z + ns(z, 2)", "--last", "--test", 2)
    assert held.prediction.tolist() == pytest.approx([7, 11])


def test_a_column_that_is_one_value_or_blank_leaves_it_all_to_the_indicator(taut):
    data = taut.write("d.csv", "x,y\n0.1,3\n0.1,5\n0.1,4\n,13\n,9\n")
    got = taut.estimates("fit", data, "y ~ x", "--impute")
    assert got == {"(Intercept)": pytest.approx(4), "x": None, "x[missing]": pytest.approx(7)}


def test_columns_that_are_always_missing_together_still_predict_every_row(taut):
    table = generate(5).assign(z=lambda t: t.z.fillna(50).where(t.x.notna()))
    taut.output("fit", save(taut, "d.csv", table), "y ~ x + z", "--impute", "--save", "m.json")
    new = taut.write("new.csv", "x,z\n,50\n3,\n")
    assert predictions(taut.output("predict", "m.json", new)).prediction.notna().all()


def predict_new(taut, table, formula, new, *options):
    taut.output(
        "fit", save(taut, "d.csv", table), formula, "--impute", "--save", "m.json", *options
    )
    text = taut.output("predict", "m.json", save(taut, "new.csv", pd.DataFrame(new)))
    return predictions(text).prediction.to_numpy()


@pytest.mark.parametrize("reference", ["a", "c"])
@pytest.mark.parametrize("terms", ["{g}", "0 + {g}", "{g} * full", "{g} * factor(w)"])
def test_a_new_level_gets_the_average_over_the_fitted_rows(taut, terms, reference):
    table = generate(6).dropna()
    formula = "y ~ " + terms.format(g=f'factor(g, ref="{reference}")')
    new = {"g": ["a", "b", "c", "new", None], "full": 1.5, "w": 2}
    got = predict_new(taut, table, formula, new, "--weights", "x")
    shares = table.groupby("g").x.sum() / table.x.sum()
    assert got[3:] == pytest.approx([got[:3] @ shares] * 2)


@pytest.mark.parametrize("each", ["g", "g,one"])
def test_each_fits_a_missing_level_and_averages_for_one_without_a_fit(taut, each):
    table = generate(14).assign(one=1)
    table.loc[0, "g"] = "lone"
    new = {"g": ["a", "b", "c", None, "new", "lone"], "x": 3, "z": None, "one": 1}
    got = predict_new(taut, table, "y ~ x + z", new, "--each", each)
    counts = table.g.fillna("missing").value_counts()[["a", "b", "c", "missing"]]
    assert got[4:] == pytest.approx([np.average(got[:4], weights=counts)] * 2)
    result = taut.json("fit", "d.csv", "y ~ full", "--each", each, "--impute")
    own = table[table.g.isna()]
    estimates = [row["estimate"] for row in result["each"][0]["coefficients"]]
    assert estimates == pytest.approx(np.polyfit(own.full, own.y, 1)[::-1])
    assert result["train"]["rows"] == len(table) - 1


def test_missing_levels_of_every_kind_are_levels(taut):
    data = taut.write(
        "d.csv",
        "g,k,day,y\n"
        + "missing,0,2024-01-01,1\nb,1,2024-02-01,2\n,,,7\nmissing,0,2024-01-01,3\n,,,9\n",
    )
    for term, name in [("g", "(missing)"), ("factor(k)", "missing"), ("month(day)", "missing")]:
        got = taut.estimates("fit", data, f"y ~ {term}", "--impute")
        assert got["(Intercept)"] + got[f"{term}[{name}]"] == pytest.approx(8)
    assert "day[missing]" in taut.estimates("fit", data, "y ~ day", "--impute")
    got = taut.estimates("fit", data, "y ~ factor(k + 1)", "--impute")
    assert got["factor(k + 1)[missing]"] == pytest.approx(6)


def test_what_is_undefined_or_infinite_is_not_taken_for_missing(taut):
    data = taut.write("d.csv", "x,z,y\n1,1,3\n,,5\n-6,2,13\n4,inf,9\n")
    assert "log(x) is undefined" in taut.error("fit", data, "y ~ log(x)", "--impute")
    assert 'd.csv:5: column "z" is inf' in taut.error("fit", data, "y ~ z", "--impute")


def test_a_row_without_its_target_or_weight_is_still_dropped_and_the_notes_say_which(taut):
    data = taut.write("d.csv", "x,w,y\n1,1,3\n,1,5\n6,,13\n4,1,\n5,2,11\n7,1,14\n")
    result = taut.json("fit", data, "y ~ x", "--impute", "--weights", "w")
    notes = {note["code"]: note["message"] for note in result["notes"]}
    assert result["rows"]["used"] == 4
    assert "x (1)" in notes["imputed"]
    assert "x (" not in notes["dropped_rows"]
    assert "--impute" not in notes["dropped_rows"]


def test_the_notes_on_lost_rows_point_to_it(taut):
    data = taut.write("d.csv", "x,g,y\n1,a,3\n,a,5\n6,b,13\n4,b,9\n2,a,4\n5,a,11\n7,c,14\n")
    result = taut.json("evaluate", data, "y ~ x + g", "--last", "--test", 2)
    pointing = {note["code"] for note in result["notes"] if "--impute" in note["message"]}
    assert pointing == {"dropped_rows", "unseen_level"}


def test_no_note_points_to_it_where_it_would_be_refused(taut):
    data = taut.write("d.csv", "x,g,y\n1,a,3\n,a,5\n6,b,13\n4,b,9\n2,a,4\n5,a,11\n7,c,14\n")
    notes = taut.json("evaluate", data, "y ~ x | g", "--last", "--test", 2)["notes"]
    assert {"dropped_rows", "unseen_level"} <= {note["code"] for note in notes}
    assert not any("--impute" in note["message"] for note in notes)


def test_predict_says_what_it_had_to_guess(taut):
    taut.output(
        "fit", save(taut, "d.csv", generate(7)), "y ~ x + g", "--impute", "--save", "m.json"
    )
    notes = taut.run("predict", "m.json", taut.write("new.csv", "x,g\n,a\n3,B\n4,b\n")).stderr
    assert "filled in: x (1)" in notes
    assert "1 of 3 rows got the average effect" in notes
    assert 'g = "B"' in notes


def test_a_dot_takes_mostly_empty_columns(taut):
    table = generate(7)[["full", "z", "y"]]
    table.loc[60:, "z"] = None
    data = save(taut, "d.csv", table)
    assert "z" not in taut.estimates("fit", data, "y ~ .")
    assert {"z", "z[missing]"} < set(taut.estimates("fit", data, "y ~ .", "--impute"))


def test_an_interval_allows_for_what_was_guessed(taut):
    table = generate(8).dropna()
    taut.output("fit", save(taut, "d.csv", table), "y ~ x + g", "--impute", "--save", "m.json")
    new = {"x": [table.x.mean(), None, table.x.mean()], "g": ["b", "b", "new"]}
    got = predictions(
        taut.output("predict", "m.json", save(taut, "new.csv", pd.DataFrame(new)), "--interval")
    )
    slopes = taut.estimates("fit", "d.csv", "y ~ x + g")
    effects = table.g.map(lambda level: slopes.get(f"g[{level}]", 0))
    squares = ((got.high - got.low) / 2 / stats.t.ppf(0.975, len(table) - 4)) ** 2
    expected = [slopes["x"] ** 2 * table.x.var(ddof=0), effects.var(ddof=0)]
    assert (squares[1:] - squares[0]).tolist() == pytest.approx(expected)


def test_intervals_hold_filled_rows_about_as_often_as_promised(taut):
    table = generate(9, rows=4000).dropna()
    table.iloc[-1000:, 0] = None
    arguments = ["y ~ ns(x, 3) * z + g + full", "--last", "--test", 1000, "--save", "m.json"]
    result, _ = held_out(taut, save(taut, "d.csv", table), *arguments)
    got = predictions(taut.output("predict", "m.json", "d.csv", "--interval"))[-1000:]
    inside = (got.low <= table.y[-1000:].to_numpy()) & (table.y[-1000:].to_numpy() <= got.high)
    assert result["test"]["coverage"] == pytest.approx(inside.mean())
    assert 0.92 < inside.mean() < 0.98


def test_a_forecast_bridges_gaps_in_its_lags_and_its_future(taut):
    rng = np.random.default_rng(10)
    table = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=120), "x": rng.random(120)})
    table["y"] = 5 * table.x + rng.normal(size=120).cumsum()
    table.loc[[30, 118], "x"] = None
    table.loc[[50, 116, 117, 118, 119], "y"] = None
    arguments = [save(taut, "d.csv", table), "y ~ x + lag(y, 1d)", "--impute"]
    b = taut.estimates("fit", *arguments)
    notes = taut.run("forecast", *arguments, "-o", "future.csv").stderr
    assert "of the future were filled in: x (1)." in notes
    last, expected = table.y[115], []
    for x in table.x[116:]:
        effect = b["x"] * table.x[table.y.notna()].mean() + b["x[missing]"]
        last = b["(Intercept)"] + b["lag(y, 1d)"] * last + (effect if np.isnan(x) else b["x"] * x)
        expected.append(last)
    with (taut.folder / "future.csv").open() as file:
        assert [float(row["prediction"]) for row in csv.DictReader(file)] == pytest.approx(expected)


def test_folds_of_extreme_magnitudes_are_pooled_in_one_unit(taut):
    table = generate(11, rows=60)
    table.loc[7, "y"] = 500
    arguments = ["y ~ x * z", "--folds", 3]
    plain, _ = held_out(taut, save(taut, "d.csv", table), *arguments)
    huge, _ = held_out(taut, save(taut, "d.csv", table.assign(y=table.y * 1e120)), *arguments)
    assert huge["test"]["rmse"] == pytest.approx(plain["test"]["rmse"] * 1e120)


@pytest.mark.parametrize("arguments", [["y ~ x", "--impute"], ["y ~ ns(x, 3)"]])
def test_leave_one_out_is_refused_since_one_fit_learns_from_every_row(taut, arguments):
    data = save(taut, "d.csv", generate(12))
    assert "--folds 10" in taut.error("evaluate", data, *arguments, "--folds", "loo", status=2)


@pytest.mark.parametrize(
    ("key", "value"),
    [("fills", []), ("indicators", ["full", "none"]), ("impute", False), ("splines", [{}])],
)
def test_a_model_that_lacks_what_it_learnt_is_damaged(taut, key, value):
    data = save(taut, "d.csv", generate(13))
    taut.output("fit", data, "y ~ ns(x, 2) + g", "--impute", "--save", "m.json")
    model = json.loads((taut.folder / "m.json").read_text())
    taut.write("m.json", json.dumps(model | {key: value}))
    assert "damaged" in taut.error("predict", "m.json", data)


@pytest.mark.parametrize(
    "arguments",
    [
        ["fill(lag(Sales, 1), 0) ~ Temperature"],
        ["Sales ~ Temperature", "--where", "fill(lag(Sales, 1), 0) > 300"],
        ["Sales ~ Temperature", "--by", "I(fill(lag(Sales, 1), 0) > 300)"],
    ],
)
def test_fill_does_not_let_a_lag_out_of_the_features(taut, arguments):
    refusal = taut.run("evaluate", taut.examples / "ice-cream.csv", *arguments).stderr
    assert "lag(Sales, 1) looks at other rows" in refusal


def test_a_held_out_gap_does_not_cost_a_small_level_its_fit(taut):
    table = generate(9).drop(columns=["x", "z"]).assign(g="large")
    small = [5, 50, 280]
    table.loc[small, "g"] = "small"
    table.loc[299, "full"] = None
    options = ["--each", "g", "--impute", "--last", "--refit", "-o", "held.csv"]
    taut.output("evaluate", save(taut, "d.csv", table), "y ~ full", *options)
    line = np.polyfit(table.full[small[:2]], table.y[small[:2]], 1)
    got = pd.read_csv(taut.folder / "held.csv").prediction[280 - 240]
    assert got == pytest.approx(np.polyval(line, table.full[280]))
