"""A frame that pandas read from a file gives what the file gives, however its cells are written."""

import numpy as np
import pandas as pd
import pytest

import taut

DAYS = pd.date_range("2023-11-06", periods=40, freq="7D")
AMOUNTS = np.arange(40) * 37 % 101 + 0.5
COLUMNS = {
    "compact": DAYS.strftime("%Y%m%dT%H%M%S"),
    "digits": DAYS.strftime("%Y%m%d"),
    "serial": (DAYS - pd.Timestamp("1899-12-30")).days,
    "weeks": DAYS.strftime("%G-W%V"),
    "quarters": pd.period_range("2015Q1", periods=40, freq="Q").astype(str),
    "unit": [f"{amount} bhp" for amount in AMOUNTS],
    "money": [f"${amount * 100:,.2f}" for amount in AMOUNTS],
    "percent": [f"{amount}%" for amount in AMOUNTS],
    "dots": [str(amount) if i % 3 == 0 else "." for i, amount in enumerate(AMOUNTS)],
}


@pytest.mark.parametrize("form", COLUMNS)
def test_a_frame_reads_as_its_file(tmp_path, form):
    path = tmp_path / "d.csv"
    pd.DataFrame({"Date": COLUMNS[form], "y": np.sqrt(np.arange(40))}).to_csv(path, index=False)
    frame = pd.read_csv(path)
    from_file, from_frame = (taut.evaluate(data, "y ~ Date") for data in (path, frame))
    assert from_frame.test.mse == pytest.approx(from_file.test.mse, rel=1e-9)
    is_time = form in ("compact", "digits", "serial", "weeks", "quarters")
    assert (from_frame.to_dict()["split"]["kind"] == "time") == is_time


def test_a_models_missing_codes_apply_to_a_frame(tmp_path):
    path = tmp_path / "d.csv"
    path.write_text("x,z,y\n1,0,3\n2,1,5\n-200,0,6\n4,1,9\n5,0,11\n")
    model = taut.fit(path, "y ~ x + z", na=["-200"])
    new = pd.DataFrame(np.array([[3.0, 0], [-200, 0]]), columns=["x", "z"])
    for frame in (new, new.astype(int), new.astype(str)):
        np.testing.assert_allclose(model.predict(frame), [7, np.nan])


def test_fractions_in_a_frame_do_not_pass_for_percentages():
    model = taut.fit(pd.DataFrame({"rate": ["5%", "12%", "30%"], "y": [5, 12, 30]}), "y ~ rate")
    with pytest.raises(taut.Error, match="fractions"):
        model.predict(pd.DataFrame({"rate": [0.12]}))
    np.testing.assert_allclose(model.predict(pd.DataFrame({"rate": ["0.5%"]})), [0.5])
