"""Options, results, models and the files that they write."""

import copy
import datetime
import doctest
import gc
import pickle
import warnings

import numpy as np
import pandas as pd
import pytest

import taut

FORMULA = "sales ~ heat + shop"


@pytest.mark.filterwarnings("ignore::taut.NoteWarning")
@pytest.mark.parametrize(
    ("job", "keywords", "flags"),
    [
        ("fit", {"se": "hc3", "level": 0.9, "diagnostics": False}, "--se hc3 --level 0.9"),
        ("fit", {"coef": np.array([1.5, 2, 3, 4]), "weights": None}, "--coef 1.5,2,3,4"),
        ("fit", {"na": ["Harbour", 20.5]}, "--na Harbour --na 20.5"),
        ("fit", {"quantile": np.float64(0.9), "where": "staff>1"}, "--quantile .9 --where staff>1"),
        ("fit", {"metric": "MAE"}, "--metric mae"),
        ("evaluate", {"random": True, "test": 0.1, "seed": 5}, "--random --test 10% --seed 5"),
        ("evaluate", {"test": datetime.timedelta(weeks=4)}, "--test 28d"),
        ("evaluate", {"gap": pd.Timedelta(days=3), "folds": 3}, "--gap 3 --folds 3"),
        ("evaluate", {"test_from": datetime.date(2025, 1, 1)}, "--test-from 2025-01-01"),
        ("evaluate", {"test_from": pd.Timestamp("2025-01-01")}, "--test-from 2025-01-01"),
        ("compare", {"loss": ["squared", "absolute"]}, "--loss squared,absolute"),
    ],
)
def test_keywords_are_the_commands_options(job, keywords, flags, sales_path, command):
    result = getattr(taut, job)(sales_path, FORMULA, **keywords)
    assert result.to_dict() == command.json(job, sales_path, FORMULA, *flags.split())


def test_inspect_and_score_are_the_commands(sales_path, command, tmp_path):
    assert taut.inspect(sales_path, "sales").to_dict() == command.json(
        "inspect", sales_path, "--target", "sales"
    )
    score = taut.fit(sales_path, FORMULA, save=tmp_path / "m.json").score(sales_path)
    assert score.to_dict() == command.json("score", tmp_path / "m.json", sales_path)
    assert score.test.rmse < score.baseline.rmse


def test_a_result_prints_as_the_command_prints(sales_path, command):
    printed = command.output("evaluate", sales_path, FORMULA)
    assert f"{taut.evaluate(sales_path, FORMULA)}\n" == printed


def test_a_notebook_gets_tables_in_which_text_stays_text():
    shown = taut.fit({"g": ["<b>", "<i>"] * 2, "y": [1, 2, 3, 5]}, "y ~ g")._repr_html_()
    assert "<table" in shown
    assert "g[&lt;i&gt;]" in shown


def test_the_training_table_is_no_test_file(sales, tmp_path):
    path = tmp_path / "sales.csv"
    sales.to_csv(path, index=False)
    for data, test in [(sales, sales), (path, str(path))]:
        with pytest.raises(taut.Error, match="test_file is the data itself"):
            taut.evaluate(data, FORMULA, test_file=test)


def test_metrics_are_those_of_the_predictions(sales):
    train, test = sales[:2000], sales[2000:]
    result = taut.evaluate(train, FORMULA, test_file=test)
    errors = test.sales - result.model.predict(test)
    assert result.test.rows == 1000
    assert result.test.rmse == pytest.approx(np.sqrt(np.mean(errors**2)))
    assert result.baseline.prediction == pytest.approx(train.sales.mean())
    assert result.train.mse == pytest.approx(taut.fit(train, FORMULA).train.mse)
    assert np.isnan(result.test.check)


def test_a_ranking_lists_evaluations_that_outlive_it(sales):
    ranking = taut.compare(sales, ["sales ~ heat", FORMULA])
    assert [evaluation.formula for evaluation in ranking] == [FORMULA, "sales ~ heat"]
    best = ranking[0].model
    del ranking
    gc.collect()
    np.testing.assert_allclose(best.coef, taut.evaluate(sales, FORMULA).model.coef)


def test_predictions_line_up_with_the_rows_and_keep_their_index(sales):
    model = taut.fit(sales, FORMULA)
    new = pd.DataFrame(
        {"heat": [10, np.nan, 10, 0], "shop": ["Harbour", "Harbour", "Unseen", "Café Nord"]},
        index=list("dbca"),
    )
    intercept, slope, harbour, _ = model.coef
    expected = [intercept + 10 * slope + harbour, np.nan, np.nan, intercept]
    with pytest.warns(taut.NoteWarning):
        plain, banded = model.predict(new), model.predict(new, interval=True)
    pd.testing.assert_series_equal(plain, pd.Series(expected, new.index, name="prediction"))
    pd.testing.assert_series_equal(banded.prediction, plain)
    assert (banded.low < banded.high).tolist() == [True, False, False, True]
    assert model.predict(new[:0]).empty


def test_models_move_between_python_and_the_command(sales, sales_path, command, tmp_path):
    ours, theirs = tmp_path / "ours.json", tmp_path / "theirs.json"
    model = taut.fit(sales, FORMULA)
    model.save(ours)
    command.output("fit", sales_path, FORMULA, "--save", theirs)
    printed = command.output("predict", ours, sales_path, "--keep", "shop")
    loaded = taut.load(theirs)
    assert FORMULA in repr(loaded)
    np.testing.assert_allclose(loaded.std_error, model.std_error)
    np.testing.assert_allclose(loaded.predict(sales), model.predict(sales_path))

    assert model.predict(sales, output=tmp_path / "out.csv", keep=["shop"]) is None
    assert (tmp_path / "out.csv").read_text() == printed


