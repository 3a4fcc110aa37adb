import pytest

from portal_client import units


def test_times_and_sizes_are_typed_as_in_the_form():
    assert (units.seconds("2h30"), units.megabytes("1,5 GB")) == (9000, 1536)


@pytest.mark.parametrize(("text", "said"), [("1:30", "1h30m or 1m30s"), ("-1h", "write a time")])
def test_what_could_mean_two_things_is_refused(text, said):
    with pytest.raises(ValueError, match=said):
        units.seconds(text)
