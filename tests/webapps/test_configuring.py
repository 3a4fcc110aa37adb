"""What an administrator writes, and what `doctor` says of it."""

import pytest

from clusters.models import Application
from clusters.site.file import export_site, import_site
from clusters.site.file.document import SiteFileError
from portal.environment import read
from tests.support import lab
from tests.support.certificate import write_certificate
from tests.support.launching import offer
from webapps import examining


def test_the_example_is_exported_as_it_was_imported_and_a_preset_takes_a_commands_place(cluster):
    import_site((lab.EXAMPLES / "web/site.yaml").read_bytes())
    exported = export_site()
    assert "web: {preset: jupyterlab, idle_timeout: 2h}" in exported
    Application.objects.web().delete()
    import_site(exported.encode())
    assert export_site() == exported
    offer("folder", preset="JupyterLab")
    assert "jupyter-lab" in Application.objects.get(name="folder").program.command


@pytest.mark.parametrize(
    ("web", "message"),
    [
        ({"preset": "rstudio"}, "web.preset .*not one of desktop, jupyterlab, tensorboard, vscode"),
        ({"command": "streamlit run app.py"}, "web.command .*PORTAL_APP_PORT"),
        ({"idle_timeout": "1h"}, "web .*Choose a preset, or give a command"),
        ({"preset": "vscode", "idle_timeout": "5s"}, "web.idle_timeout .*a minute or more"),
        ({"prest": "vscode"}, "Did you mean preset"),
    ],
)
def test_a_mistake_is_named_with_its_place(cluster, web, message):
    with pytest.raises(SiteFileError, match=message):
        offer(**web)


def test_an_administrators_field_takes_the_place_of_one_that_is_built_in(ada):
    site = """clusters: [{name: gpu, applications: [{name: app, fields: [
        {name: modules, type: choice, choices: [python/3.12]}, {name: theme, default: dark}]}]}]"""
    import_site(site.encode())
    application = ada.get("/api/v1/clusters/gpu/").json()["applications"][-1]
    assert [each["name"] for each in application["fields"]] == ["folder", "environment", "modules", "theme"]
    assert application["web"] == {"preset": "", "idle_timeout_seconds": None}
    assert "Choose among" in ada.sends(application="app", fields={"modules": "other"}).json()["fields"][0]
    assert ada.launches()["field_values"]["theme"] == "dark"


@pytest.mark.parametrize("typed", ["apps.example.org", "*.Apps.Example.org.", ".apps.example.org"])
def test_the_domain_may_be_written_as_in_a_dns_zone(monkeypatch, typed):
    monkeypatch.setenv("PORTAL_APPS_DOMAIN", typed)
    assert read("PORTAL_APPS_DOMAIN") == "apps.example.org"


def test_doctor_checks_the_domain_its_certificate_and_the_way_to_a_node(ada, settings, tmp_path, monkeypatch):
    def faults():
        return [text for text, remedy in examining.examine() if remedy]

    def not_in_the_dns(*name):
        raise OSError

    assert not faults() and "was not tried" in list(examining.examine())[-1][0]
    ada.once_ready(ada.launches())
    assert not faults() and "is reached" in list(examining.examine())[-1][0]
    ada.user.jobs.get().sessions.update(port=1)
    settings.HTTPS, settings.SITE_HOSTS = True, ["portal.example.org"]
    assert ["no host names" in faults()[0], "Connection refused" in faults()[1]] == [True, True]

    ada.user.jobs.get().sessions.update(port=0)
    monkeypatch.setattr(examining.socket, "getaddrinfo", not_in_the_dns)
    settings.APPS_DOMAIN = "apps.test"
    settings.TLS_CERTIFICATE = str(write_certificate(tmp_path, "apps.test")[0])
    assert faults() == ["*.apps.test is not in the DNS", "PORTAL_TLS_CERTIFICATE does not cover *.apps.test"]
    write_certificate(tmp_path, "*.apps.test")
    assert faults() == ["*.apps.test is not in the DNS"]
