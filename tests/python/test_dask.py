"""Dask, on worker processes that talk over loopback."""

import itertools
import logging
import os
import signal

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster

import taut

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")

FORMULA = "sales ~ heat + shop + factor(staff)"


@pytest.fixture(scope="module")
def client():
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            worker_dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster) as client,
    ):
        yield client


@pytest.fixture
def whole(sales):
    """Sorted, so that partitions differ in their levels."""
    sales.loc[::53, "heat"] = np.nan
    sales["customer"] = sales.index * 7 % 90
    return sales.sort_values("shop", ignore_index=True)


def in_parts(frame):
    """Ten partitions, which is a tree of merges. Some are empty, and one has a single row."""
    bounds = [0, 0, 400, 401, 900, 900, 1500, 2000, 2400, 2900, len(frame)]
    parts = [frame[first:end] for first, end in itertools.pairwise(bounds)]
    return dd.from_map(lambda part: part, parts, meta=frame[:0])


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize(
    ("job", "options"),
    [
        (taut.fit, {"se": "cluster:customer", "weights": "staff"}),
        (taut.fit, {"se": "hc3", "diagnostics": True}),
        (taut.fit, {"se": "cluster:customer,shop", "covariance": True}),
        (taut.fit, {"se": "hac", "anova": True, "hypothesis": "heat = 1"}),
        (taut.fit, {"loss": "absolute", "weights": "heat"}),
        (taut.fit, {"penalty": "lasso", "weights": "staff"}),
        (taut.fit, {"penalty": "ridge", "each": "shop"}),
        (taut.evaluate, {"penalty": "elastic", "time": "date", "folds": 2}),
        (taut.fit, {"each": "customer", "weights": "staff"}),
        (taut.evaluate, {"each": "shop,staff", "random": True, "folds": 2}),
        (taut.evaluate, {"time": "date"}),
        (taut.evaluate, {"random": True, "seed": 2, "folds": 3}),
        (taut.evaluate, {"group": "customer", "quantile": 0.7123, "se": "none"}),
    ],
)
def test_a_cluster_matches_one_process(job, options, whole, assert_same):
    expected = job(whole, FORMULA, **options).to_dict()
    assert_same(job(in_parts(whole), FORMULA, **options).to_dict(), expected, 1e-7)


@pytest.mark.usefixtures("client")
def test_a_cluster_sends_the_rows_of_a_wide_table_with_a_penalty(whole, assert_same):
    few, formula = whole[:40], "sales ~ heat * factor(customer)"
    options = {"penalty": "lasso", "weights": "staff"}
    expected = taut.fit(few, formula, **options).to_dict()
    parts = dd.from_pandas(few, npartitions=3)
    assert_same(taut.fit(parts, formula, **options).to_dict(), expected, 1e-7)


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("options", [{"folds": 3}, {"penalty": "lasso"}, {"curve": True}])
def test_a_cluster_fills_cells_and_places_knots_as_one_process_does(options, whole, assert_same):
    whole.loc[::31, "shop"] = None
    formula = "sales ~ ns(heat, 3) + shop * factor(staff)"
    options = {"random": True, "impute": True} | options
    expected = taut.evaluate(whole, formula, **options).to_dict()
    assert_same(taut.evaluate(in_parts(whole), formula, **options).to_dict(), expected, 1e-7)


@pytest.mark.usefixtures("client")
def test_predictions_are_lazy_and_keep_the_index(whole, assert_same):
    model = taut.fit(whole, FORMULA)
    predictions = model.predict(in_parts(whole), interval=True)
    assert isinstance(predictions, dd.DataFrame)
    pd.testing.assert_frame_equal(predictions.compute(), model.predict(whole, interval=True))
    assert_same(model.score(in_parts(whole)).to_dict(), model.score(whole).to_dict())


def die_on_second_reading(part, folder):
    """Kills the worker that loads the last partition for the first pass after the outline."""
    if len(part) == 100:
        with (folder / "readers").open("a") as readers:
            print(os.getpid(), file=readers)
        if len((folder / "readers").read_text().split()) == 2:
            os.kill(os.getpid(), signal.SIGKILL)
    return part


