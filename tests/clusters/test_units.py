import pytest
from django.core.exceptions import ValidationError
from django.utils import translation
from hypothesis import given
from hypothesis import strategies as st

from common.amounts import MAX_NUMBER
from common.units import format_duration, format_memory, parse_duration, parse_memory


@pytest.mark.parametrize(
    "text",
    [
        *("90m", "1h30", "1,5 h", "1.5H", "1 hour 30 min", "01:30:00", "0-01:30:00", "5400s", "1\xa0h\u202f30"),
        *("1 hora e 30 minutos", "1 hora y 30 min", "1 heure et 30 mn", "5400 segundos", "1 hour, 30 minutes"),
        *("1:30h", "01:30:00 h", "0,0625 d"),
    ],
)
def test_time_is_read_as_people_write_it(text):
    assert parse_duration(text) == 5400


@pytest.mark.parametrize(
    "text", ["1536M", "1536 MB", "1.5g", "1,5 GiB", "1,5 Go", "1,5 gigas", "1 536 Mo", "1536 méga-octets", "1,5000 GB"]
)
def test_size_is_read_as_people_write_it(text):
    assert parse_memory(text) == 1536


@pytest.mark.parametrize(
    ("parse", "text", "said"),
    [
        (parse_duration, "2", "2h or 2m"),
        (parse_duration, "2:30", "2h30m or 2m30s"),
        (parse_duration, "-1h", "Write a time like"),
        (parse_duration, "1 30m", "Write a time like"),
        (parse_duration, "1 12:00:00", "Write a time like"),
        (parse_duration, "0s", "too small"),
        (parse_duration, "999999999d", "too large"),
        (parse_memory, "4", "4G or 4M"),
        (parse_memory, "1,024M", "1024m or 1.0240m"),
        (parse_memory, "1.500 GB", "1500gb or 1.5gb"),
        (parse_duration, "1,5", "1,5h or 1,5m"),
        (parse_memory, "2 4G", "Write a size like"),
    ],
)
def test_doubtful_amount_is_refused_with_a_spelling_that_works(parse, text, said):
    with pytest.raises(ValidationError, match=said):
        parse(text)


@pytest.mark.parametrize("text", ["2d", "2 days", "2 dias", "2 días", "2 jours", "2j", "1-24:00:00"])
def test_days_are_read_in_each_language(text):
    assert parse_duration(text) == 172800


@given(st.integers(1, min(MAX_NUMBER, 999_999_999)), st.sampled_from(["en", "es", "fr", "pt-br"]))
def test_what_is_shown_can_be_typed_back(amount, language):
    assert parse_duration(format_duration(amount)) == parse_duration(format_duration(amount, compact=True)) == amount
    with translation.override(language):
        for megabytes in (amount, 512 * (amount % 5000 + 1)):
            assert parse_memory(format_memory(megabytes)) == megabytes


def test_three_decimals_after_a_zero_are_a_fraction():
    assert parse_memory("0,125 GB") == 128
