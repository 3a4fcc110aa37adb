import pytest

from portal_client.following import exit_status


@pytest.mark.parametrize("state", ["failed", "timeout", "cancelled", "unknown"])
@pytest.mark.parametrize("code", [None, 0, 256, -9])
def test_a_job_that_did_not_complete_never_gives_status_0(state, code):
    assert exit_status({"state": state, "exit_code": code}) == 1
