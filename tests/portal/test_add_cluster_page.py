import pytest

from tests.support import lab, needs


@pytest.mark.full
def test_what_the_set_up_has_found_can_be_reloaded_without_logging_in_again(lab_cluster, admin_client):
    needs.lab("slurm")
    host = {"host": lab.HOST, "port": lab.PORT, "name": "new", "host_key": lab.host_key(), "scheduler": "slurm"}
    answer = admin_client.post("/setup/cluster/", host | {"username": lab.ALICE, "password": lab.password(lab.ALICE)})
    assert answer.status_code == 302
    assert all("Run a test job" in admin_client.get(answer["Location"]).text for _ in range(2))
