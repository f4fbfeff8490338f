import pytest


@pytest.fixture(autouse=True)
def database():
    """These tests read Markdown or talk to a demo, so they need no database of their own."""
