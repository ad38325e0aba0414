"""impute= and ns() on arrays and frames."""

import numpy as np
import pandas as pd
import pytest

import taut

pytestmark = pytest.mark.filterwarnings("ignore::taut.NoteWarning")


def test_arrays_with_gaps_are_filled_in_fitting_and_in_predicting():
    rng = np.random.default_rng(0)
    x = rng.normal(5, 1, (80, 2))
    y = x @ [1, 2] + rng.normal(size=80)
    x[::9, 1] = np.nan
    gaps = np.isnan(x[:, 1])
    matrix = np.c_[np.ones(80), x[:, 0], np.where(gaps, np.nanmean(x[:, 1]), x[:, 1]), gaps]
    expected = matrix @ np.linalg.lstsq(matrix, y, rcond=None)[0]
    assert taut.fit_arrays(x, y, impute=True).predict(x) == pytest.approx(expected)


@pytest.mark.parametrize("dtype", ["object", "category", "string"])
def test_a_frames_missing_text_is_a_level(dtype):
    frame = pd.DataFrame({"g": pd.Series(["b", None, "a", None], dtype=dtype), "y": [1, 4, 3, 6]})
    fitted = taut.fit(frame, "y ~ g", impute=True)
    assert np.asarray(fitted.predict(frame)) == pytest.approx([1, 5, 3, 5])
