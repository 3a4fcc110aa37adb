"""The values that a user gives for an application's own fields."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from django.core.exceptions import ValidationError

from clusters.models import Application, Parameter
from clusters.schedulers.findings import Finding, refuse
from jobs.sweeps.sweep import Sweep


@dataclass
class Values:
    sweep: Sweep | None
    by_name: dict[str, str] = field(default_factory=dict)
    files: list[str] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)


def read_values(application: Application, given: Mapping[str, Any], sweep: Sweep | None) -> Values:
    """A field that is a column of the sweep gets its values from there."""
    parameters = {parameter.name: parameter for parameter in application.own_fields}
    values = Values(sweep)
    values.findings += [refuse("no_such_field", field="fields", name=name) for name in given if name not in parameters]
    for name, parameter in parameters.items():
        try:
            if values.sweep and name in values.sweep.columns:
                values.sweep = values.sweep.with_column_read(name, parameter.read)
                continue
            values.by_name[name] = parameter.read(parameter.default if given.get(name) is None else given[name])
            if parameter.kind == Parameter.Kind.FILE and values.by_name[name]:
                values.files.append(name)
        except ValidationError as error:
            detail = " ".join(error.messages)
            values.findings.append(refuse("bad_field", field="fields", name=name, label=str(parameter), detail=detail))
    return values
