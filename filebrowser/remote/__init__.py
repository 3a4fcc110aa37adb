"""What runs on a cluster for the file manager. Errors are the core utilities' own, which `problems.py` words."""

from functools import partial
from importlib.resources import files

from clusters.transport import scripts

bash = partial(scripts.filled, __name__, "common")
WINDOWS_ZIP = files(__name__).joinpath("windows_zip.py").read_text()
