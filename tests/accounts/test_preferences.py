from datetime import UTC, datetime

import pytest
from django.test import Client

from jobs.models import Job


def language_of(client, url="/jobs/", browser="en"):
    return client.get(url, headers={"Accept-Language": browser})["Content-Language"]


@pytest.mark.parametrize(
    ("browser", "language", "queue"),
    [("pt-BR,en;q=0.5", "pt-br", "Fila"), ("pt-PT", "pt-br", "Fila"), ("es-MX", "es", "Cola"), ("de", "en", "Queue")],
)
def test_the_language_follows_the_browser(ada, browser, language, queue):
    page = ada.opens("/submit/gpu/script/", **{"Accept-Language": browser})
    assert f'<html lang="{language}"' in page and f">{queue}</legend>" in page


def test_a_users_choice_outranks_the_browser_until_it_is_taken_back(ada):
    ada.post("/language/", {"language": "es"})
    assert language_of(ada, browser="pt") == "es"
    ada.post("/preferences/", {"language": "fr"})
    assert language_of(ada, browser="pt") == "fr"
    ada.post("/preferences/", {"language": ""})
    assert language_of(ada, browser="pt") == "pt-br"
    assert ada.post("/preferences/", {"language": "tlh", "time_zone": "Mars"}).context["form"].errors.keys() == {
        "language",
        "time_zone",
    }


def test_a_visitor_can_choose_before_signing_in(db):
    visitor = Client()
    assert visitor.post("/language/", {"language": "fr", "next": "/sign-in/"})["Location"] == "/sign-in/"
    assert language_of(visitor, "/sign-in/") == "fr"


def test_what_was_stored_shows_in_each_readers_language(ada):
    job = ada.reviewed(ada.submits("#!/bin/bash\r\nno-such-program\r\n"))

    def texts(language):
        seen = ada.get(f"/api/v1/jobs/{job['id']}/", headers={"Accept-Language": language}).json()
        return seen["explanation"], seen["findings"][0]["message"], seen["diagnosis"]["message"]

    for versions in zip(*map(texts, ["en", "es", "fr", "pt-br"]), strict=True):
        assert len(set(versions)) == 4


def test_a_day_is_that_of_the_browsers_or_the_chosen_zone_but_the_api_keeps_the_sites(ada):
    job = ada.runs("true", name="midnight")
    Job.objects.update(created_at=datetime(2026, 3, 2, 1, tzinfo=UTC))

    def is_on(day):
        return "midnight" in ada.opens(f"/jobs/?since={day}&until={day}")

    ada.cookies["hpcportal_zone"] = "../../etc/passwd"
    assert is_on("2026-03-02")
    ada.cookies["hpcportal_zone"] = "America/Sao_Paulo"
    assert is_on("2026-03-01") and not is_on("2026-03-02")
    assert ada.sees(job)["created_at"] == "2026-03-02T01:00:00Z"
    ada.post("/preferences/", {"time_zone": "Europe/Paris"})
    assert is_on("2026-03-02") and 'data-time-zone="Europe/Paris"' in ada.opens("/jobs/")
