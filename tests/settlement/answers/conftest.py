"""The books follow a bank that changes its answer. A sale of 1000 has a fee of 50."""

import pytest
from django.utils import timezone

from funding import gathering
from tests.support.books import failed_checks


@pytest.fixture(autouse=True)
def the_audit_holds(database):
    yield
    gathering.gather(now=timezone.now())
    assert not failed_checks()


@pytest.fixture
def sold(reader):
    return reader.sold(1000)
