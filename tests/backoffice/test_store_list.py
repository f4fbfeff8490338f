from io import BytesIO

import pytest

from backoffice.store_list import MAX_STORES, NEEDED, read_rows
from core.refusals import Refusal

COLUMNS = ",".join(NEEDED)


def test_an_unknown_column_is_named_without_its_control_characters():
    with pytest.raises(Refusal, match="no column named a b"):
        read_rows(BytesIO(f"a\0b,{COLUMNS}\n1".encode()))


def test_reading_stops_after_the_most_stores():
    text = COLUMNS + "\na" * (MAX_STORES + 1) + '\n"never closed'

    with pytest.raises(Refusal, match="from 1 to 2000 stores"):
        read_rows(BytesIO(text.encode()))
