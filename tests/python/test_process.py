"""Living in a Python process: threads, Ctrl-C, fork and memory."""

import concurrent.futures
import multiprocessing
import os
import signal
import sys
import threading

import numpy as np
import pytest

import taut


def endless_problem():
    """Overlapping windows on one vector: hours of work in a hundred megabytes."""
    values = np.random.default_rng(0).integers(0, 100, 100_000_000, np.uint8)
    return np.lib.stride_tricks.sliding_window_view(values, 1500), values[1499:]


def test_another_thread_can_run_and_interrupt_a_fit():
    X, y = endless_problem()
    timer = threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT])
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    timer.start()
    try:
        with pytest.raises(KeyboardInterrupt):
            taut.fit_arrays(X, y)
    finally:
        timer.cancel()
        signal.signal(signal.SIGINT, previous)
    assert taut.fit_arrays([1, 2, 3], [2, 4, 6]).coef[1] == pytest.approx(2)


def threaded_fit(seed):
    values = np.random.default_rng(seed).normal(size=(200_000, 4))
    return taut.fit_arrays(values[:, :3], values[:, 3], threads=2)


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_fits_on_threads_and_sends_its_model_back():
    expected = threaded_fit(1)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        model = pool.apply_async(threaded_fit, [1]).get(timeout=120)
    np.testing.assert_array_equal(model.coef, expected.coef)


def test_threads_share_a_model(sales):
    model = taut.fit(sales, "sales ~ heat * shop")
    expected = model.predict(sales)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        assert all(got.equals(expected) for got in pool.map(model.predict, [sales] * 40))


@pytest.mark.filterwarnings("ignore::taut.NoteWarning")
def test_only_a_fit_that_has_yet_to_measure_its_mae_keeps_a_table():
    label = "".join(["own ", "string"])
    x, y = np.arange(6.0), np.arange(6.0) ** 2
    table = {"x": x, "g": [label, "other"] * 3, "y": y}
    before = [sys.getrefcount(thing) for thing in (label, x, y)]
    models = [taut.fit(table, "y ~ x + g").model, taut.fit_arrays(x, y).model]
    fits = [taut.fit(table, "y ~ x"), taut.fit_arrays(x, y), taut.fit_arrays(x, y, se="hc1")]
    assert len({round(fit.train.mae, 9) for fit in fits}) == 1
    models += [taut.fit(table, "y ~ x", metric="mae"), taut.evaluate(table, "y ~ x", test=2)]
    models[0].predict(table)
    with pytest.raises(taut.Error):
        taut.fit(table, "y ~ absent")
    assert [sys.getrefcount(thing) for thing in (label, x, y)] == before
