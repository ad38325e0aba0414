"""One table gives the same answers as a data frame and as the file that it is saved to."""

import pickle

import numpy as np
import pandas as pd
import pytest

import taut

SPELLINGS = [("False", "True"), ("FALSE", "TRUE"), ("false", "true")]


def saved(frame, words, path):
    frame.assign(open=frame.open.map(dict(zip((False, True), words, strict=True)))).to_csv(
        path, index=False
    )
    return path


@pytest.fixture
def shops(sales):
    sales["open"] = sales.staff > 2
    return sales


@pytest.mark.parametrize("words", SPELLINGS)
@pytest.mark.parametrize("formula", ["sales ~ heat * open", "sales ~ heat + factor(open)"])
def test_a_model_of_booleans_predicts_from_their_words(shops, tmp_path, words, formula):
    model = taut.fit(shops, formula)
    from_file = model.predict(saved(shops, words, tmp_path / "shops.csv"))
    np.testing.assert_allclose(from_file, model.predict(shops), rtol=1e-12, equal_nan=False)


@pytest.mark.parametrize("words", SPELLINGS)
@pytest.mark.parametrize("term", ["heat * open", "open:shop", 'I(open == "{}")'])
@pytest.mark.parametrize("where", [None, "heat > 15"])
def test_a_model_of_words_predicts_from_booleans(shops, tmp_path, words, term, where):
    path = saved(shops, words, tmp_path / "shops.csv")
    fit = taut.fit(path, "sales ~ 0 + " + term.format(words[1]))
    assert any(words[1] in name for name in fit.names)
    model = pickle.loads(pickle.dumps(fit))
    expected = model.predict(path, where=where)
    assert len(set(expected[~np.isnan(expected)])) > 1
    np.testing.assert_allclose(model.predict(shops, where=where), expected, rtol=1e-12)
    respelt = saved(shops, ("fALSE", "tRUE"), tmp_path / "other.csv")
    np.testing.assert_array_equal(model.predict(respelt, where=where), expected)


@pytest.mark.parametrize("interval", [False, True])
def test_rows_without_a_prediction_are_counted_alike_however_they_are_found(sales, interval):
    """A plain formula finds bad cells through its predictions. With `where`, it looks first."""
    model = taut.fit(sales, "sales ~ heat * shop + staff")
    rows = pd.concat([sales] * 40, ignore_index=True).astype({"staff": float})
    rows.loc[::7, "heat"] = np.nan
    rows.loc[::11, "staff"] = np.nan
    rows.loc[::13, "shop"] = None
    rows.loc[::17, "shop"] = "New"
    rows.loc[::19, "staff"] = np.inf
    answers = []
    for where in (None, "sales > -1000"):
        with pytest.warns(taut.NoteWarning) as notes:
            predictions = model.predict(rows, where=where, interval=interval)
        answers.append((predictions, [str(note.message) for note in notes]))
    np.testing.assert_array_equal(answers[0][0], answers[1][0])
    assert answers[0][1] == answers[1][1]
    spoilt = np.any([rows.index % step == 0 for step in (7, 11, 13, 17, 19)], axis=0)
    np.testing.assert_array_equal(pd.DataFrame(answers[0][0]).isna().all(axis=1), spoilt)


def test_a_word_among_numbers_is_still_an_error(tmp_path):
    (tmp_path / "d.csv").write_text("x,y\n" + "1,2\n3,5\n" * 20 + "true,4\n")
    with pytest.raises(taut.Error, match='this cell is "true"'):
        taut.fit(tmp_path / "d.csv", "y ~ x")


def test_dates_in_an_unnamed_index_order_the_split(sales):
    indexed = sales.set_index("date").rename_axis(None)
    result = taut.evaluate(indexed, "sales ~ heat")
    assert result.to_dict()["split"]["column"] == "index"
    assert result.test == taut.evaluate(sales, "sales ~ heat", time="date").test


@pytest.mark.parametrize("written", ["%m/%d/%Y", "%d.%m.%y"])
def test_dates_left_as_text_are_not_shuffled_unasked(sales, written):
    sales["date"] = sales.date.dt.strftime(written)
    for options in ({}, {"time": "date"}):
        with pytest.raises(taut.Error, match='"date" holds dates as text'):
            taut.evaluate(sales, "sales ~ heat", **options)
    assert taut.evaluate(sales, "sales ~ heat", random=True).test.rows == 600
    with pytest.raises(taut.Error, match='"date" holds dates as text'):
        taut.fit(sales, "sales ~ heat", penalty="ridge")
    assert taut.fit(sales, "sales ~ heat", penalty="ridge", random=True).rows.used == len(sales)
    apart = {"data": sales[:-50], "formula": "sales ~ heat", "test_file": sales[-50:]}
    with pytest.raises(taut.Error, match='"date" holds dates as text'):
        taut.evaluate(**apart, penalty="ridge")
    assert taut.evaluate(**apart, penalty="ridge", random=True).test.rows == 50


def test_a_fit_refuses_to_look_as_if_it_held_rows_out(sales):
    with pytest.raises(taut.Error, match="fit has no option test"):
        taut.fit(sales, "sales ~ heat", time="date", test=0.2)


def test_a_mask_is_no_condition(sales):
    with pytest.raises(taut.Error, match="where needs text"):
        taut.fit(sales, "sales ~ heat", where=pd.Series(sales.heat > 3))
