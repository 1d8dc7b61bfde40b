import datetime as dt
import os

import pytest
import time_machine

LONGEST = ("test_parity.py", "test_pages.py", "test_nights.py", "test_month.py", "test_example_scripts.py")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture
def fixed_clock():
    """Starts the clock at 10:30 UTC on 10 March 2026, for commands whose date defaults to yesterday."""
    with time_machine.travel(dt.datetime(2026, 3, 10, 10, 30, tzinfo=dt.UTC)):
        yield


@pytest.fixture(scope="session")
def unavailable():
    """Ends a test that lacks a program. CI installs them all, so there it fails; elsewhere it is skipped."""
    return pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
