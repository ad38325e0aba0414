"""Short runs of simulations.py. The bounds allow for chance in so few runs."""

import pytest

from simulations import COVERAGE, DEFECTS, SOUND, rate


@pytest.mark.parametrize("name", COVERAGE)
def test_intervals_cover_about_as_often_as_they_say(taut, name):
    assert 0.88 <= rate(taut, name, COVERAGE[name], 120) < 1


@pytest.mark.parametrize("name", SOUND)
def test_sound_data_seldom_raises_an_alarm(taut, name):
    assert max(rate(taut, name, SOUND[name], 60)) <= 0.05


@pytest.mark.parametrize("name", DEFECTS)
def test_each_defect_is_noticed(taut, name):
    assert rate(taut, name, DEFECTS[name], 30) >= 0.9
