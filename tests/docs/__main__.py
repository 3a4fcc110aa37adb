"""`./run manual`. Each part runs in a process of its own, since each sets Django or a browser up in its own way."""

import subprocess
import sys

import click

from tests.docs.manual import ROOT


def run(*module_and_arguments):
    if status := subprocess.run([sys.executable, "-m", *module_and_arguments], cwd=ROOT).returncode:
        sys.exit(status)


@click.command()
@click.option("--screenshots", is_flag=True, help="Take the pictures again too. It needs the lab and Chromium.")
def main(screenshots):
    """Generates the reference from the code, and builds the manual into site/."""
    run("tests.docs.reference")
    if screenshots:
        run("tests.docs.screenshots")
        run("tests.docs.centre_screenshots")
    run("mkdocs", "build")


main(prog_name="./run manual")
