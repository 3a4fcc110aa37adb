"""The submit form's values from a saved template."""

from typing import Any

from clusters.transport.paths import RemotePath
from jobs.forms.fields import pick_value
from jobs.forms.submit import FIELD
from jobs.models import Template


def initial_values(template: Template) -> dict[str, Any]:
    body = dict(template.submission)
    paths = {
        "script_pick": list(filter(None, [body.pop("script_path", None)])),
        "file_picks": body.pop("file_paths", []),
    }
    body |= {field: [pick_value(RemotePath.from_ref(ref)) for ref in refs] for field, refs in paths.items()}
    body |= {FIELD + name: value for name, value in body.pop("fields", {}).items()}
    return body | ({"workdir": RemotePath.from_ref(body["workdir"]).as_typed} if "workdir" in body else {})
