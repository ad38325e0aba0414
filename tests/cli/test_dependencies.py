"""Columns that determine each other in the fitted rows, and new rows in which they do not."""

import itertools

import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from exact import Decimals
from test_inference import field, note
from test_saved_models import predictions

LOSSES = [[], ["--quantile", 0.7]]


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize(
    "formula", ["y ~ worker + firm", "y ~ firm + worker", "y ~ 0 + firm + worker"]
)
@pytest.mark.parametrize("size", [6, 60])
def test_only_a_worker_and_a_firm_that_rows_connect_have_a_prediction(taut, size, formula, loss):
    rng = np.random.default_rng(size)
    worker = np.repeat(np.arange(size), 4)
    firm = worker % 3 * size + rng.integers(size // 3, size=len(worker))
    y = rng.normal(size=len(worker)).round(3)

    def write(name, workers, firms, **more):
        names = {"worker": [f"w{w}" for w in workers], "firm": [f"f{f}" for f in firms]}
        return taut.table(name, names | more)

    taut.output("fit", write("d.csv", worker, firm, y=y), formula, "--save", "m.json", *loss)
    graph = coo_array((np.ones(len(y)), (worker, size + firm)), shape=(4 * size, 4 * size))
    part = connected_components(graph, directed=False)[1]
    workers, firms = np.array(list(itertools.product(range(size), np.unique(firm)))).T
    got = predictions(taut, "m.json", write("new.csv", workers, firms))[:, 0]
    assert (~np.isnan(got) == (part[workers] == part[size + firms])).all()


def parts_and_total(rows, offset=0, spread=1, units=0):
    """Exact decimals with total = a + b + 3, where b cancels most of `spread`."""
    a, b, y = np.random.default_rng(0).normal(size=(3, rows))
    a = Decimals.near(a * spread, 2, offset, units)
    b = Decimals(Decimals.near(b, 2).digits - (a.digits - offset * 100) * (spread > 1), a.exponent)
    total = Decimals(a.digits + b.digits + 300, a.exponent)
    return {"a": a, "b": b, "total": total, "one": Decimals(a.digits * 0 + 100, a.exponent)}, y


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("terms", ["a + b + total", "total + b + a", "0 + one + a + b + total"])
@pytest.mark.parametrize(
    "shape",
    [
        {"rows": 50},
        {"rows": 40_000},
        {"rows": 50, "offset": 10**9},
        {"rows": 40_000, "offset": 10**9},
        {"rows": 50, "spread": 10**6},
        {"rows": 50, "spread": 10**11},
        {"rows": 50, "units": -150},
        {"rows": 50, "units": 150},
    ],
    ids=str,
)
def test_a_total_that_is_not_the_sum_of_its_parts_has_no_prediction(taut, shape, terms, loss):
    columns, y = parts_and_total(**shape)

    def write(name):
        return taut.table(name, {k: v.cells() for k, v in columns.items()} | {"y": y.round(3)})

    taut.output("fit", write("d.csv"), f"y ~ {terms}", "--save", "m.json", *loss)
    broken = np.arange(len(y)) % 7 == 3
    columns["b"].digits[broken] += 10 * shape.get("spread", 1)
    got = predictions(taut, "m.json", write("new.csv"))[:, 0]
    assert (np.isnan(got) == broken).all()


def test_two_breaches_do_not_cancel(taut):
    taut.write("d.csv", "a,b,c,y\n1,1,1,2\n2,2,2,5\n3,3,3,5\n")
    taut.output("fit", "d.csv", "y ~ a + b + c", "--save", "m.json")
    done = taut.run("predict", "m.json", "-", stdin="a,b,c\n2,2,2\n2,3,1\n2,3,3\n")
    assert done.stdout.split() == ["prediction", "4", "NA", "NA"]
    assert "2 of 3 rows" in done.stderr


def test_a_row_of_little_weight_does_not_break_the_dependency_that_it_is_in(taut):
    taut.write("d.csv", "a,b,w,y\n1,0.1,1,2\n2,0.2,1,5\n3,0.3,1,5\n7.1e10,7.1e9,1e-20,1\n")
    taut.output("fit", "d.csv", "y ~ a + b", "--weights", "w", "--save", "m.json")
    assert not np.isnan(predictions(taut, "m.json", "d.csv")).any()


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("terms", ["a + b", "b + a"])
def test_test_rows_that_break_a_dependency_are_unscored(taut, terms, loss):
    a = np.arange(30)
    taut.table("d.csv", {"a": a, "b": 2 * a + (a >= 27), "y": a * a % 11})
    options = ["--last", *loss]
    result = taut.json("evaluate", "d.csv", f"y ~ {terms}", *options, "--test", 6, "-o", "held.csv")
    assert (result["test"]["rows"], result["test"]["unscored"]) == (3, 3)
    lines = (taut.folder / "held.csv").read_text().split()[1:]
    assert [line.endswith("NA,NA") for line in lines] == [False] * 3 + [True] * 3
    whole = taut.json("evaluate", "d.csv", "y ~ a", *options, "--where", "a < 27", "--test", 3)
    assert result["test"]["mae"] == pytest.approx(whole["test"]["mae"])


@pytest.mark.parametrize("loss", LOSSES)
def test_the_estimates_that_a_dependency_makes_arbitrary_are_marked(taut, loss):
    a, b, z, y = np.random.default_rng(0).integers(99, size=(4, 40))
    taut.table("d.csv", {"a": a, "b": b, "z": z, "gap": a - b, "rest": 100 - a, "y": y})
    for terms, marked in [("gap", {"a", "b"}), ("rest", {"(Intercept)", "a"})]:
        rows = taut.json("fit", "d.csv", f"y ~ a + z + b + {terms}", *loss)["coefficients"]
        assert {row["name"] for row in rows if row.get("arbitrary")} == marked


@pytest.mark.parametrize("loss", LOSSES)
@pytest.mark.parametrize("terms", ["x + flat", "flat + x"])
def test_a_column_that_was_merely_constant_is_ignored_with_a_note(taut, terms, loss):
    taut.write("d.csv", "x,flat,y\n1,0.1,2\n2,0.1,4\n3,0.1,6\n")
    result = taut.json("fit", "d.csv", f"y ~ {terms}", "--save", "m.json", *loss)
    assert not any(row.get("arbitrary") for row in result["coefficients"])
    done = taut.run("predict", "m.json", "-", stdin="x,flat\n5,0.1\n5,9\n")
    assert done.stdout.split() == ["prediction", "10", "10"]
    assert "flat had no estimate" in done.stderr


def test_a_column_that_many_others_nearly_determine_is_named_alone(taut):
    rng = np.random.default_rng(0)
    parts = rng.normal(size=(20, 500)).round(3)
    total = (parts.sum(axis=0) + 0.08 * rng.normal(size=500)).round(3)
    table = {f"x{i}": part for i, part in enumerate(parts)}
    taut.table("d.csv", table | {"total": total, "y": rng.normal(size=500).round(3)})
    inflation = np.diag(np.linalg.inv(np.corrcoef([*parts, total])))
    assert max(inflation[:-1]) < 1000 < inflation[-1]
    result = taut.json("fit", "d.csv", "y ~ .")
    assert "together nearly determine total." in note(result, "collinear")
    assert not np.isnan(field(result, "estimate")).any()