@pytest.mark.parametrize("clone", [lambda it: pickle.loads(pickle.dumps(it)), copy.deepcopy])
def test_everything_pickles_and_pickles_again(clone, sales):
    fit = taut.fit(sales, FORMULA)
    ranking = taut.compare(sales, [FORMULA, "sales ~ heat"])
    for result in [fit, fit.score(sales), ranking, ranking[1]]:
        twin = clone(clone(result))
        assert (str(twin), twin.to_dict()) == (str(result), result.to_dict())
        assert twin._repr_html_() == result._repr_html_()
    for model, twin in [(fit, clone(clone(fit))), (ranking[0].model, clone(ranking)[0].model)]:
        np.testing.assert_array_equal(twin.std_error, model.std_error)
        pd.testing.assert_frame_equal(
            twin.predict(sales, interval=True), model.predict(sales, interval=True)
        )
    error = clone(taut.Error("cause", "way out", 3, 4))
    assert (str(error), error.line) == ("cause\nhint: way out", 3)


def test_notes_warn_at_the_callers_line(sales):
    sales.loc[3, "heat"] = np.nan
    with pytest.warns(taut.NoteWarning, match="^dropped_rows: .*heat") as caught:
        model = taut.fit(sales, FORMULA)
    assert caught[0].filename == __file__
    assert [note.code for note in model.notes] == ["dropped_rows"]
    assert f"note: {model.notes[0].message}" in str(model)


def test_sound_data_gives_no_warning(sales):
    with warnings.catch_warnings(action="error"):
        assert taut.evaluate(sales, FORMULA).notes == []


def test_keywords_write_files(sales, tmp_path):
    result = taut.evaluate(
        sales,
        FORMULA,
        save=tmp_path / "model.json",
        report=tmp_path / "report.html",
        plots=tmp_path / "plots",
        output=tmp_path / "held-out.csv",
    )
    np.testing.assert_array_equal(taut.load(tmp_path / "model.json").coef, result.model.coef)
    assert "<svg" in (tmp_path / "report.html").read_text()
    charts = list((tmp_path / "plots").glob("*.svg"))
    assert charts
    assert all("<svg" in chart.read_text() for chart in charts)
    assert len(pd.read_csv(tmp_path / "held-out.csv")) == result.test.rows


def test_a_failed_job_damages_no_file(sales_path, tmp_path):
    before = sales_path.read_bytes()
    with pytest.raises(taut.Error, match="would overwrite the input"):
        taut.fit(sales_path, FORMULA, save=sales_path)
    with pytest.raises(taut.Error, match="no column"):
        taut.evaluate({"y": [1, 2]}, "y ~ absent", output=sales_path)
    assert sales_path.read_bytes() == before
    assert list(tmp_path.iterdir()) == [sales_path]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda table: taut.fit(table, "sales ~ haet"), 'hint: did you mean "heat"'),
        (lambda table: taut.fit(table, FORMULA, colour="red"), 'no option "colour"'),
        (lambda table: taut.fit(table, FORMULA, cov_type="HC3"), "did you mean se"),
        (lambda table: taut.fit(table, FORMULA, **{"lambda": 1}), "did you mean lambda_"),
        (lambda table: taut.fit(table, FORMULA, impute="mean"), "impute is True or False"),
        (lambda table: taut.fit(table, FORMULA, metric="mape"), 'takes metric="mae"'),
        (lambda table: taut.fit(table, FORMULA, quantile=0), "between 0 and 1"),
        (lambda table: taut.fit(table, FORMULA, output="out.csv"), "fit has no option output"),
        (lambda table: taut.fit(table, FORMULA, weights=table.staff[::-1]), "different indexes"),
        (lambda table: taut.fit(table, FORMULA, na=-99), "this table is in memory"),
        (lambda table: taut.fit(FORMULA, table), "the table comes first"),
        (lambda table: taut.fit(table, FORMULA).predict(np.ones((2, 9))), "X has 9 column"),
        (lambda table: taut.fit(table, FORMULA).save("/absent/m.json"), "/absent/m.json"),
        (lambda _: taut.fit("/absent.csv", FORMULA), "/absent.csv"),
        (lambda _: taut.load(__file__), "test_results.py"),
    ],
)
def test_misuse_is_explained(call, message, sales):
    with pytest.raises(ValueError, match=message) as raised:
        call(sales)
    assert isinstance(raised.value, taut.Error)


def test_the_packages_own_example_runs():
    assert doctest.testmod(taut) == (0, 3)


@pytest.mark.filterwarnings("ignore:unseen_level")
def test_metrics_have_every_figure_of_the_json(sales):
    sales.loc[sales.date.idxmax(), "shop"] = "New"
    result = taut.evaluate(sales, "sales ~ heat + shop", quantile=0.7)
    figures = {
        name: value for name, value in result.to_dict()["test"].items() if type(value) is float
    }
    assert {"bias", "wape", "below", "rmse_with_unscored"} <= figures.keys()
    assert {name: getattr(result.test, name) for name in figures} == figures
