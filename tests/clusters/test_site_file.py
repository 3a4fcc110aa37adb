import pytest

from clusters.models import Cluster, Queue
from clusters.site.file import SiteFileError, export_site, import_site
from clusters.transport.keys import new_private_key, public_key_of
from tests.support.lab import EXAMPLES

pytestmark = pytest.mark.django_db

SITE = """\
clusters:
  - name: gpu                      # used in URLs
    title: GPU
    host: 127.0.0.1
    port: 2222
    host_keys: ["KEY"]
    scheduler: slurm
    realm: campus
    stage_root: /stage/{user}
    queues:
      - {name: pequena, max_walltime: 2h}
      - {name: media, max_walltime: 120h}
      - {name: grande, max_walltime: 720h}
      - {name: gpuparalela, max_walltime: 120h}
    applications:
      - {name: gpuparalela, queues: [gpuparalela], cpus: {min: 2, max: 10}, gpus: {min: 0, max: 4},
         default_interpreter: python3}
      - {name: gpuserial, queues: [pequena, media, grande], cpus: {min: 1, max: 1}, gpus: {min: 0, max: 0},
         default_interpreter: python3}
      - {name: script, queues: [pequena, media, grande, gpuparalela]}
""".replace("KEY", public_key_of(new_private_key()))


def load(text):
    import_site(text if isinstance(text, bytes) else text.encode())
    return export_site()


def test_imported_site_is_what_the_api_serves(admin_client):
    load(SITE.replace("[pequena, media, grande]", "[media, pequena, grande]"))
    [cluster] = admin_client.get("/api/v1/clusters/").json()["results"]
    assert cluster == admin_client.get("/api/v1/clusters/gpu/").json()
    hours = {queue["name"]: queue["max_walltime_seconds"] / 3600 for queue in cluster["queues"]}
    assert (cluster["scheduler"], hours) == ("slurm", {"pequena": 2, "media": 120, "grande": 720, "gpuparalela": 120})
    parallel, serial, script = cluster["applications"]
    assert (parallel["min_cpus"], parallel["max_cpus"], parallel["max_gpus"]) == (2, 10, 4)
    assert (serial["queues"][0], serial["max_gpus"], script["default_interpreter"]) == ("media", 0, "bash")
    assert admin_client.get("/api/v1/clusters/none/").status_code == 404


def test_import_can_be_repeated_and_deletes_nothing():
    first = load(SITE)
    assert load(SITE) == load("clusters: []") == first
    assert load("clusters: [{name: gpu, queues: [{name: grande, max_walltime: 1h}]}]") == first.replace("720h", "1h")


@pytest.mark.parametrize("file", sorted(EXAMPLES.glob("*/site.yaml")), ids=lambda file: file.parent.name)
def test_export_builds_the_same_site_elsewhere(file):
    import_site(file.read_bytes())
    Cluster.objects.update(title="null", job_prologue="a='#: é'\n  b", groups="no,007")
    Queue.objects.update(max_memory_mb=1536, min_memory_mb=100, description="2:30")
    rows = [list(model.objects.values()) for model in (Cluster, Queue)]
    exported = export_site()
    assert load(exported) == exported
    assert [list(model.objects.values()) for model in (Cluster, Queue)] == rows
    Cluster.objects.all().delete()
    assert load(exported) == exported


@pytest.mark.parametrize(
    "saved",
    [
        SITE.replace("\n", "\r\n").encode("utf-8-sig"),
        SITE.encode("utf-16"),
        SITE.replace("120h", "120:00:00"),
        SITE.replace("720h", "30d").replace("slurm", "Slurm"),
    ],
    ids=["crlf-and-bom", "utf-16", "unquoted-clock", "days"],
)
def test_other_ways_to_save_or_spell_it_give_the_same_site(saved):
    expected = load(SITE)
    Cluster.objects.all().delete()
    assert load(saved) == expected


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("max_walltime: 2h", "max_waltime: 2h", "queues[0].max_waltime (line 11): Unknown key. Did you mean max_wall"),
        ("720h", "720", "queues[2].max_walltime (line 13): “720” could mean 720h or 720m"),
        ("min: 2", "min: 20", "applications[0].cpus.min (line 16): The minimum is above"),
        ("[gpuparalela]", "[gpu]", "(line 16): “gpu” is not a queue of gpu. Its queues are: pequena,"),
        ("slurm", "lsf", "scheduler (line 7): “lsf” is not one of slurm"),
        ("2222", "99999", "port (line 5)"),
        ("name: media", "name: pequena", "(line 12): This name is used twice"),
        ("realm: campus", "title: Again", "title (line 8): This key is given twice"),
        ("{user}", "$USER", "stage_root (line 9)"),
        ("ssh-ed25519 ", "SHA256:", "host_keys (line 6): Give one public key a line"),
        ("    title", "\ttitle", "line 3"),
        ("title: GPU", r'title: "\ud800"', "title (line 3)"),
        ("title: GPU", r'title: "\U99999999"', "not valid YAML"),
    ],
)
def test_error_names_its_place_and_nothing_is_imported(right, wrong, said):
    with pytest.raises(SiteFileError) as error:
        load(SITE.replace(right, wrong))
    assert said in str(error.value)
    assert not Cluster.objects.exists()


@pytest.mark.parametrize(("data", "said"), [(b"", "empty"), (b"- a", "clusters"), (b"title: S\xe3o", "not UTF-8")])
def test_file_of_another_kind_is_explained(data, said):
    with pytest.raises(SiteFileError, match=said):
        load(data)


def test_keys_are_allowed_only_by_a_file_that_says_so():
    load(SITE)
    assert not Cluster.objects.get().allows_keys
    after_code = SITE.replace("realm: campus", "keys_after_code: true")
    load(after_code)
    assert Cluster.objects.values_list("allows_keys", "keys_after_code").get() == (True, True)
    Cluster.objects.update(allows_keys=False)
    exported = load(after_code)
    Cluster.objects.all().delete()
    load(exported)
    assert not Cluster.objects.get().allows_keys


def test_addresses_of_the_portal_cannot_carry_other_options():
    with pytest.raises(SiteFileError, match="Give addresses or networks"):
        load(SITE.replace("realm: campus", """portal_addresses: ['192.0.2.1",command="x']"""))


def test_an_authority_is_kept_exported_and_removed(db):
    def imported(lines=""):
        return import_site(f"clusters:\n- {{name: a, host: h, scheduler: slurm{lines}}}".encode())[
            0
        ].certificate_authority

    authority = {"command": ["step", "ssh", "certificate", "{user}", "{public_key}"], "min_uid": 500}
    assert imported(f", certificate_authority: {authority}") == imported() == authority
    assert import_site(export_site().encode())[0].certificate_authority == authority
    assert imported(", certificate_authority: null") == {}
    for wrong, said in [
        ("{key_file: ca}", "whole path"),
        ("{key_file: /ca, command: [a]}", "either key_file or command"),
        ("{command: step ssh certificate}", "as a list"),
        ("{command: []}", "as a list"),
        ("{key_file: /ca, min_uid: 0}", "1 or more"),
        ("/etc/ssh/ca", "Give keys and values"),
    ]:
        with pytest.raises(SiteFileError, match=said):
            imported(f", certificate_authority: {wrong}")
