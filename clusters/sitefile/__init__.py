"""The site file: clusters, queues and applications as YAML. docs/site-file.md describes it."""

from clusters.sitefile.document import SiteFileError
from clusters.sitefile.exporting import export_site
from clusters.sitefile.importing import import_site

__all__ = ["SiteFileError", "export_site", "import_site"]
