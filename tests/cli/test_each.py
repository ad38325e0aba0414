"""--each, against a separate fit of every level's rows, on generated panels."""

import csv
import io
import json
import math

import numpy as np
import pytest

from exact import Decimals, ExactFit

LOSSES = [(), ("--loss", "absolute"), ("--quantile", "0.8")]


def panel(seed, shops=6, offset=0, most=60):
    """Ragged and shuffled. Some shops have a constant z, a z that x determines, or few kinds."""
    rng = np.random.default_rng(seed)
    shop = np.repeat(np.arange(shops), rng.integers(25, most, shops))
    rows = len(shop)
    x = rng.integers(-500, 500, rows)
    z = np.select([shop == 1, shop == 2], [30, 3 * x + 7], rng.integers(0, 1000, rows))
    kind = rng.integers(3, size=rows)
    kind = np.select([shop == 3, shop == 4], [np.maximum(kind, 1), np.minimum(kind, 1)], kind)
    y = (shop - 2) * x / 100 + z / 200 + kind * shop + rng.standard_t(4, rows) * (1 + shop)
    table = {
        "shop": shop,
        "day": np.datetime64("2025-01-01") + rng.integers(100, size=rows),
        "x": Decimals.near(x / 100, 2, offset).cells(),
        "z": Decimals.near(z / 100, 2).cells(),
        "kind": [f"k{k}" for k in kind],
        "w": rng.choice([0.5, 1, 3], rows),
        "y": Decimals.near(y, 4, offset).cells(),
    }
    order = rng.permutation(rows)
    return {name: [str(cells[row]) for row in order] for name, cells in table.items()}


def by_name(coefficients, field):
    return {row["name"]: row[field] for row in coefficients if row["estimate"] is not None}


def read(text):
    rows = list(csv.DictReader(io.StringIO(text)))
    return {name: [row[name] for row in rows] for name in rows[0]}


def numbers(cells):
    return np.array([math.nan if cell == "NA" else float(cell) for cell in cells])


@pytest.mark.parametrize("offset", [0, 10**9])
@pytest.mark.parametrize(
    ("formula", "options"),
    [
        ("y ~ x + z", ()),
        ("y ~ x + z + kind", ("--weights", "w")),
        ("y ~ kind * x", ("--level", "0.8")),
        ("y ~ 0 + kind + z", ()),
        ("y ~ 0 + x + z", ("--weights", "w")),
        ("y ~ 1", ()),
    ],
)
def test_each_level_gets_the_fit_of_its_own_rows(taut, formula, options, offset):
    taut.table("d.csv", panel(len(formula), offset=offset))
    result = taut.json("fit", "d.csv", formula, "--each", "shop", "--save", "each.json", *options)
    assert [level["level"] for level in result["each"]] == list("012345")
    ours = read(taut.output("predict", "each.json", "d.csv", "--interval", "--keep", "shop"))
    squares = weight = 0
    for level in result["each"]:
        where = ("--where", f"shop == {level['level']}")
        alone = taut.json("fit", "d.csv", formula, *where, "--save", "alone.json", *options)
        for field in ("estimate", "std_error", "low", "p_value"):
            expected = by_name(alone["coefficients"], field)
            tolerance = 1e-13 if field == "estimate" else 1e-9
            assert by_name(level["coefficients"], field) == pytest.approx(expected, rel=tolerance)
        assert level["train"] == pytest.approx(alone["train"], rel=1e-12, abs=1e-14)
        theirs = read(taut.output("predict", "alone.json", "d.csv", "--interval"))
        own = np.array(ours["shop"]) == level["level"]
        for name, cells in theirs.items():
            expected = numbers(cells)[own]
            assert numbers(ours[name])[own] == pytest.approx(expected, rel=1e-12, abs=1e-11)
        squares += alone["train"]["mse"] * alone["train"]["rows"]
        weight += alone["train"]["rows"]
    if "--weights" not in options:
        assert result["train"]["mse"] == pytest.approx(squares / weight)


