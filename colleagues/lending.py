"""Another user's template, as the reader gets it."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from clusters import access
from clusters.models import Parameter, Registration
from clusters.transport.paths import RemotePath
from clusters.transport.shell import quote
from common.problems import Problem
from jobs.models import Template

OWNERS_ALONE = ("workdir", "tags")


def copy_for(template: Template, reader: Registration) -> Template:
    """Unsaved. It runs in a folder of the reader's, and has the names of the variables without their values."""
    body: dict[str, Any] = {name: value for name, value in template.submission.items() if name not in OWNERS_ALONE}
    if "environment" in body:
        body["environment"] = dict.fromkeys(body["environment"], "")
    if body.get("account") not in reader.accounts:
        body.pop("account", None)
    return Template(
        title=template.title,
        application=template.current_application,
        application_name=template.application_name,
        cluster=template.cluster,
        submission=body,
    )


def picked_files(template: Template) -> Iterator[RemotePath]:
    body, application = template.submission, template.current_application
    yield from map(RemotePath.from_ref, filter(None, [body.get("script_path"), *body.get("file_paths", ())]))
    for field in application.parameters.filter(kind=Parameter.Kind.FILE) if application else ():
        if (path := RemotePath.from_text(body.get("fields", {}).get(field.name, ""))).is_absolute():
            yield path


def remarks(template: Template, reader: Registration) -> Iterator[str]:
    """What the reader has to mend before it can run."""
    if names := template.submission.get("environment"):
        yield _("The values of its variables are not shared. Fill in: %s.") % ", ".join(names)
    try:
        if closed := _unreadable(list(picked_files(template)), reader):
            yield _(
                "You cannot read %s on the cluster. Ask whoever shared this template to let you, or pick another file."
            ) % ", ".join(path.display for path in closed[:10])
    except Problem as problem:
        yield problem.message


def _unreadable(paths: list[RemotePath], reader: Registration) -> list[RemotePath]:
    if not paths:
        return []
    tests = "\n".join(
        f"p={quote(path)}; [[ -r $p && ( ! -d $p || -x $p ) ]] || echo {n}" for n, path in enumerate(paths)
    )
    with access.connect(reader) as connection:
        return [paths[int(number)] for number in connection.run(tests).stdout.split()]
