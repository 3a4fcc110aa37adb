"""The generated reference is what the code gives today, and the site file's schema agrees with its import."""

import json
import re
import tomllib

import pytest
import yaml
from django.db import transaction
from jsonschema import Draft7Validator

from clusters.site.file import SiteFileError, export_site, import_site
from clusters.site.file.schema import site_schema
from tests.docs import reference
from tests.docs.manual import FENCE, PAGES, ROOT, name_of, spans, text_of

SITE_FILES = [*sorted(ROOT.glob("examples/*/site.yaml")), ROOT / "portal/demo/site.yaml"]
# Each place is a value of its own kind, with a spelling that works.
SITE = """
clusters:
  - name: {name}
    title: {title}
    host: {host}
    port: {port}
    jump_host: {jump_host}
    scheduler: {scheduler}
    scheduler_options: {options}
    stage_root: {root}
    groups: {groups}
    allows_keys: {boolean}
    certificate_authority: {authority}
    queues:
      - name: short
        max_walltime: {time}
        cpus: {range}
        max_jobs_per_user: {count}
        memory_mb:
          max: {memory}
      - name: {queue}
    applications:
      - name: a
        queues: {queues}
        script_template: echo
        fields:
          - name: x
            type: {type}
            minimum: {number}
"""
GOOD = {
    "name": "hpc", "title": "A", "host": "a.test", "port": "22", "jump_host": "b.test", "scheduler": "slurm",
    "options": "{}", "root": "/s", "groups": "[a]", "boolean": "true", "authority": "{}", "time": "2h", "range": "{}",
    "count": "1", "memory": "1G", "queue": "long", "queues": "[short]", "type": "number", "number": "1",
}  # fmt: skip
SPELLINGS = [
    "", "null", '""', '" "', "0", "2024", '"22"', '" 22 "', "+22", "22.0", "1_000", "1e3", "-.5", "true", "Yes", "OFF",
    '"false"', "SLURM", "Integer", "média", '" short "', "short", "[short]", "[1, true]", "[]", "{}", "~/jobs",
    "::1", "2h30", "1,5 H", "3 jours", "120:00:00", "1-12:00:00", "2:30h", "4 Go", "1,5 GiB", "{max: '4', min: }",
    "/s/{user}", "{cluster: 7}", "{command: sign, min_uid: '500'}",
]  # fmt: skip


class Editor(yaml.SafeLoader):
    """YAML 1.2, where `no` and `120:00:00` are texts. PyYAML's own types are those of 1.1."""

    yaml_implicit_resolvers = {}


for tag, pattern in {
    "null": "~|null|Null|NULL|",
    "bool": "true|True|TRUE|false|False|FALSE",
    "int": "[-+]?[0-9]+",
    "float": r"[-+]?(\.[0-9]+|[0-9]+(\.[0-9]*)?)([eE][-+]?[0-9]+)?",
    "merge": "<<",
}.items():
    Editor.add_implicit_resolver(f"tag:yaml.org,2002:{tag}", re.compile(f"(?:{pattern})$"), None)


@pytest.fixture(scope="module")
def faults():
    Draft7Validator.check_schema(schema := json.loads(json.dumps(site_schema())))
    return lambda text: [error.message for error in Draft7Validator(schema).iter_errors(yaml.load(text, Editor))]


def imports(text):
    with transaction.atomic():
        try:
            import_site(text.encode())
        except SiteFileError:
            return False
        transaction.set_rollback(True)
    return True


def test_the_generated_reference_is_up_to_date():
    stale = [name_of(file) for file, text in reference.files().items() if text_of(file) != text]
    assert not stale, "Change the code that these come from, and then run `./run manual`."


def test_only_what_stands_between_the_markers_is_rewritten():
    page = "Before\n<!-- generated: a, from b -->\n{}<!-- end of generated -->\nAfter\n"
    assert reference.filled(page.format("old\n"), {"a": r"new \1"}) == page.format("\nnew \\1\n\n")
    with pytest.raises(AssertionError, match="needs them"):
        reference.filled("A page that has lost its markers.", {"a": "new"})


