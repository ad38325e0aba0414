"""Messages speak of keywords, and a result that is worth nothing is an error."""

import pickle

import dask.dataframe as dd
import numpy as np
import pytest

import taut

SPELLINGS = {
    "--gap needs an order of rows": "gap= needs an order of rows",
    "add --time or --last": "add time= or last=True",
    "leave --test out; --test-from gives the first": "leave test= out; test_from= gives the first",
    "To judge a forecast, use --time Order Date.": 'To judge a forecast, use time="Order Date".',
    "use --time `sold on`.": 'use time="sold on".',
    "use --time day.": 'use time="day".',
    "which --se hc3 allows for": 'which se="hc3" allows for',
    "--folds 5 is one; --random --folds loo": 'folds=5 is one; random=True folds="loo"',
    "--na trace treats it as missing": 'na="trace" treats it as missing',
    "--na=-- treats it as missing": 'na="--" treats it as missing',
    "give --target a column": "give target= a column",
    "--na -200 would treat it": "na=-200 would treat it",
    "--quantile 0.05 and --quantile 0.95": "quantile=0.05 and quantile=0.95",
    "--decimal . or --decimal ,": 'decimal="." or decimal=","',
    "say which: --date-format '%d %m --y'": "say which: date_format='%d %m --y'",
    'this cell is "--random", in a--last.csv': 'this cell is "--random", in a--last.csv',
    "add --penalty ridge, lasso or elastic": 'add penalty="ridge", "lasso" or "elastic"',
    "--penalty ridge steadies them": 'penalty="ridge" steadies them',
    "a larger --lambda, or --lambda 1se": 'a larger lambda_=, or lambda_="1se"',
    "--se cluster:a,b allows, as --se hac:7 does": 'se="cluster:a,b" allows, as se="hac:7" does',
    "without --interval; --interval=mean, too": 'without interval=True; interval="mean", too',
    "--impute fills them in": "impute=True fills them in",
    "--no-such-option 3": "--no-such-option 3",
}


@pytest.mark.parametrize("text", SPELLINGS)
def test_options_are_spelt_as_keywords(text):
    error = pickle.loads(pickle.dumps(taut.Error(text, text)))
    assert error.message == error.hint == SPELLINGS[text]


@pytest.mark.filterwarnings("ignore:no_skill")
def test_the_way_out_of_an_error_or_a_note_can_be_pasted(sales, tmp_path):
    sales.assign(heat=sales.heat.astype(str).where(sales.index != 9, "trace")).to_csv(
        tmp_path / "a.csv"
    )
    with pytest.raises(taut.Error, match='na="trace"'):
        taut.fit(tmp_path / "a.csv", "sales ~ heat")
    sales["sales"] += (sales.date - sales.date.min()).dt.days
    with pytest.warns(taut.NoteWarning, match='hidden_time.*time="date"'):
        result = taut.evaluate(sales, "sales ~ heat", random=True)
    assert "--" not in str(result.notes)


@pytest.mark.filterwarnings("ignore::taut.NoteWarning")
def test_predicting_nothing_at_all_is_an_error(sales, tmp_path):
    model = taut.fit(sales, "sales ~ heat + shop")
    with pytest.raises(taut.Error, match=r"(?s)none of the 3,000 rows.*missing in heat"):
        model.predict(sales.assign(heat=np.nan))
    with pytest.raises(taut.Error, match=r"(?s)none of the 3,000 rows.*Elsewhere"):
        model.predict(sales.assign(shop="Elsewhere"), output=tmp_path / "out.csv")
    assert not list(tmp_path.iterdir())
    assert len(model.predict(sales[:0])) == 0
    assert model.predict(sales, where="heat > 1000").isna().all()
    half = dd.from_pandas(sales.assign(heat=sales.heat[:1500]), npartitions=2)
    assert model.predict(half).count().compute() == 1500