def test_a_fit_survives_a_killed_worker(client, whole, assert_same, tmp_path):
    workers = set(client.run(os.getpid).values())
    frame = in_parts(whole).map_partitions(die_on_second_reading, tmp_path, meta=whole[:0])
    assert_same(taut.fit(frame, FORMULA).to_dict(), taut.fit(whole, FORMULA).to_dict())
    killed = int((tmp_path / "readers").read_text().split()[1])
    client.wait_for_workers(2)
    assert killed in workers - set(client.run(os.getpid).values())


# The rest do not depend on where tasks run, and use Dask's scheduler for one process.
@pytest.fixture
def _in_process():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.usefixtures("_in_process")
def test_parquet_is_read_for_the_wanted_columns_alone(whole, assert_same, tmp_path, monkeypatch):
    wide = whole.assign(**{f"unused{index}": 0.5 for index in range(40)})
    dd.from_pandas(wide, npartitions=6).to_parquet(tmp_path, write_index=False)
    frame = dd.read_parquet(tmp_path)
    widths = []
    answer = taut._dask.answer

    def noting_width(request, partition, *rest):
        widths.append(partition.shape[1])
        return answer(request, partition, *rest)

    monkeypatch.setattr(taut._dask, "answer", noting_width)
    got = taut.evaluate(frame, "sales ~ heat", last=True).to_dict()
    assert_same(got, taut.evaluate(whole, "sales ~ heat", last=True).to_dict())
    assert widths[:6] == [wide.shape[1]] * 6
    assert max(widths[6:]) <= 3


@pytest.mark.usefixtures("_in_process")
def test_a_dated_index_a_filter_and_a_dot_mean_what_they_do_in_pandas(whole, assert_same):
    whole = whole.assign(order=[f"order {row}" for row in whole.index]).set_index("date")
    whole = whole.sort_index()[:400]
    frame = dd.from_pandas(whole, npartitions=40)
    got = taut.evaluate(frame[frame.staff > 1], "sales ~ .").to_dict()
    assert_same(got, taut.evaluate(whole[whole.staff > 1], "sales ~ .").to_dict())
    assert got["split"]["column"] == "date"


@pytest.mark.usefixtures("_in_process")
def test_a_dot_judges_how_empty_a_column_is_by_all_partitions(whole):
    table = whole[["sales"]].assign(late=whole.heat[1200:], early=whole.heat[:1200] ** 2)
    parts = dd.from_pandas(table, npartitions=2)
    assert list(taut.fit(parts, "sales ~ .").names) == ["(Intercept)", "late"]


@pytest.mark.usefixtures("_in_process")
def test_what_reaches_the_driver_does_not_grow_with_the_rows(whole, caplog):
    def replies(frame):
        caplog.clear()
        with caplog.at_level(logging.INFO, "taut.dask"):
            taut.fit(dd.from_pandas(frame, npartitions=4), FORMULA)
        return [record.args[2] for record in caplog.records]

    few, many = replies(whole), replies(pd.concat([whole] * 30, ignore_index=True))
    assert 0 < sum(many) < 1.5 * sum(few)


@pytest.mark.usefixtures("_in_process")
def test_held_out_rows_reach_the_driver_in_order(whole, tmp_path):
    for name, table in {"one": whole, "many": in_parts(whole)}.items():
        taut.evaluate(table, FORMULA, group="customer", folds=3, output=tmp_path / name)
    pd.testing.assert_frame_equal(pd.read_csv(tmp_path / "many"), pd.read_csv(tmp_path / "one"))


@pytest.mark.usefixtures("_in_process")
def test_a_model_with_two_spellings_of_a_truth_keeps_both_levels(whole):
    whole["open"] = np.resize(["true", "TRUE", "no", "false"], len(whole))
    model = taut.fit(whole, "sales ~ heat + open")
    assert model.score(in_parts(whole)).test.rmse == pytest.approx(model.score(whole).test.rmse)


@pytest.mark.usefixtures("_in_process")
def test_faults_name_their_row_or_cause(whole):
    with pytest.raises(ZeroDivisionError):
        taut.fit(in_parts(whole).map_partitions(lambda _: 1 / 0, meta=whole[:0]), FORMULA)
    whole.loc[[1700, 2500], "heat"] = np.inf
    with pytest.raises(taut.Error, match="row 1701: "):
        taut.fit(in_parts(whole), FORMULA)


