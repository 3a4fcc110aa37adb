"""One user's listing of the whole queue, against what the owner's own polls have stored."""

from clusters import access
from jobs.models import Job
from jobs.polling import surveys
from tests.support.waiting import until

UNTIL_TOLD = "until [ -e go ]; do sleep 0.2; done\n"


def test_anothers_listing_agrees_with_ones_own_polls_until_a_job_changes(alice, bob):
    running, array = alice.submits(UNTIL_TOLD), alice.submits(UNTIL_TOLD, array="2-4%1")
    held = alice.submits("true", after=[running["id"]])
    alice.waits_for(running, "running")
    alice.waits_for(array, "running")
    alice.waits_until(held, lambda seen: seen["scheduler_id"] or not alice.cluster.adapter.features >= {"after"})

    def survey():
        adapter = bob.cluster.adapter
        with access.connect(bob.registration) as connection:
            entries = list(adapter.parse_survey(connection.run(adapter.survey_command())))
        return surveys.compare(bob.cluster, bob.registration, entries)

    hers = {alice.registration.pk}
    until(lambda: alice.post("/api/v1/jobs/reload/") and survey() == (hers, set(), True), pause=0.5)
    with access.connect(alice.registration) as connection:
        assert connection.run(alice.cluster.adapter.cancel_command(Job.objects.get(pk=array["id"]).ref)).ok
    until(lambda: survey()[:2] == (set(), hers), pause=0.5)
