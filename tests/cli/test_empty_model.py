"""A model with no columns at all."""

import pytest
from scipy import stats


def test_it_is_saved_with_its_intervals(taut):
    data = taut.table("d.csv", {"y": [3, -4, 0, 5]})
    taut.output("fit", data, "y ~ 0", "--save", "m.json")
    first = taut.output("predict", "m.json", data, "--interval").splitlines()[1]
    reach = stats.t.ppf(0.975, 4) * (50 / 4) ** 0.5
    assert [float(cell) for cell in first.split(",")] == pytest.approx([0, -reach, reach])
