import json

from clusters.site.file import meanings
from clusters.site.file.schema import site_schema
from tests.docs.reference.writing import code, one_of, table


def parts():
    cluster = _keys(site_schema()["properties"]["clusters"])
    application = _keys(cluster["applications"])
    return {
        "cluster": _table(cluster, meanings.CLUSTER),
        "authority": _table(_keys(cluster["certificate_authority"]), meanings.AUTHORITY),
        "queue": _table(_keys(cluster["queues"]), meanings.QUEUE),
        "application": _table(application, meanings.APPLICATION),
        "field": _table(_keys(application["fields"]), meanings.PARAMETER),
        "web": _table(_keys(application["web"]), meanings.WEB),
        "workflow": _table(_keys(application["workflow"]), meanings.WORKFLOW),
    }


def _keys(schema):
    return schema.get("items", schema)["properties"]


def _table(keys, meaning):
    assert keys.keys() == meaning.keys(), f"These are described, but are no keys: {meaning.keys() - keys.keys()}"
    rows = [[code(key), _default(keys[key]), text + _choices(keys[key])] for key, text in meaning.items()]
    return table(["Key", "Default", "Meaning"], rows)


def _default(schema):
    return code(json.dumps(schema["default"]).strip('"')) if "default" in schema else ""


def _choices(schema):
    return f" It is {one_of(schema['anyOf'][0]['enum'])}." if "anyOf" in schema else ""
