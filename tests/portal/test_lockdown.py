"""What `revoke-all` leaves of what an intruder has set up."""

from clusters.models import Registration
from clusters.transport.paths import RemotePath
from filebrowser.models import Operation
from jobs.models import Job, Subscription
from jobs.submitting import attempts
from portal.operations.lockdown import revoke_everything
from tests.support.researcher import work


def test_no_unsent_job_continuation_or_set_up_line_runs(ada, home):
    running = ada.waits_for(ada.submits(f"until [ -e {home}/go ]; do sleep .1; done"), "running")
    Job.objects.update(continuations=5)
    lines = f"touch {home}/set-up\n# A comment\rtouch {home}/set-up"
    Registration.objects.update(setup_lines=lines)
    unsent = ada.submits(f"touch {home}/unsent")

    revoke_everything()

    ada.force_login(ada.user)
    (home / "go").touch()
    assert ada.runs("true")["state"] == ada.waits_for(running)["state"] == "completed"
    assert "administrator revoked" in ada.sees(unsent)["explanation"]
    assert not (home / "unsent").exists() and not (home / "set-up").exists()
    assert not Job.objects.exclude(continuations=0).exists()
    assert ada.registration.setup_lines == f"# touch {home}/set-up\n# A comment\n# touch {home}/set-up"


def test_a_job_whose_submission_was_cut_off_is_withdrawn_and_not_sent_again(ada, home, monkeypatch):
    job = ada.submits(f"touch {home}/ran")
    with monkeypatch.context() as patch:
        patch.setattr(attempts, "_send", lambda *arguments: attempts.Unsure(""))
        work()
    revoke_everything()
    ada.force_login(ada.user)
    assert "administrator revoked" in ada.waits_for(job, "cancelled")["explanation"]
    assert "An administrator revoked" in ada.opens(job) and not (home / "ran").exists()


def test_no_waiting_file_operation_runs_and_no_address_gets_mail(ada, home):
    Operation.objects.create(registration=ada.registration, action="delete", refs=["x"], folder=RemotePath(home))
    Subscription.objects.create(user=ada.user, address="thief@example.org")
    revoke_everything()
    assert (Operation.objects.get().state, Subscription.objects.get().address) == ("cancelled", "")
