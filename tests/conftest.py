import datetime as dt
import os

import pytest
import time_machine


@pytest.fixture
def fixed_clock():
    """Starts the clock at 10:30 UTC on 10 March 2026, for commands whose date defaults to yesterday."""
    with time_machine.travel(dt.datetime(2026, 3, 10, 10, 30, tzinfo=dt.UTC)):
        yield


@pytest.fixture(scope="session")
def unavailable():
    """Ends a test that lacks a program. CI installs them all, so there it fails; elsewhere it is skipped."""
    return pytest.fail if os.environ.get("CI", "").lower() in ("true", "1") else pytest.skip
