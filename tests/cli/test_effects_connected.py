"""Absorbed effects whose levels are poorly connected, against a sparse direct solve."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.sparse.linalg import splu

from dense_effects import codes, column, predictions, save


def chain(rng, links, stay=2):
    """Worker i is only ever at firms i and i + 1."""
    worker = np.repeat(np.arange(links), 2 * stay)
    return pd.DataFrame({"a": worker, "b": worker + np.tile([0, 1], links * stay), "w": 1.0})


def chain_of_any_weights(rng, links):
    return chain(rng, links).assign(w=lambda t: 10 ** rng.uniform(-3, 3, links + 1)[t.b])


def bridge(rng, links):
    """Two well mixed halves, joined by one row that weighs next to nothing."""
    a = np.repeat(np.arange(links), 4)
    table = pd.DataFrame({"a": a, "b": rng.integers(20, size=len(a)) + 20 * (a % 2), "w": 1.0})
    table.loc[0, ["b", "w"]] = 21, 1e-7
    return table


def wide_band(rng, links):
    """Too many pairs of levels for their matrix to be formed."""
    a = np.repeat(np.arange(links // 8), 80)
    b = (a // 4 + rng.integers(3, size=len(a))) * 3 + rng.integers(3, size=len(a))
    return pd.DataFrame({"a": a, "b": b, "w": 1.0, "c": rng.integers(50, size=len(a))})


def chain_behind_the_largest(rng, links):
    """The largest factor mixes everything, but the other two hang together by a thread."""
    table = chain(rng, links // 3, stay=6).rename(columns={"a": "c"})
    return table.assign(a=rng.permutation(len(table)) % (links // 2))


def sparse_fit(table, factors):
    """By a sparse direct solve with refinement, for factors that are all connected."""
    blocks = [sparse.eye(codes(table, f).max() + 1).tocsr()[codes(table, f)] for f in factors]
    d = sparse.hstack([blocks[0], *(block[:, 1:] for block in blocks[1:])]).tocsr()
    w = table.w.to_numpy()[:, None]
    factored = splu((d.T @ d.multiply(w)).tocsc(), "MMD_AT_PLUS_A", diag_pivot_thresh=0)
    within = table[["x", "z", "y"]].to_numpy()
    for _ in range(4):
        within = within - d @ factored.solve(d.T @ (w * within))
    slopes = np.linalg.lstsq(within[:, :2] * w**0.5, within[:, 2] * w[:, 0] ** 0.5, rcond=None)[0]
    return slopes, table.y - (within[:, 2] - within[:, :2] @ slopes)


@pytest.mark.parametrize(
    "shape", [chain, chain_of_any_weights, bridge, wide_band, chain_behind_the_largest]
)
def test_slopes_have_nine_digits_however_poorly_levels_are_connected(taut, shape):
    rng = np.random.default_rng(0)
    table = shape(rng, 3000)
    factors = [name for name in "abc" if name in table]
    drift = sum(table[f] * (-1) ** i for i, f in enumerate(factors)) / 10
    for name in "xzy":
        table[name] = (drift + rng.normal(size=len(table))).round(4)
    table["y"] += table.x
    formula = f"y ~ x + z | {' + '.join(factors)}"
    got = taut.json("fit", save(taut, table), formula, "--weights", "w", "--save", "m.json")
    slopes, fitted = sparse_fit(table, factors)
    assert column(got) == pytest.approx(slopes, rel=1e-9)
    assert predictions(taut, table) == pytest.approx(fitted, abs=1e-5)
    assert not np.isnan(predictions(taut, table.assign(b=table.b.to_numpy()[::-1]))).any()


def test_any_number_of_threads_gives_the_same_bits(taut):
    rng = np.random.default_rng(1)
    table = chain(rng, 30_000).sample(frac=1, random_state=0)
    table = table.assign(b=table.b // 4, c=rng.integers(9, size=len(table)))
    table = table.assign(x=rng.random(len(table)).round(6), y=rng.random(len(table)).round(6))
    arguments = ["fit", save(taut, table), "y ~ x | a + b + c", "--se", "cluster:b", "--json"]
    results = {
        taut.output(*arguments, "--threads", threads, "--save", "m.json")
        + (taut.folder / "m.json").read_text()
        for threads in (1, 3)
    }
    assert len(results) == 1
