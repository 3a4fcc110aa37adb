from portal.environment import SECTIONS
from tests.docs.reference.writing import code, table


def parts():
    return {"settings": "\n\n".join(f"## {title}\n\n{_table(section)}" for title, section in SECTIONS.items())}


def _table(section):
    rows = [[code(name), each.default and code(each.default), each.meaning] for name, each in section.items()]
    return table(["Variable", "Default", "Meaning"], rows)
