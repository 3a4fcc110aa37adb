import json
import re

import pytest
import yaml

from accounts.models import User
from clusters.models import Application
from clusters.site.file import SiteFileError, export_site, import_site
from clusters.variables import with_values
from tests.support import lab
from tests.support.researcher import Researcher, text_of, upload

HOSTILE = "a b'\"; $(touch pwned) `id` \\\n#SBATCH --x\n é"
SHOW = {
    "name": "show",
    "queues": ["pequena"],
    "script_template": 'printf "%s|" "$text" "$rate" "$steps" "$method" "$fast"; [[ -z $data ]] || cat -- "$data"',
    "fields": [
        {"name": "text"},
        {"name": "rate", "type": "Number", "default": "0.5", "maximum": 10},
        {"name": "steps", "label": "Steps", "type": "integer", "required": True, "minimum": 1},
        {"name": "method", "type": "choice", "choices": ["cg", "lu"], "default": "cg"},
        {"name": "fast", "type": "switch", "default": True},
        {"name": "data", "type": "file"},
    ],
}


def import_application(application):
    import_site(yaml.safe_dump({"clusters": [{"name": "gpu", "applications": [application]}]}).encode())


@pytest.fixture(autouse=True)
def _show(cluster):
    import_application(SHOW)


def test_values_reach_the_script_as_data(ada):
    job = ada.runs(application="show", fields={"text": HOSTILE, "rate": "1,5", "steps": "010", "fast": False})
    assert ada.reads(job) == f"{HOSTILE}|1.5|10|cg||"


def test_a_file_is_one_of_the_jobs_or_one_on_the_cluster(ada, home):
    (home / "there").write_text("remote")
    uploaded = ada.runs(application="show", fields=json.dumps({"steps": 1, "data": "in"}), files=[upload("in", "own")])
    assert ada.reads(uploaded) == "|0.5|1|cg|1|own"
    assert ada.reads(ada.runs(application="show", fields={"steps": 1, "data": "~/there"})).endswith("remote")
    (home / "deep/set").mkdir(parents=True)
    (home / "deep/set/a").write_text("inside")
    within = ada.runs(application="show", fields={"steps": 1, "data": "./set/a"}, file_paths=["deep/set"])
    assert ada.reads(within).endswith("inside")
    assert "does not exist" in ada.sends(application="show", fields={"steps": 1, "data": "absent"}).json()["fields"][0]


@pytest.mark.parametrize(
    ("values", "said"),
    [
        ({"steps": ""}, "Steps: This field is required"),
        ({"steps": 0}, "Give 1 or more"),
        ({"steps": "1; id"}, "whole number"),
        ({"rate": "1,500"}, "could mean 1500 or 1.5"),
        ({"rate": "nan"}, "Write a number"),
        ({"rate": 11}, "at most 10"),
        ({"method": "qr"}, "Choose among: cg, lu"),
        ({"text": "a\0"}, "Give one value"),
        ({"stepz": 1}, "no field “stepz”"),
    ],
)
def test_a_bad_value_is_refused_with_its_cause(ada, values, said):
    assert said in ada.sends(application="show", fields={"steps": 1} | values).json()["fields"][0]


def test_the_form_has_the_fields_keeps_them_and_runs_them_again(ada):
    form = {"name": "x", "field_text": "<b>", "field_steps": "x", "field_method": "lu"}
    page = text_of(ada.post("/submit/gpu/show/", form))
    assert "Write a whole number" in page and 'name="field_text" value="<b>"' in page
    job = ada.waits_for({"id": ada.post("/submit/gpu/show/", form | {"field_steps": 2}).url.split("/")[2]})
    assert ada.reads(job) == "<b>||2|lu||"
    again = ada.opens(f"/jobs/{job['id']}/again/")
    assert 'name="field_steps" value="2"' in again and not re.search(r'name="field_fast"[^>]*checked', again)


def test_such_an_application_takes_no_script(ada):
    assert "writes its own script" in ada.sends("id", application="show", fields={"steps": 1}).json()["script"][0]


def test_fields_without_a_template_are_ignored(ada):
    Application.objects.update(script_template="")
    assert ada.sends("true", application="show").status_code == 201


def test_a_template_with_a_directive_that_would_be_ignored_is_refused(cluster):
    cluster.scheduler = "slurm"
    cluster.save()
    with pytest.raises(SiteFileError, match="comes after the first command"):
        import_application(SHOW | {"script_template": "true\n#SBATCH -t 5"})


def test_values_go_below_the_directives():
    script = with_values("#!/bin/bash\n# About\n#SBATCH -t 5\n\n# Run it\nrun", {"a": "1"})
    assert script == "#!/bin/bash\n# About\n#SBATCH -t 5\nexport a=1\n\n# Run it\nrun\n"


@pytest.mark.parametrize(
    ("change", "said"),
    [
        ({"fields": [{"name": "PATH"}]}, "needs this variable"),
        ({"fields": [{"name": "x", "type": "number", "default": "many"}]}, "Write a number"),
        ({"script_template": "run {{ text }}"}, 'Write "\\$text"'),
        ({"script_template": "#!/usr/bin/python3\n"}, "is a bash script"),
    ],
)
def test_a_site_file_with_a_bad_field_or_template_says_why(change, said):
    with pytest.raises(SiteFileError, match=said):
        import_application(SHOW | change)


def test_the_examples_survive_an_export(db):
    import_site((lab.EXAMPLES / "applications/site.yaml").read_bytes())
    exported = export_site()
    Application.objects.all().delete()
    import_site(exported.encode())
    assert export_site() == exported and "Learning rate" in exported


def test_the_admin_previews_the_script_and_only_superusers_may_change_it(cluster, django_user_model):
    url = f"/admin/clusters/application/{Application.objects.get(name='show').pk}/change/"
    assert "export rate=0.5" in Researcher(User.objects.create_superuser("root"), cluster).opens(url)
    manager = User.objects.create_user("manager", is_staff=True)
    manager.user_permissions.set(manager.user_permissions.model.objects.filter(content_type__app_label="clusters"))
    page = Researcher(manager, cluster).opens(url)
    assert 'name="script_template"' not in page and "parameters-0-default" not in page


@pytest.mark.parametrize(("language", "is_asked"), [("pt-br", True), ("en", False)])
def test_a_point_before_three_digits_is_asked_about_where_it_may_mean_thousands(ada, language, is_asked):
    form = {"name": "n", "field_steps": "1", "field_rate": "2.000"}
    answer = ada.post("/submit/gpu/show/", form, headers={"Accept-Language": language})
    assert (answer.status_code, b"2000" in answer.content) == ((200, True) if is_asked else (302, False))
