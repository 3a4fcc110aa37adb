from clusters.models import Cluster
from jobs import interactive
from jobs.models import Job


def test_an_interactive_job_is_taken_up_again_in_maintenance_too(ada, cluster):
    Cluster.objects.update(in_maintenance=True)
    owners = {"user": ada.user, "cluster": cluster, "registration": ada.registration}
    job = Job.objects.create(**owners, kind="interactive", state="running", attempt_number=1, next_action_at=None)
    assert list(interactive.claim_unattended()) == [job]
