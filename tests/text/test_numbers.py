from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.text.numbers import find_numbers, has_number, missing_numbers


@pytest.mark.parametrize(
    ("claim", "page"),
    [
        ("1,200 courts", "1.200 banen"),
        ("1,200 courts", "1 200 terrains"),
        ("1,200 courts", "1\u202f200 terrains"),
        ("1200 courts", "1'200 Plätze"),
        ("1,200 courts", "共有１２００个球场"),
        ("1.5 million", "1,500,000"),
        ("1,500,000", "1,5 miljoen"),
        ("$1.5bn", "1,500 million"),
        ("150,000", "15万"),
        ("120,000", "1,20,000"),
        ("1,234.50", "€ 1.234,5"),
        ("12.5%", "12,5 procent"),
        ("5 metres", "5m wide"),
        ("2 million", "from 2 to 3 million"),
        ("in 2020", "the 2019–20 season"),
        ("0.5 points", "up by .5 points"),
        ("12 March 2024", "12.03.2024"),
        ("25 clubs", "Twenty-five clubs"),
        ("2,000,000", "two million"),
        ("the 3rd", "the third"),
        ("300 courts", "Utrecht 120 300 450"),
        ("On May 5 200 came", "200 came on May 5"),
        ("EUR500", "500 euros"),
    ],
)
def test_the_same_number_written_another_way_is_found(claim, page):
    assert has_number(claim)
    assert missing_numbers(claim, page) == []


@pytest.mark.parametrize(
    ("claim", "page", "missing"),
    [
        ("1,200 courts in 2024", "12,000 courts in 2024", ["1,200"]),
        ("1.5 million", "1.5 billion", ["1.5 million"]),
        ("1.5 courts", "1.5 billion courts", ["1.5"]),
        ("15%", "1.5%", ["15"]),
        ("200 clubs", "1,200 clubs", ["200"]),
        ("125", "0.125", ["125"]),
        ("25 clubs", "twenty, five", ["25"]),
        ("7 and 8", "", ["7", "8"]),
    ],
)
def test_another_number_is_missing(claim, page, missing):
    assert [number.text for number in missing_numbers(claim, page)] == missing


@pytest.mark.parametrize("text", ["B2B", "COVID-19", "CO2 and H2O", "5G, 3D, 2FA", "m²", ""])
def test_digits_in_a_name_are_no_number(text):
    assert not has_number(text)
    assert find_numbers(text) == []


@pytest.mark.parametrize("text", ["mid-2024", "the 1990s", "5km", "€5", "(12)", "3x", "4GB"])
def test_digits_beside_a_unit_are_a_number(text):
    assert has_number(text)


def test_only_an_amount_in_words_is_a_number():
    assert all(map(has_number, ["two million euros", "Three hundred clubs", "forty per cent"]))
    assert not any(map(has_number, ["one of the best", "millions of fans", "a percentage"]))


def test_a_number_has_every_reading():
    (number,) = find_numbers("Some 1.200 courts.")
    assert (number.start, number.end) == (5, 10)
    assert number.values == {Decimal("1.2"), Decimal(1200)}


def test_an_endless_row_of_digits_is_no_value():
    assert find_numbers("9" * 100_000) == []


@given(st.integers(0, 10**15), st.sampled_from([",", ".", " ", "'"]))
def test_any_grouping_keeps_the_value(value, mark):
    assert missing_numbers(str(value), f"{value:,}".replace(",", mark)) == []


@given(st.text("0123456789.,-/ 'mk万٣x\n") | st.text())
def test_a_text_holds_its_own_numbers_where_it_says(text):
    assert missing_numbers(text, text) == []
    assert all(text[n.start : n.end] == n.text and n.values for n in find_numbers(text))
