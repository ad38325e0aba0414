"""A model of any released format can be loaded, saved in today's, and used as before."""

from pathlib import Path

import pytest

import taut

RELEASED = Path(__file__).parents[1] / "cli/models"

NEW_ROWS = {
    "format-1.json": "t,g\n1700000000000000005,b\n1700000000000000000,a\n",
    "format-1-hours.json": "t\n2025-03-01T02:30+02:00\n2025-03-01T03:30+02:00\n",
    "format-2.json": "g,x\ng00,1\ng17,300\n",
    "format-3.json": (
        "day;rate;price;cents;g\n01/02/2024;15%;1.500;150000;b\n01/02/2024;15%;2;3;b\n"
    ),
}


@pytest.mark.parametrize("name", sorted(path.name for path in RELEASED.iterdir()))
def test_saving_a_released_model_again_changes_no_prediction(command, tmp_path, name):
    rows, again = tmp_path / "new.csv", tmp_path / "again.json"
    rows.write_text(NEW_ROWS[name])
    model = taut.load(RELEASED / name)
    model.save(again)
    assert taut.load(again).to_dict() == model.to_dict()
    before, after = (
        command.output("predict", m, rows, "--interval") for m in [RELEASED / name, again]
    )
    assert after == before
