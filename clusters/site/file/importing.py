"""Importing goes through the admin's forms. A key that is left out keeps its value, and nothing is deleted."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from django import forms
from django.db import transaction
from django.db.models import Model
from django.utils.translation import gettext as _

from clusters.models import Application, Cluster, Parameter, Queue
from clusters.site.file import keys
from clusters.site.file.document import SiteFileError, Value, load
from clusters.site.forms import ApplicationForm, ClusterForm, ParameterForm, QueueForm

Entry = dict[str, Value]


class ImportedQueueForm(QueueForm):
    checks_applications = False  # The same file may be about to change them too.


@transaction.atomic
def import_site(data: bytes) -> list[Cluster]:
    """All or nothing. Raises SiteFileError."""
    document = load(data)
    top = document.mapping(["clusters"])
    if "clusters" not in top:
        raise document.error(_("The file should start with “clusters:”."))
    entries = _named_entries(top["clusters"], keys.ALL_OF_A_CLUSTER)
    return [_import_cluster(name, item, entry) for name, item, entry in entries]


def _import_cluster(name: str, item: Value, entry: Entry) -> Cluster:
    cluster = Cluster.objects.filter(name=name).first() or Cluster()
    fields = _fields(entry, keys.CLUSTER)
    if "keys_after_code" in fields and fields["keys_after_code"].boolean() and not cluster.keys_after_code:
        fields.setdefault("allows_keys", fields["keys_after_code"])  # Who allows the greater allows the lesser.
    if "certificate_authority" in entry:
        cluster.certificate_authority = _authority(entry["certificate_authority"])
    _save(ClusterForm, cluster, item, fields)
    for name, item, queue_entry in _named_entries(entry.get("queues"), keys.ALL_OF_A_QUEUE):
        queue = cluster.queues.filter(name=name).first() or Queue(cluster=cluster)
        _save(ImportedQueueForm, queue, item, _fields(queue_entry, keys.QUEUE))
    for name, item, application_entry in _named_entries(entry.get("applications"), keys.ALL_OF_AN_APPLICATION):
        application = cluster.applications.filter(name=name).first() or Application(cluster=cluster)
        fields, choices = _fields(application_entry, keys.APPLICATION), {}
        if listed := application_entry.get("queues"):
            fields["queues"] = listed
            queues = _queue_ids(cluster, listed)
            choices = {"queues": queues, "default_queue": queues[0]}
        if web := application_entry.get("web"):
            fields |= _web_fields(application, web)
        if workflow := application_entry.get("workflow"):
            fields |= _fields(workflow.mapping(list(keys.WORKFLOW)), keys.WORKFLOW)
            if not (application.workflow_engine or "workflow_engine" in fields):
                raise workflow.error(_("Choose an engine."))
        _save(ApplicationForm, application, item, fields, choices)
        _import_parameters(application, application_entry.get("fields"))
    return cluster


def _web_fields(application: Application, web: Value) -> Entry:
    """The key is taken whole, so that a preset can take the place of a command."""
    entry = web.mapping(list(keys.WEB))
    if not any(entry[key].text() for key in entry.keys() & {"preset", "command"}):
        raise web.error(_("Choose a preset, or give a command."))
    for field in keys.WEB.values():
        setattr(application, field, getattr(Application(), field))
    return _fields(entry, keys.WEB)


def _authority(value: Value) -> dict[str, Any]:
    entry = value.mapping(keys.AUTHORITY)
    authority: dict[str, Any] = {}
    if entry and ("key_file" in entry) == ("command" in entry):
        raise value.error(_("Give either key_file or command."))
    if key_file := entry.get("key_file"):
        if not key_file.text().startswith("/") or "\0" in key_file.text():
            raise key_file.error(_("Give the whole path, starting with /."))
        authority["key_file"] = key_file.text()
    if command := entry.get("command"):
        words = command.texts()
        if not (words and words[0]) or "\0" in "".join(words) or (len(words) == 1 and " " in words[0]):
            raise command.error(_("Give the program and each of its arguments as a list. No shell reads them."))
        authority["command"] = words
    if min_uid := entry.get("min_uid"):
        if not re.fullmatch("[1-9][0-9]{0,9}", min_uid.text()):
            raise min_uid.error(_("Give a whole number, 1 or more."))
        authority["min_uid"] = int(min_uid.text())
    return authority


def _import_parameters(application: Application, items: Value | None) -> None:
    for position, (name, item, entry) in enumerate(_named_entries(items, list(keys.PARAMETER))):
        if application.takes_a_script:
            raise item.error(_("Fields need a script_template that uses them."))
        parameter = application.parameters.filter(name=name).first() or Parameter(application=application)
        _save(ParameterForm, parameter, item, _fields(entry, keys.PARAMETER), {"position": position})


def _named_entries(items: Value | None, allowed: list[str]) -> Iterator[tuple[str, Value, Entry]]:
    seen = set()
    for item in items.items() if items else ():
        entry = item.mapping(allowed)
        if "name" not in entry:
            raise item.error(_("The key “name” is missing."))
        name = entry["name"].text().strip()
        if name in seen or "\0" in name:
            raise entry["name"].error(_("This name is used twice.") if name in seen else _("This is not a name."))
        seen.add(name)
        yield name, item, entry


def _fields(entry: Entry, field_of_key: Mapping[str, str]) -> Entry:
    fields = {field_of_key[key]: value for key, value in entry.items() if key in field_of_key}
    for resource in entry.keys() & keys.RANGES:
        fields |= {f"{end}_{resource}": value for end, value in entry[resource].mapping(["min", "max"]).items()}
    return fields


def _queue_ids(cluster: Cluster, listed: Value) -> list[int]:
    known = dict(cluster.queues.values_list("name", "pk"))
    for name in listed.texts() or [""]:
        if name not in known:
            message = _("“%(name)s” is not a queue of %(cluster)s. Its queues are: %(known)s.")
            raise listed.error(message % {"name": name, "cluster": cluster.name, "known": ", ".join(known) or "—"})
    return [known[name] for name in listed.texts()]


def _save(
    form_class: type[forms.ModelForm], row: Model, item: Value, given: Entry, choices: Mapping[str, Any] = {}
) -> None:
    current = form_class(instance=row)
    data = {name: current[name].value() for name in current.fields}
    data |= {name: _typed(name, value, current.fields[name]) for name, value in given.items() if name not in choices}
    form = form_class({**data, **choices}, instance=row)
    if not form.is_valid():
        errors = [
            given[name].error(" ".join(map(str, messages)))
            if name in given
            else item.error(f"{keys.BY_FIELD.get(name, name)}: {messages[0]}")
            for name, messages in form.errors.items()
        ]
        raise SiteFileError("\n".join(map(str, errors)))
    form.save()


def _typed(name: str, value: Value, field: forms.Field) -> Any:
    """The value as it would be typed into the form."""
    if isinstance(field, forms.BooleanField):
        return value.boolean()
    if name == "scheduler_options":
        return json.dumps({key: option.text() for key, option in value.mapping().items()})
    if name == "groups":
        return ",".join(value.texts())
    if name in keys.LINE_LISTS:
        return "\n".join(value.texts())
    if name in ("scheduler", "kind", "web_preset", "workflow_engine"):
        choices = [choice for choice, _label in field.choices if choice]  # type: ignore[attr-defined]
        if value.text().lower() not in choices:
            raise value.error(
                _("“%(name)s” is not one of %(known)s.") % {"name": value.text(), "known": ", ".join(choices)}
            )
        return value.text().lower()
    return f"{value.text()}M" if name.endswith("memory_mb") and value.text().isdecimal() else value.text()
