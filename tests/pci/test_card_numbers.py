import random
import time

import pytest
from stdnum import luhn

from pci.card_numbers import holds_card_number, masked

NEXT_YEAR = time.gmtime().tm_year % 100 + 1


@pytest.mark.parametrize(
    "text",
    [
        "4111111111111111",
        "tok_5555555555554444",
        "3782 822463 10005",
        "4111/1111/1111/1111",
        "4111\N{EN DASH}1111\N{EN DASH}1111\N{EN DASH}1111",
        "order 12 4111-1111-1111-1111 12 29",
        "4111%201111%201111%201111",
        "4111+1111+1111+1111",
        f"411111111111111112{NEXT_YEAR}",
        f"411111111111111112/20{NEXT_YEAR}",
        f"411111111111111112{NEXT_YEAR}737",
        ";4111111111111111=2912101?",
        "".join(chr(0xFF10 + int(digit)) for digit in "4111111111111111"),
    ],
)
def test_a_card_number_is_found_however_it_is_written(text):
    assert holds_card_number(text)
    assert "[card]" in masked(text)


@pytest.mark.parametrize(
    "text",
    [
        "4111111111111112",
        "1798756452003",
        "20261231224500",
        "41111111-1111-1111-8abc-123456789abc",
        "pay_01KABCDEFG4111111111111111",
        "41.111.111.111, 11.1.1.1",
    ],
)
def test_timestamps_and_ids_are_not_card_numbers(text):
    assert not holds_card_number(text)
    assert masked(text) == text


def test_masking_keeps_the_rest_of_the_line():
    line = "41111111-1111-1111-8abc-123456789abc GET /v1/payments/{}?limit=5\n"
    assert masked(line.format("4111 1111 1111 1111")) == line.format("[card]")


def test_long_references_seldom_pass_for_a_card_with_its_expiry():
    numbers = random.Random(1)
    references = [str(numbers.randrange(10**19, 10**20)) for _ in range(20_000)]
    assert sum(map(holds_card_number, references)) < 20


@pytest.mark.parametrize(
    "pattern",
    ["260602-143000-{:04}", "Order 271231/235959/{:04}", "260602143000-{:04}", "250101 0900 {:06}"],
)
def test_an_order_number_that_starts_with_its_date_and_time_passes_with_every_counter(pattern):
    assert not [text for text in map(pattern.format, range(10_000)) if masked(text) != text]


@pytest.mark.parametrize(
    "number",
    ["4111111111111111", "378282246310005", "2223003122003222", "2202201430000007"],
)
def test_a_card_number_is_found_wherever_its_gaps_are_and_beside_an_order_number(number):
    number = number[:-1] + luhn.calc_check_digit(number[:-1])
    ends = range(1, len(number))
    for first, second in ((a, b) for a in ends for b in ends if a < b):
        spaced = f"{number[:first]}-{number[first:second]} {number[second:]}"
        for text in (spaced, f"260602 {spaced}", f"260602-143000-{spaced}"):
            assert masked(text) == "[card]", text


def test_a_card_number_that_could_be_a_date_is_found_when_it_is_spaced_as_a_card():
    number = "260602143000000" + luhn.calc_check_digit("260602143000000")
    for size in (1, 2, 4, 8, 16):
        assert masked(" ".join(number[at : at + size] for at in range(0, 16, size))) == "[card]"


def test_a_long_run_of_other_digits_is_searched_in_one_pass():
    assert not holds_card_number("\N{ARABIC-INDIC DIGIT ZERO}" * 50_000)


@pytest.mark.sweep
@pytest.mark.parametrize("digit", "034")
def test_the_largest_form_of_spaced_digits_is_searched_quickly(digit):
    began = time.process_time()

    assert not holds_card_number(f"{digit} " * 2**18)
    assert time.process_time() - began < 2
