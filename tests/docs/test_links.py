"""Whatever a page points to is there."""

import re
import subprocess
import sys

import pytest

from tests.docs.manual import PAGES, ROOT, anchors, name_of, prose, spans, text_of

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def links(page):
    """The relative ones, each as a file and an anchor."""
    targets = re.findall(r"\]\((?!https?:|mailto:)([^)#]*)#?([^)]*)\)", prose(text_of(page)))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in targets]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_to_a_file_and_its_heading(page):
    def resolves(file, anchor):
        return file.exists() and (not anchor or anchor in anchors(text_of(file)))

    assert [link for link in links(page) if not resolves(*link)] == []


def test_the_site_builds_with_every_page_in_its_menu_and_no_broken_link(tmp_path):
    built = subprocess.run([sys.executable, "-m", "mkdocs", "build", "-d", tmp_path], cwd=ROOT, capture_output=True)
    assert built.returncode == 0, built.stderr.decode()
    assert len(list(tmp_path.rglob("index.html"))) == len(list(ROOT.glob("docs/**/*.md")))


def test_every_picture_is_shown():
    assert {*ROOT.glob("docs/images/*")} - {file for page in PAGES for file, _ in links(page)} == set()


@each_page
def test_source_files_that_are_named_exist(page):
    folders = "|".join(folder.name for folder in ROOT.iterdir() if folder.is_dir() and folder.name[0] != ".")
    # `jobs/check/` and `clusters/NAME/` are routes there, and the toy is the reader's to write.
    shape = r"\.py" if page.name == "api.md" else ""
    named = [span for span in spans(text_of(page)) if re.fullmatch(rf"({folders})/[\w./-]*{shape}", span)]
    assert [path for path in named if not (ROOT / path).exists() and "/toy/" not in path] == []


def test_the_steps_of_one_job_name_files_that_exist():
    tour = text_of(ROOT / "docs/explanation/architecture.md").partition("## One job")[2].partition("\n**")[0]
    named = [span for span in spans(tour) if span.endswith((".py", ".sh", "/")) and span != "jobs/"]
    assert len(named) > 10
    assert [path for path in named if not (ROOT / "jobs" / path).exists()] == []