@pytest.mark.parametrize("formula", ["y ~ x + z", "y ~ x + kind", "y ~ kind * x"])
def test_a_row_has_a_prediction_just_if_its_own_fit_would_give_one(taut, formula):
    table = panel(1)
    taut.table("d.csv", table)
    taut.output("fit", "d.csv", formula, "--each", "shop", "--save", "each.json")
    lacking = 0
    for shop in range(6):
        taut.table("new.csv", table | {"shop": [shop] * len(table["y"])})
        taut.output("fit", "d.csv", formula, "--where", f"shop == {shop}", "--save", "alone.json")
        ours, theirs = (
            numbers(read(taut.output("predict", model, "new.csv"))["prediction"])
            for model in ("each.json", "alone.json")
        )
        assert ours == pytest.approx(theirs, nan_ok=True)
        lacking += np.isnan(ours).sum()
    assert lacking > 50


@pytest.mark.parametrize("offset", [0, 10**9])
@pytest.mark.parametrize("loss", LOSSES[1:])
@pytest.mark.parametrize(
    "formula", ["y ~ x + z + kind", "y ~ 0 + z", "y ~ 1", "y ~ poly(z + 2000, 3)"]
)
def test_quantiles_reach_the_least_loss_of_each_level(taut, formula, loss, offset):
    taut.table("d.csv", panel(2, offset=offset))
    options = (formula, *loss, "--weights", "w")
    result = taut.json("fit", "d.csv", *options, "--each", "shop", "--save", "m.json")
    for level in result["each"]:
        where = ("--where", f"shop == {level['level']}")
        alone = taut.json("fit", "d.csv", *options, *where, "--se", "none")
        assert level["train"]["check"] == pytest.approx(alone["train"]["check"], rel=1e-11)
        if alone["certificate"]["unique"]:
            expected = by_name(alone["coefficients"], "estimate")
            assert by_name(level["coefficients"], "estimate") == pytest.approx(expected, rel=1e-10)
    scored = taut.json("score", "m.json", "d.csv")
    assert scored["test"]["check"] == pytest.approx(result["train"]["check"], rel=1e-10)
    plain = taut.json("evaluate", "d.csv", *options)
    each = taut.json("evaluate", "d.csv", *options, "--each", "shop")
    assert each["baseline"]["prediction"] == plain["baseline"]["prediction"]


@pytest.mark.parametrize("order", ["by shop", "by day", "shuffled"])
def test_a_long_table_agrees_with_exact_arithmetic_on_any_number_of_threads(taut, order):
    """Doubles settle most of its shops, but not those with an offset or a near twin of x."""
    rng = np.random.default_rng(3)
    shops, days = 4000, 40
    shop, day = np.divmod(np.arange(shops * days), days)
    x = rng.integers(-999, 999, len(shop)) + (shop == 1) * 10**12
    z = np.where(shop == 2, x * 10**4, 0) + rng.integers(-99, 99, len(shop))
    y = x * (shop % 5) + z * 2 + rng.integers(-500, 500, len(shop)) * (shop != 3)
    rows = {"by shop": shop, "by day": day, "shuffled": rng.random(len(shop))}[order].argsort()
    columns = {"x": x, "z": z, "y": y}
    cells = {name: Decimals(values[rows], -2).cells() for name, values in columns.items()}
    taut.table("d.csv", {"shop": shop[rows], **cells})
    arguments = ("fit", "d.csv", "y ~ x + z", "--each", "shop", "--json")
    output = taut.output(*arguments, "--threads", 1)
    assert taut.output(*arguments, "--threads", 3) == output
    levels = json.loads(output)["each"]
    assert [level["level"] for level in levels] == [str(i) for i in range(shops)]
    for i in [*range(20), shops - 1]:
        *features, target = (Decimals(c[shop == i].astype(object), -2) for c in columns.values())
        exact = ExactFit(features, target)
        found = [row["estimate"] for row in levels[i]["coefficients"]]
        assert found == pytest.approx(list(map(float, exact.estimates)), rel=1e-11, abs=1e-11)
        assert levels[i]["train"]["mse"] == pytest.approx(
            float(exact.residual_sum) / days, rel=1e-9
        )
    text = taut.output(*arguments[:-1])
    assert len(text.splitlines()) < 30
    slopes = np.sort([level["coefficients"][2]["estimate"] for level in levels])
    shown = next(line for line in text.splitlines() if line.startswith("z ")).split()[2:]
    assert list(map(float, shown)) == pytest.approx(slopes[[0, 999, 1999, 2999, -1]], rel=1e-3)


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "split",
    [(), ("--random",), ("--last",), ("--group", "day"), ("--random", "--folds", 3), ("--gap", 9)],
)
def test_held_out_rows_are_predicted_by_their_own_level(taut, split, loss):
    table = panel(4, most=90)
    taut.table("d.csv", table)
    options = ("y ~ x", "--each", "shop", *loss)
    result = taut.json("evaluate", "d.csv", *options, *split, "-o", "held.csv")
    held = read((taut.folder / "held.csv").read_text())
    rows = numbers(held["line"]).astype(int) - 2
    residuals, shops = numbers(held["residual"]), np.array(table["shop"])[rows]
    assert result["test"]["mse"] == pytest.approx(np.mean(residuals**2))
    for level in result["each"]:
        own = residuals[shops == level["level"]]
        assert level["test"]["rows"] == len(own)
        assert level["test"]["mae"] == (pytest.approx(np.abs(own).mean()) if len(own) else None)
    if "--gap" in split:
        return
    fold = np.array(held.get("fold", ["1"] * len(rows))) == "1"
    for name, wanted in [
        ("test", rows[fold]),
        ("train", np.delete(range(len(table["y"])), rows[fold])),
    ]:
        taut.table(
            f"{name}.csv", {column: np.array(cells)[wanted] for column, cells in table.items()}
        )
    taut.output("fit", "train.csv", *options, "--save", "m.json")
    expected = read(taut.output("predict", "m.json", "test.csv", *([] if loss else ["--interval"])))
    assert numbers(held["prediction"])[fold] == pytest.approx(numbers(expected["prediction"]))
    apart = taut.json("evaluate", "train.csv", *options, "--test-file", "test.csv")
    assert apart["test"]["mse"] == pytest.approx(np.mean(residuals[fold] ** 2))
    if not loss:
        actual = numbers(held["actual"])[fold]
        inside = (numbers(expected["low"]) <= actual) & (actual <= numbers(expected["high"]))
        assert apart["test"]["coverage"] == pytest.approx(inside.mean())


