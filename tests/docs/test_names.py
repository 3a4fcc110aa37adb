"""The commands, options, settings and values that the project tells people to type exist."""

import re

import click
import pytest
from django.core.management import get_commands

from clusters.schedulers.base import Feature, Scheduler
from common import amounts
from portal import environment
from portal.cli import main
from tests.docs.manual import PAGES, ROOT, SHELL_BLOCKS, spans, text_of

PACKAGES = (
    "accounts",
    "clusters",
    "common",
    "filebrowser",
    "gateway",
    "jobs",
    "portal",
    "portal_client",
    "terminals",
    "colleagues",
    "budgets",
    "workflows",
    "pipelines",
    "webapps",
)
SOURCES = [file for package in PACKAGES for file in (ROOT / package).rglob("*.py")]
OTHERS = [*ROOT.glob("templates/**/*.*"), *ROOT.glob("deploy/*/*"), ROOT / "docker-compose.yml"]
CALL = re.compile(r"(?:(?<![\w.@=-])(?<!-u )(?<!/lib/)hpcportal|\./run) +([a-z-][^#|;&)<>'`\n]*)")
OPTION = re.compile(r"--?[a-z][\w-]*")
ONLY_IN_RUN = re.search(r"^case \S+ in ([a-z |]+)\)", text_of(ROOT / "run"), re.MULTILINE)[1].split(" | ")


def options_of(command):
    return {"-h", "--help", *(name for each in command.params for name in each.opts + each.secondary_opts)}


def exists(call):
    command, words = main, call.partition(" -- ")[0].split()  # The rest is a script's.
    while isinstance(command, click.Group) and words and words[0].islower() and words[0][0] != "-":
        if not (command := command.commands.get(words.pop(0))):
            return False
    if command.name == "manage":
        return not words or words[0] in get_commands()
    return {found[0] for found in map(OPTION.match, words) if found} <= options_of(command)


def test_every_command_that_is_named_exists_with_its_options():
    texts = [*SHELL_BLOCKS.values(), *(span for page in PAGES for span in spans(text_of(page)))]
    for file in SOURCES + OTHERS:
        texts += re.findall(r"(?:`|<code>)(hpcportal [^`<]+)", text_of(file))
    calls = {
        found[1]
        for text in texts
        for found in CALL.finditer(text)
        if not (found[0].startswith("./run") and found[1].split()[0] in ONLY_IN_RUN)
    }
    assert len(calls) > 25
    assert [call for call in calls if not exists(call)] == []


@pytest.mark.parametrize("call", ["sumbit job.sh", "site load x", "submit job.sh --cores=4", "manage migrat"])
def test_a_misspelt_command_would_be_noticed(call):
    assert not exists(call)


@pytest.mark.parametrize(
    "page", ["how-to/client.md", "how-to/admin/clusters.md", "how-to/develop/adding-a-scheduler.md"]
)
def test_options_that_are_named_without_the_program_exist(page):
    commands = [*main.commands.values(), *main.commands["cluster"].commands.values()]
    named = spans(text_of(ROOT / "docs" / page))
    alone = {span.split()[0] for span in named if span.startswith("--") and span != "--"}
    assert alone and alone <= set().union(*map(options_of, commands))
    assert [span for span in named if span.split()[0] in main.commands and not exists(span)] == []


def test_every_variable_that_is_named_is_one_that_the_code_knows():
    def variables(files):
        return {name for file in files for name in re.findall(r"\bPORTAL_[A-Z_]+", text_of(file))}

    scripts = [*ROOT.glob("jobs/remote/*.sh"), *ROOT.glob("clusters/presets/*.yaml")]
    known = variables([*SOURCES, *scripts, ROOT / "docker-compose.yml"])
    assert variables(PAGES) - known - {f"{name}_FILE" for name in environment.VARIABLES} == set()


def test_the_guide_to_adding_a_scheduler_names_all_that_must_be_written_and_every_feature():
    named = set(spans(text_of(ROOT / "docs/how-to/develop/adding-a-scheduler.md")))
    assert Scheduler.__abstractmethods__ <= named
    assert {span for span in named if span.startswith("Feature.")} == {f"Feature.{each.name}" for each in Feature}
    assert {span for span in named if re.fullmatch(r"parse_\w+|\w+_commands?", span)} <= set(dir(Scheduler))


def rows(heading):
    table = (
        text_of(ROOT / "docs/how-to/languages.md")
        .partition(f"| Typed | {heading} |\n|---|---|\n")[2]
        .partition("\n\n")[0]
    )
    assert table
    return [row.split("|")[1:3] for row in table.splitlines()]


def test_times_and_sizes_are_read_as_the_table_says():
    for typed, meaning in rows("Read as"):
        number, unit = meaning.split()
        read, factor = (amounts.megabytes, 1) if unit == "MB" else (amounts.seconds, amounts.SECONDS[unit[0]])
        assert {read(text) for text in spans(typed)} == {int(number) * factor}


def test_values_with_two_readings_get_the_spellings_that_the_table_says():
    for typed, readings in rows("Could be"):
        with pytest.raises(amounts.Unreadable) as refusal:
            amounts.seconds(*spans(typed))
        assert list(refusal.value.readings) == spans(readings)
