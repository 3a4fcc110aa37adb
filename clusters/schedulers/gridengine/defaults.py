"""What a job gets without asking: the options in the cell's sge_request file."""

from clusters.schedulers.gridengine import directives, interpreting
from clusters.schedulers.gridengine.site import Site
from clusters.schedulers.script import Line, Reading

# Debian's packages set SGE_ROOT only inside their commands.
COMMAND = 'cat -- "${SGE_ROOT:-/var/lib/gridengine}/${SGE_CELL:-default}/common/sge_request"'


def parse(text: str, site: Site) -> Reading:
    """Its lines are directives without the prefix."""
    lines = [Line(number, f"#$ {line}") for number, line in enumerate(text.split("\n"), 1)]
    return interpreting.interpret(directives.scan(lines)[0], site)
