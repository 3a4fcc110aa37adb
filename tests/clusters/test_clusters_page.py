import re
from datetime import timedelta

import pytest
from django.utils import timezone

from clusters import access
from clusters.models import ClusterStatus
from tests.support import lab, needs
from tests.support.researcher import Researcher, text_of


def age_the_cache():
    ClusterStatus.objects.update(asked_at=timezone.now() - timedelta(minutes=1))


@pytest.mark.parametrize("scheduler", ["slurm", "gridengine", "oar"])
@pytest.mark.full
def test_page_shows_the_queues_and_nodes_of_a_real_scheduler(lab_cluster, scheduler):
    needs.lab(scheduler)
    bob = Researcher.in_lab(lab.BOB, lab_cluster(scheduler=scheduler))
    assert f"Registered as <strong>{lab.BOB}" in bob.opens("/clusters/")
    page = bob.opens("/clusters/gpu/load/")
    assert "The cluster answers" in page and "up to 720 h" in page and "node01" in page
    assert re.search(r"\d+ of 16 CPUs in use", page)
    assert "<pre" in bob.opens("/clusters/gpu/queue/")


def test_users_share_one_answer_until_it_is_stale(ada, eve):
    assert "CPUs in use" in ada.opens("/clusters/gpu/load/")
    asked = ClusterStatus.objects.get().overview_at
    assert "CPUs in use" in eve.opens("/clusters/gpu/load/")
    assert ClusterStatus.objects.get().overview_at == asked
    age_the_cache()
    eve.opens("/clusters/gpu/load/")
    assert ClusterStatus.objects.get().overview_at > asked


def test_closed_and_barred_queues_are_marked(ada, cluster):
    cluster.queues.filter(name="media").update(is_open=False)
    cluster.queues.filter(name="grande").update(groups="inv")
    page = ada.opens("/clusters/gpu/load/")
    assert (page.count(">closed<"), page.count("only for inv")) == (1, 1)


def test_outage_is_shown_with_the_last_known_nodes(hpc, sshd, browser):
    browser.signs_in()
    browser.registers()
    browser.get("/clusters/hpc/load/")
    access.pool.close()
    sshd.stop()
    age_the_cache()
    page = text_of(browser.get("/clusters/hpc/load/"))
    assert "is not answering" in page and "CPUs in use" in page and "The cluster answers" not in page


def test_load_is_only_for_those_who_registered(ada, admin_client):
    ada.opens("/clusters/gpu/load/")
    assert "pequena" in text_of(admin_client.get("/clusters/"))
    assert admin_client.get("/clusters/gpu/load/").status_code == 409