@pytest.mark.usefixtures("_in_process")
def test_partitions_cut_by_size_stay_as_they_were_cut(whole, assert_same):
    frame = dd.from_pandas(whole, npartitions=7).repartition(partition_size="50kB")
    got = taut.evaluate(frame, "sales ~ heat", random=True).to_dict()
    assert_same(got, taut.evaluate(whole, "sales ~ heat", random=True).to_dict())


@pytest.mark.usefixtures("_in_process")
@pytest.mark.parametrize("formula", ["sales ~ heat", "sales ~ shop"])
def test_rows_that_change_places_cannot_leak_into_a_split(formula, whole):
    random = np.random.default_rng(1)
    shuffled = in_parts(whole).map_partitions(
        lambda part, rng=lambda: random: part.sample(frac=1, random_state=rng()), meta=whole[:0]
    )
    for split in [{"random": True}, {"last": True}, {"random": True, "folds": 3}]:
        with pytest.raises(taut.Error, match=r"(?s)rows in another order.*persist\(\)"):
            taut.evaluate(shuffled, formula, **split)
    assert taut.evaluate(shuffled.persist(), formula, random=True).test.rows > 0
    # This does not go by the rows' order.
    np.testing.assert_allclose(taut.fit(shuffled, formula).coef, taut.fit(whole, formula).coef)


@pytest.mark.usefixtures("_in_process")
@pytest.mark.parametrize("column", ["heat", "shop"])
def test_one_cell_that_changes_is_noticed(column, whole):
    readings = itertools.count()

    def change_a_cell(part):
        part = part.copy()
        if 2950 in part.index and next(readings) > 0:
            part.loc[2950, column] = whole.loc[1, column]
        return part

    with pytest.raises(taut.Error, match="partition 9 has other rows"):
        taut.fit(in_parts(whole).map_partitions(change_a_cell, meta=whole[:0]), FORMULA)


def test_dates_left_as_text_are_not_shuffled_unasked(sales):
    sales["date"] = sales.date.dt.strftime("%m/%d/%Y")
    with pytest.raises(taut.Error, match='"date" holds dates as text'):
        taut.evaluate(in_parts(sales), FORMULA)
    assert taut.evaluate(in_parts(sales), FORMULA, random=True).test.rows == 600


@pytest.mark.usefixtures("_in_process")
@pytest.mark.parametrize(
    "options",
    [
        {"by": "weekday(date)", "weights": "staff", "curve": True},
        {"by": "I(customer > 40)", "random": True, "folds": 3},
        {"quantile": 0.7123, "se": "none"},
        {"each": "shop", "folds": 2},
        {"each": "customer", "random": True},
    ],
)
def test_original_units_and_levels_by_expression_match_one_process(options, whole, assert_same):
    results = [
        taut.evaluate(table, "log(sales) ~ heat + staff", original=True, **options)
        for table in (in_parts(whole), whole)
    ]
    assert_same(*(result.to_dict() for result in results), 1e-7)
    predictions = results[0].model.predict(in_parts(whole)).compute()
    assert predictions.mean() == pytest.approx(whole.sales.mean(), rel=0.1)


@pytest.mark.usefixtures("_in_process")
def test_kept_columns_reach_the_driver(whole, tmp_path):
    for name, table in {"one": whole, "many": in_parts(whole)}.items():
        taut.evaluate(table, FORMULA, keep=["customer", "shop"], output=tmp_path / name)
    held = pd.read_csv(tmp_path / "many")
    pd.testing.assert_frame_equal(held, pd.read_csv(tmp_path / "one"))
    assert held.customer.tolist() == whole.customer[held.line - 1].tolist()


@pytest.mark.usefixtures("client")
@pytest.mark.parametrize("se", ["hc1", "cluster:customer", "cluster:shop,staff"])
def test_absorbed_effects_are_those_of_one_process(whole, se):
    formula = "sales ~ heat | customer + shop:staff"
    whole.loc[5, "customer"] = 1000
    got = taut.evaluate(in_parts(whole), formula, se=se, random=True, folds=2)
    expected = taut.evaluate(whole, formula, se=se, random=True, folds=2)
    assert got.df_residual == expected.df_residual
    assert [*got.model.coef, *got.model.std_error, got.test.mse] == pytest.approx(
        [*expected.model.coef, *expected.model.std_error, expected.test.mse], rel=1e-9
    )
