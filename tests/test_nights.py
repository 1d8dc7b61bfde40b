"""Every kind of simulated night, at one seed."""

import numpy as np
import pytest
from nights import kinds

KINDS = kinds()


@pytest.mark.simulation
@pytest.mark.parametrize("name", sorted(KINDS))
def test_the_night_comes_out_right(name):
    assert KINDS[name](np.random.default_rng(0)), KINDS[name].__doc__
