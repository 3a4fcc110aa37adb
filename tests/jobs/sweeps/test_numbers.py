import pytest
from django.core.exceptions import ValidationError

from jobs.sweeps.table import read_table


def cells(text, commas=""):
    return [cell for row in read_table(text, commas).rows for cell in row]


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ('net,sizes,cards\na,"64,32","0,1"\nb,"16,8","2,3"\n', ["a", "64,32", "0,1", "b", "16,8", "2,3"]),
        ('a,b\n"128,256","1.125,2"\n"1,1e-3",1.000\n', ["128,256", "1.125,2", "1,1e-3", "1.000"]),
        ('sizes\n"64,32"\n8\n', ["64,32", "8"]),
        ("a\tb\n1\t64,32\n2\t64,32,16\n", ["1", "64,32", "2", "64,32,16"]),
        ("a;b\n1;128,256,512\n2;128,256\n", ["1", "128,256,512", "2", "128,256"]),
        ("a;months\n1;01,05\n", ["1", "01,05"]),
        ("a;b\n1;128 256\n2;64\n", ["1", "128 256", "2", "64"]),
        ("a;room\n1;1\xa0200\n2;hall\n", ["1", "1\xa0200", "2", "hall"]),
    ],
)
def test_lists_and_text_arrive_as_typed(text, typed):
    assert cells(text) == typed


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("a;b\n0,5;x, y\n", ["0.5", "x, y"]),
        ("a\tb\n1\t0,5\n2\t0,05\n", ["1", "0.5", "2", "0.05"]),
        ('a,b\n1,"0,5"\n2,"1\xa0200,5"\n', ["1", "0.5", "2", "1200.5"]),
        ("a\n2,5%\n0,5\n", ["2.5%", "0.5"]),
    ],
)
def test_comma_is_decimal_where_the_table_shows_it(text, numbers):
    assert cells(text) == numbers


@pytest.mark.parametrize(
    ("text", "named", "as_numbers", "as_text"),
    [
        ("a\tb\n1\t2\n3\t0,1\n", "Line 3: “0,1”", "1 2 3 0.1", "1 2 3 0,1"),
        ("a\n64,32\n8\n", "Line 2: “64,32”", "64.32 8", "64,32 8"),
        ("a;b\n0.5;64,32\n", "Line 2: “64,32”", "0.5 64.32", "0.5 64,32"),
        ("a;b\n4,2,1;0,1\n", "Line 2: “0,1”", "4,2,1 0.1", "4,2,1 0,1"),
        ('a;b\n1;"0,1"\n', "Line 2: “0,1”", "1 0.1", "1 0,1"),
        ("a;b\n1;1,234\n", "“1,234” may have decimals or thousands", "1 1.234", "1 1,234"),
        ("a\n1,234\n0.5\n", "Line 2: “1,234”", "1.234 0.5", "1,234 0.5"),
        ("a\tb\n1\t1,234.5\n", "Line 2: “1,234.5”", "1 1234.5", "1 1,234.5"),
        ('a,b\n"0,05","0,1"\n', "Line 2: “0,1”", "0.05 0.1", "0,05 0,1"),
        ("a\tb\n0,5\t64,32\n", "So may “64,32”", "0.5 64.32", "0,5 64,32"),
    ],
)
def test_doubtful_comma_is_asked_about_and_the_answer_is_followed(text, named, as_numbers, as_text):
    with pytest.raises(ValidationError) as caught:
        read_table(text)
    assert caught.value.code == "ambiguous_commas"
    assert named in caught.value.messages[0]
    assert cells(text, "decimal") == as_numbers.split()
    assert cells(text, "text") == as_text.split()


def test_users_word_outranks_the_separator():
    assert cells("a;b\n1;0,1\n", "text") == ["1", "0,1"]
    assert cells('a,b\n1,"0,1"\n', "decimal") == ["1", "0.1"]


@pytest.mark.parametrize("space", ["\xa0", "\u202f", "\u2009"])
@pytest.mark.parametrize("separator", ",;\t")
def test_grouped_digits_in_a_column_of_numbers_are_joined(space, separator):
    text = "n|steps\n1|900\n2|1_200\n3|NA\n4|-2_000_000\n".replace("|", separator).replace("_", space)
    assert cells(text)[1::2] == ["900", "1200", "NA", "-2000000"]
