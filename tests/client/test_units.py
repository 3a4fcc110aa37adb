import pytest

from clusters.units import parse_duration, parse_memory
from portal.client import units


def test_times_and_sizes_mean_what_they_mean_in_the_form():
    times = ["20m", "2h30", "1,5 h", "5d", "120:00:00", "1-12:00:00", "1 day 2 hours", "90S"]
    sizes = ["512M", "4g", "1,5 GB", "2 TiB"]
    assert [*map(units.seconds, times)] == [*map(parse_duration, times)]
    assert [*map(units.megabytes, sizes)] == [*map(parse_memory, sizes)]


@pytest.mark.parametrize("text", ["90", "1:30", "", "-1h"])
def test_what_could_mean_two_things_is_refused(text):
    for read in (units.seconds, units.megabytes):
        with pytest.raises(ValueError, match="write a"):
            read(text)
