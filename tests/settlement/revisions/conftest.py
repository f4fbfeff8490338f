"""The books follow a bank that changes its answer. A sale of 1000 has a fee of 50."""

import pytest


@pytest.fixture(autouse=True)
def _audited(the_audit_holds):
    pass


@pytest.fixture
def sold(pos):
    return pos.sold(1000)
