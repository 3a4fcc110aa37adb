from pathlib import Path

import click

from tests.bench import controller, files, growth, jobs, results, scale, terminal, web
from tests.bench.rig import MISSED, rig

AGAINST_SSH = [jobs.submitting, jobs.ending, files.listings, files.large_file, files.small_files]
AGAINST_SSH += [jobs.reloading, jobs.submitting_many]  # In this order, or a Reload would list the 500 that have ended.
AGAINST_SSH += [terminal.echo, web.jupyterlab, web.web_download, web.readiness]
BY_THEMSELVES = [growth.starting, growth.arrays, growth.stored_on_sqlite, growth.stored_on_postgresql]
BY_THEMSELVES += [
    results.results_of_an_array,
    results.results_of_a_long_log,
    growth.site_usage,
    terminal.client_start,
    scale.slow_scheduler,
    scale.thousand_connections,
    scale.tenth_of_a_centre,
    scale.whole_centre,
    controller.real_controller,
    web.many_sessions,
]


def cpu_times():
    """The last is what a virtual machine's host has given to others."""
    return [int(ticks) for ticks in Path("/proc/stat").read_text().split()[1:9]]


def run(benchmark, *arguments):
    before = cpu_times()
    benchmark(*arguments)
    spent = [now - then for now, then in zip(cpu_times(), before, strict=True)]
    print(f"    (The machine's host withheld {spent[-1] / sum(spent):.0%} of the cores' time.)", flush=True)


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([each.__name__ for each in (*AGAINST_SSH, *BY_THEMSELVES)]))
@click.option("--round-trip", "round_trips", type=int, multiple=True, default=[0, 20], help="Milliseconds to add.")
@click.option("--production", is_flag=True, help="Compare production mode with OpenSSH, and not embedded mode.")
def main(names, round_trips, production):
    """Runs those that are named, or all. Needs root, a quiet machine, and `tests/lab/lab up slurm-accounting`."""
    compared, others = (
        [each for each in group if each.__name__ in names or not names] for group in (AGAINST_SSH, BY_THEMSELVES)
    )
    for milliseconds in round_trips if compared else ():
        print(f"\nAgainst OpenSSH, with {milliseconds} ms of round trip added", flush=True)
        with rig(milliseconds, production, max_calls_a_minute=120) as ready:
            for benchmark in compared:
                run(benchmark, ready)
    for benchmark in others:
        run(benchmark)
    if MISSED:
        raise click.ClickException(f"Targets that were missed: {len(MISSED)}.")


main(prog_name="./run bench")
