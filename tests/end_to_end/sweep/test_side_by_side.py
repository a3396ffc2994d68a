"""A sweep tells a full host from work that does not divide, by copies side by side."""

import pytest

from lab.loops import LOOPS
from lab.surroundings import CPUS
from trials import SWEEP, after, result_of, state_of

pytestmark = pytest.mark.skipif(len(CPUS) < 2, reason="two copies need two CPUs")


@pytest.fixture(scope="module")
def replicated(tmp_path_factory):
    [loop] = [loop for loop in LOOPS if loop.name == "replicated"]
    return loop.command(tmp_path_factory.mktemp("loops"), 1)


# Without samples of the code, nothing shows what limits the loop.
def test_copies_run_at_once_in_folders_of_their_own_and_only_once(case, replicated):
    starts = case.parent / "starts"
    script = 'echo theirs >results.txt; echo "$PWD $(taskset -cp $$ | cut -d: -f2)" >>"$STARTS"'
    before = state_of(case)
    for _ in range(2):
        result = result_of(case, *SWEEP, "--", "mpirun.openmpi", *after(script, *replicated),
                           MPIWHY_SAMPLE_RATE="0", STARTS=str(starts))
        [finding] = [one for one in result["runs"][1]["findings"] if one["cause"] == "compute"]
        assert "2 copies side by side" in finding["evidence"]
        assert finding["reason"] in ("replicated_work", "node_contention")
    _, _, _, first, second = map(str.split, starts.read_text().splitlines())
    assert first[0] != second[0] and not set(first[1:]) & set(second[1:])
    assert state_of(case) == before
    assert not list(case.parent.glob("out/copies*"))


def test_no_copies_run_in_the_users_own_folder(case, replicated):
    result = result_of(case, *SWEEP, "--in-place", "--", "mpirun.openmpi", *replicated,
                       MPIWHY_SAMPLE_RATE="0")
    assert any("2 copies of 1x1 side by side" in warning and "--in-place" in warning
               for warning in result["warnings"])
    assert not list(case.parent.glob("out/2-times*"))