def test_compare_gives_each_model_what_evaluate_does(taut):
    taut.table("d.csv", panel(5, most=90))
    options = ("--each", "shop", "--folds", 2)
    result = taut.json("compare", "d.csv", "y ~ x", "y ~ 1", "--loss", "squared,absolute", *options)
    assert len(result["models"]) == 4
    for model in result["models"]:
        alone = taut.json("evaluate", "d.csv", model["formula"], "--loss", model["loss"], *options)
        assert model["test"]["mse"] == pytest.approx(alone["test"]["mse"])
        for ours, theirs in zip(model["each"], alone["each"], strict=True):
            assert ours["test"] == pytest.approx(theirs["test"])


SMALL = "shop,x,y\na,1,2\ntiny,1,5\na,2,4\nb,1,1\nb,2,0\n,3,3\na,3,7\nb,3,-1\nb,4,-2\n"


@pytest.mark.parametrize("loss", LOSSES)
def test_a_level_with_too_few_rows_stops_no_other(taut, loss):
    taut.write("d.csv", SMALL)
    result = taut.json("fit", "d.csv", "y ~ .", "--each", "shop", "--save", "m.json", *loss)
    _, b, tiny = result["each"]
    assert by_name(b["coefficients"], "estimate") == {"(Intercept)": 2, "x": -1}
    assert by_name(tiny["coefficients"], "estimate") == {}
    assert result["rows"] == {"read": 9, "used": 7, "dropped": 1}
    notes = {note["code"]: note["message"] for note in result["notes"]}
    assert "1 of the 3 levels of shop" in notes["unfitted_levels"]
    assert "tiny (1 row)" in notes["unfitted_levels"]
    taut.write("new.csv", "shop,x,y\nb,9,-7\ntiny,1,5\nnew,1,5\n,1,5\n")
    done = taut.run("predict", "m.json", "new.csv")
    assert done.stdout.split() == ["prediction", "-7", "NA", "NA", "NA"]
    assert 'no fit of its own, such as shop = "tiny"' in done.stderr
    scored = taut.json("score", "m.json", "new.csv")
    unscored = {level["level"]: level["test"]["unscored"] for level in scored["each"]}
    assert unscored == {"b": 0, "new": 1, "tiny": 1}
    tested = taut.json(
        "evaluate", "d.csv", "y ~ x", "--each", "shop", "--test-file", "new.csv", *loss
    )
    assert tested["train"]["mse"] == pytest.approx(result["train"]["mse"])


