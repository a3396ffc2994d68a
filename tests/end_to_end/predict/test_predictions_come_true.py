"""A few of the validation's changes, once each. The bounds allow for a noisy machine; they are still far
below the effects, which are a factor of two or so."""

import pytest

from lab.changes import CHANGES
from lab.predictions import measure
from lab.product import answer
from two_host_lab import skipped_if_unavailable


@pytest.mark.parametrize("name", ["pipeline-slower", "all-to-all-nearer", "halo-map-2x2"])
def test_the_changed_run_takes_the_predicted_time(name, tmp_path):
    with skipped_if_unavailable():
        outcome = measure(CHANGES[name], tmp_path, repeats=1)
    # Other work on the machine may have taken the CPUs in either run; a prediction keeps that time as it was.
    lost_before, lost_after = (answer("report", tmp_path / run)["causes_s"]["cpu_contention"]
                               for run in ("before-1", "after-1"))
    measured_s = outcome.measured_s - lost_after
    assert outcome.predicted_s - lost_before == pytest.approx(measured_s, rel=0.25)
    assert outcome.before_s - lost_before != pytest.approx(measured_s, rel=0.25)
