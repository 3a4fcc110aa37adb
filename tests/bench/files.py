"""Listings and transfers."""

import io
import zipfile
from functools import partial

from tests.bench.rig import medians, memory_growth, report, shell, verdict
from tests.support import lab

GIB = 2**30


def listings(rig):
    for count, at_most in ((10_000, 1.5), (100_000, 1.0)):
        folder = rig.there / f"many-{count}"
        lab.run_as("alice", f"mkdir {folder}; cd {folder}; seq -f 'frame_%.0f.dat' {count} | xargs touch")
        page = partial(rig.browser.get, "/files/gpu/", params={"path": str(folder)})
        api = partial(rig.api.get, "clusters/gpu/files/", params={"path": str(folder)})
        assert (f"{count} items" in page().text, api().json()["count"]) == (True, count)
        floor, *ours = medians(f"{rig.ssh} ls -l {folder}", page, api, runs=11)
        for way, seconds in zip(("page", "API"), ours, strict=True):
            report(f"First page of {count:,} files, {way}", seconds, floor, at_most)


def large_file(rig):
    source, target = rig.here / "large", rig.there / "large"
    shell(f"head -c {GIB} /dev/urandom >{source}")

    def by_tus():
        begun = rig.api.post(
            "clusters/gpu/files/uploads/", params={"path": str(target)}, headers={"Upload-Length": str(GIB)}
        )
        headers = "-H 'Upload-Offset: 0' -H 'Content-Type: application/offset+octet-stream'"
        shell(f"{rig.curl} -X PATCH {headers} -T {source} {begun.headers['Location']}")

    with memory_growth(rig.portal.processes[0]) as growth:
        upload = f"{rig.ssh} 'cat >{target}' <{source}"
        floor, seconds = medians(upload, by_tus, runs=3, before=partial(target.unlink, missing_ok=True))
    shell(f"cmp {source} {target}")
    report("Upload 1 GiB", seconds, floor, 1.5, f"memory +{growth[0]:.0f} MiB {verdict(growth[0], 64)}")
    with memory_growth(rig.portal.processes[0]) as growth:
        floor, seconds = medians(f"{rig.ssh} cat {target}", f"{rig.curl} {rig.files_url('content', target)}", runs=3)
    report("Download 1 GiB", seconds, floor, 1.5, f"memory +{growth[0]:.0f} MiB {verdict(growth[0], 64)}")


def small_files(rig):
    source, target = rig.here / "small", rig.there / "small"
    shell(f"mkdir {source}; cd {source}; head -c {1000 * 4096} /dev/urandom | split -b 4096 -a 3")
    pack, tar = f"tar -c -C {rig.here} small", rig.here / "small.tar"
    floor, seconds = medians(
        f"{pack} | {rig.ssh} tar -x -C {rig.there}",
        f"{pack} >{tar}; {rig.curl} -T {tar} {rig.files_url('archive', rig.there)}",
        runs=11,
        before=partial(shell, f"rm -rf {target}"),
    )
    shell(f"diff -r {source} {target}")
    report("Upload a folder of 1,000 files of 4 KiB", seconds, floor, 2)
    whole = rig.api.get("clusters/gpu/files/archive/", params={"path": str(target)}).content
    assert len(zipfile.ZipFile(io.BytesIO(whole)).namelist()) == 1001
    floor, seconds = medians(
        f"{rig.ssh} tar -c -C {rig.there} small", f"{rig.curl} {rig.files_url('archive', target)}", runs=11
    )
    report("Download that folder", seconds, floor, 2)
