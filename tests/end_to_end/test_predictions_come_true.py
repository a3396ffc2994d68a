"""A few of the validation's changes, once each. The bounds allow for a noisy machine; they are still far
below the effects, which are a factor of two or so."""

import pytest

from lab.changes import CHANGES
from lab.predictions import measure
from lab.product import Unavailable


@pytest.mark.parametrize("name", ["pipeline-slower", "all-to-all-nearer", "halo-map-2x2"])
def test_the_changed_run_takes_the_predicted_time(name, tmp_path):
    try:
        outcome = measure(CHANGES[name], tmp_path, repeats=1)
    except Unavailable as reason:
        pytest.skip(str(reason))
    assert outcome.predicted_s == pytest.approx(outcome.measured_s, rel=0.25)
    assert outcome.before_s != pytest.approx(outcome.measured_s, rel=0.25)
