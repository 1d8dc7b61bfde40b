import datetime as dt
import os
from unittest import mock

import pytest
import time_machine

LONGEST = ("test_parity.py", "test_pages.py", "test_nights.py", "test_month.py")


def pytest_collection_modifyitems(items):
    """The longest files go first, so that no worker is left with one at the end."""
    items.sort(key=lambda item: item.path.name not in LONGEST)


@pytest.fixture(scope="session", autouse=True)
def no_waiting_for_the_disk():
    """It is a tenth of a small run, and matters only in a power cut. Commands in processes of their own still wait."""
    with mock.patch("os.fsync", lambda descriptor: None):
        yield


@pytest.fixture
def fixed_clock():
    """Starts the clock at 10:30 UTC on 10 March 2026, for commands whose date defaults to yesterday."""
    with time_machine.travel(dt.datetime(2026, 3, 10, 10, 30, tzinfo=dt.UTC)):
        yield


@pytest.fixture(scope="session")
def unavailable():
    """Ends a test that lacks a program. CI installs them all, so there it fails; elsewhere it is skipped."""
    return pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
