"""The site file: clusters, queues and applications as YAML. docs/reference/site-file.md describes it."""

from clusters.site.file.document import SiteFileError
from clusters.site.file.exporting import export_site
from clusters.site.file.importing import import_site

__all__ = ["SiteFileError", "export_site", "import_site"]
