import click

from tests.bench import files
from tests.bench.rig import rig

AGAINST_SSH = {each.__name__: each for each in (files.listings, files.large_file, files.small_files)}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(AGAINST_SSH)))
@click.option("--round-trip", "round_trips", type=int, multiple=True, default=[0, 20], help="Milliseconds to add.")
def main(names, round_trips):
    """Times the portal and OpenSSH in turn. Needs root and `tests/lab/lab up slurm`."""
    for milliseconds in round_trips:
        print(f"\nWith {milliseconds} ms of round trip added")
        with rig(milliseconds) as ready:
            for name in names or AGAINST_SSH:
                AGAINST_SSH[name](ready)


main(prog_name="./run bench")