def test_a_level_of_vanishing_numbers_gets_no_fit_and_not_a_wrong_one(taut):
    taut.write("d.csv", SMALL + "c,1e-170,1\nc,2e-170,2\nc,4e-170,5\n")
    result = taut.json("fit", "d.csv", "y ~ x", "--each", "shop")
    assert by_name(result["each"][2]["coefficients"], "estimate") == {}
    assert any("could be trusted" in note["message"] for note in result["notes"])


def test_its_column_may_be_in_the_formula_too(taut):
    taut.write("d.csv", SMALL.replace("tiny", "aa"))
    for name, formula in {"with": "y ~ x + shop", "without": "y ~ x"}.items():
        taut.output("fit", "d.csv", formula, "--each", "shop", "--save", name)
    assert taut.output("predict", "with", "d.csv") == taut.output("predict", "without", "d.csv")


def test_charts_draw_every_row_against_its_own_fit(taut):
    taut.table("d.csv", panel(6))
    taut.output("fit", "d.csv", "y ~ x", "--each", "shop", "--plots", "each")
    taut.output("fit", "d.csv", "y ~ x * factor(shop)", "--plots", "crossed")
    charts = list((taut.folder / "each").iterdir())
    assert charts
    for chart in charts:
        assert chart.read_text() == (taut.folder / "crossed" / chart.name).read_text()


def test_several_columns_are_ordered_one_after_another(taut):
    levels = [(size, town, "2025-01-0" + day) for size in (9, 10) for town in 'a",' for day in "12"]
    rows = [(*level, x, x * i) for x in (1, 2, 3) for i, level in list(enumerate(levels))[::-1]]
    taut.table(
        "d.csv", dict(zip(["size", "town", "day", "x", "y"], zip(*rows, strict=True), strict=True))
    )
    result = taut.json("fit", "d.csv", "y ~ .", "--each", "size,town,day", "--save", "m.json")
    assert result["each_columns"] == ["size", "town", "day"]
    for level, expected in zip(result["each"], sorted(levels), strict=True):
        assert level["levels"] == list(map(str, expected))
        assert level["coefficients"][1]["estimate"] == levels.index(expected)
    predictions = read(taut.output("predict", "m.json", "d.csv"))["prediction"]
    assert numbers(predictions).tolist() == [row[-1] for row in rows]


@pytest.mark.parametrize(
    ("job", "options", "reason"),
    [
        ("fit", ("--se", "hc1"), "classical"),
        ("fit", ("--loss", "absolute", "--se", "nid"), "only least squares"),
        ("fit", ("--diagnostics",), "single fit"),
        ("fit", ("--coef", "1,2"), "one set"),
        ("fit", ("--solver", "gd"), "exactly"),
        ("evaluate", ("--folds", "loo"), "--folds 10"),
        ("evaluate", ("--group", "shop"), "held out whole"),
    ],
)
def test_what_cannot_go_with_it_is_refused(taut, job, options, reason):
    taut.write("d.csv", SMALL)
    message = taut.error(job, "d.csv", "y ~ x", "--each", "shop", *options, status=2)
    assert "--each cannot go with" in message
    assert reason in message


def test_levels_that_are_all_too_small_are_an_error(taut):
    taut.write("d.csv", SMALL)
    message = taut.error("fit", "d.csv", "y ~ poly(x, 4)", "--each", "shop")
    assert "the largest has 4, and the formula has 5 coefficients" in message


@pytest.mark.parametrize("field", ["columns", "levels", "rows", "centres", "working", "whiteners"])
def test_a_damaged_model_is_refused(taut, field):
    taut.write("d.csv", SMALL)
    taut.output("fit", "d.csv", "y ~ x", "--each", "shop", "--save", "m.json")
    model = json.loads((taut.folder / "m.json").read_text())
    model["each"][field] = model["each"][field][1:]
    taut.write("m.json", json.dumps(model))
    assert "the model is damaged" in taut.error("predict", "m.json", "d.csv")
