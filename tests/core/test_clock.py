from datetime import timedelta

import pytest

from core.clock import Watch


@pytest.mark.parametrize("minutes", [5, -5])
def test_a_clock_is_steady_only_since_it_was_last_seen_to_jump(clock, minutes):
    watch = Watch()
    began = watch.steady_since()
    assert watch.steady_since() == began

    clock.advance(minutes=minutes)

    noticed = watch.steady_since()
    assert abs(noticed - began - timedelta(minutes=minutes)) < timedelta(seconds=1)
    assert watch.steady_since() == noticed
