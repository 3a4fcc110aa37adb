from collections import defaultdict

from drf_spectacular.generators import SchemaGenerator

from tests.docs.reference.writing import code, literal, table

# By the start of a route, and the longest wins. A route that fits none gets a section of its own.
TITLES = {
    "tokens/": "Signing in",
    "clusters/": "Clusters",
    "jobs/": "Jobs",
    "templates/": "Templates",
    "pipelines/": "Pipelines",
    "clusters/{cluster}/files/": "Files",
    **dict.fromkeys(["shares/", "shared/"], "Sharing"),
    **dict.fromkeys(["jobs/{id}/help/", "help-requests/"], "Requests for help"),
    **dict.fromkeys(["home/", "usage/", "notifications/"], "Home, usage and e-mail"),
}
SUBMISSION = "SubmissionRequest"


def parts():
    schema = SchemaGenerator().get_schema(request=None, public=True)
    routes = {path.removeprefix("/api/v1/"): methods for path, methods in schema["paths"].items()}
    bodies, sections = schema["components"]["schemas"], defaultdict(list, {title: [] for title in TITLES.values()})
    for route in sorted(routes):
        start = max((start for start in TITLES if route.startswith(start)), key=len, default=None)
        for method, operation in routes[route].items():
            cells = [code(f"{method.upper()} {route}"), literal(operation["description"]), _inputs(operation, bodies)]
            sections[TITLES.get(start) or route.partition("/")[0].capitalize()].append(cells)
    tables = (f"## {title}\n\n{table(['Route', 'What it does', 'It takes'], rows)}" for title, rows in sections.items())
    return {"routes": "\n\n".join(tables)}


def _inputs(operation, bodies):
    def named(place):
        found = [each for each in operation.get("parameters", []) if each["in"] == place]
        return [each["name"] for each in found if each["name"] not in ("page", "page_size")]

    kinds = {"Query": code(*named("query")), "Headers": code(*named("header")), "Body": _body(operation, bodies)}
    return " ".join(f"{kind}: {names}." for kind, names in kinds.items() if names)


def _body(operation, bodies):
    content = operation.get("requestBody", {}).get("content")
    if not content:
        return ""
    if not (reference := next(iter(content.values()))["schema"].get("$ref")):
        return "the bytes"
    body = bodies[reference.rpartition("/")[2]]
    fields, shared = list(body["properties"]), bodies[SUBMISSION]["properties"]
    words = ["[a submission](api.md#a-submission)"] if shared.keys() <= set(fields) else []
    fields = [name for name in fields if not (words and name in shared)]
    return ", ".join(words + [f"**`{name}`**" if name in body.get("required", ()) else code(name) for name in fields])