def test_both_packages_have_the_version_of_the_changelogs_latest_release():
    latest = re.search(r"^## ([0-9.]+)$", text_of(ROOT / "CHANGELOG.md"), re.MULTILINE)[1]
    for folder in (ROOT, ROOT / "portal_client"):
        assert tomllib.loads(text_of(folder / "pyproject.toml"))["project"]["version"] == latest


def test_every_route_that_a_page_names_exists():
    def routes(page):
        named = [
            re.fullmatch(r"(GET|POST|PUT|PATCH|DELETE) (?:/api/v1/)?([^/ ?][^ ?]*/)(?:\?.*)?", span)
            for span in spans(text_of(page))
        ]
        return {(found[1], re.sub(r"\{\w+\}|\b(ID|NAME)\b", "*", found[2])) for found in named if found}

    known = routes(reference.FOLDER / "api-routes.md")
    named = {route for page in [*PAGES, ROOT / "CHANGELOG.md"] for route in routes(page)}
    assert len(known) > 80
    # A page may leave out the start that its section has given.
    unknown = [(verb, end) for verb, end in named if not any(verb == its and to.endswith(end) for its, to in known)]
    assert unknown == []


@pytest.mark.parametrize("file", SITE_FILES, ids=lambda file: file.parent.name)
def test_a_shipped_site_file_and_its_export_meet_the_schema(file, faults, db):
    import_site(file.read_bytes())
    assert faults(text_of(file)) == faults(export_site()) == []


def test_the_site_files_in_the_manual_meet_the_schema(faults):
    cluster = site_schema()["properties"]["clusters"]["items"]["properties"]
    found = []
    for page in PAGES:
        for block in (yaml.load(fence[2], Editor) for fence in FENCE.finditer(text_of(page)) if fence[1] == "yaml"):
            if "clusters" in block:
                found.append(block)
            elif isinstance(block, dict) and "steps" not in block and block.keys() & cluster.keys():
                found.append({"clusters": [{"name": "excerpt"} | block]})
    assert len(found) >= 4
    assert [fault for block in found for fault in faults(json.dumps(block))] == []


def test_the_references_example_is_imported_and_the_guide_adds_to_it(db):
    for page in ("reference/site-file.md", "how-to/admin/clusters.md"):
        [block] = [fence[2] for fence in FENCE.finditer(text_of(ROOT / "docs" / page)) if fence[1] == "yaml"]
        [cluster] = import_site(block.encode())
    assert [each.name for each in cluster.applications.all()] == ["script", "training"]


@pytest.mark.parametrize("place", GOOD)
def test_the_schema_passes_every_spelling_that_an_import_takes(place, faults, db):
    assert imports(SITE.format(**GOOD)) and not faults(SITE.format(**GOOD))
    texts = {spelling: SITE.format(**GOOD | {place: spelling}) for spelling in SPELLINGS}
    assert [spelling for spelling, text in texts.items() if faults(text) and imports(text)] == []


@pytest.mark.parametrize(
    ("place", "mistake"),
    [
        ("name", "my cluster"), ("title", "[a]"), ("host", "alice@a.test"), ("host", ""), ("port", "70000"),
        ("port", "ssh"), ("scheduler", "slrum"), ("options", "{gpu: a}"), ("root", "/scratch/$USER"), ("root", "jobs"),
        ("groups", "{a: b}"), ("boolean", "1"), ("boolean", "maybe"), ("authority", "{key_file: ca}"), ("time", "120"),
        ("time", "2:30"), ("time", "2 weeks"), ("range", "4"), ("range", "{maximum: 4}"), ("count", "-1"),
        ("memory", "lots"), ("queue", "a b"), ("queues", "[]"), ("type", "float"), ("number", "one"),
        ("title", "A\n    titel: B"), ("queue", "long\n      - open: false"),
    ],
)  # fmt: skip
def test_a_typical_mistake_fails_both_the_schema_and_the_import(place, mistake, faults, db):
    text = SITE.format(**GOOD | {place: mistake})
    assert faults(text)
    assert not imports(text)
