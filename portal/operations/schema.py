"""Which migrations a database, or a backup of one, has had."""

from collections.abc import Iterable

from django.core.management import CommandError
from django.db.migrations.loader import MigrationLoader

Key = tuple[str, str]


class OlderThanRelease(CommandError):
    def __init__(self) -> None:
        super().__init__(
            "This site is older than the first release of hpcportal, and was left as it is. "
            "Migrate or restore it with that release (commit acc46bd) first."
        )


def in_todays_names(applied: Iterable[Key]) -> set[Key]:
    """The files that a squashed migration replaces are gone, so a site that has had only some of them cannot go on."""
    names = set(applied)
    for key, squashed in MigrationLoader(None).replacements.items():
        if replaced := names.intersection(squashed.replaces):
            if len(replaced) < len(squashed.replaces):
                raise OlderThanRelease
            names = names - replaced | {key}
    return names
