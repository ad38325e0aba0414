"""Absorbed factors in frames. tests/cli/test_effects.py checks the fits themselves."""

import numpy as np
import pandas as pd
import pytest

import taut

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")

KINDS = {
    "small integers": lambda ids: ids.astype("int32"),
    "huge integers": lambda ids: ids + 2**62,
    "fractions": lambda ids: ids / 3,
    "text": lambda ids: "worker " + ids.astype(str),
    "padded text": lambda ids: ids.astype(str) + np.where(ids.index % 2, "a ", "a"),
    "categories": lambda ids: ("w" + ids.astype(str)).astype("category"),
    "dates": lambda ids: pd.Timestamp("2000-01-01") + pd.to_timedelta(ids, "D"),
}


@pytest.mark.parametrize("kind", KINDS)
def test_a_column_of_any_type_can_be_absorbed(kind):
    rng = np.random.default_rng(0)
    ids = pd.Series(rng.integers(10_000, size=100_000))
    frame = pd.DataFrame({"id": KINDS[kind](ids), "x": rng.random(len(ids)), "y": ids % 7})
    model = taut.fit(frame, "y ~ x | id", threads=2)
    assert model.absorbed[0].levels == ids.nunique()
    assert np.asarray(model.predict(frame)) == pytest.approx(frame.y.to_numpy(), abs=1e-9)
