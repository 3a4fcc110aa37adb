"""YAML whose every value knows its place, and stays text: YAML would read `2:30` as 150 and `no` as false."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches

import yaml
from django.utils.translation import gettext as _

MAX_BYTES = 4 * 2**20
BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class SiteFileError(Exception):
    pass


@dataclass(frozen=True)
class Value:
    node: yaml.Node
    place: str

    def error(self, message: str) -> SiteFileError:
        where = _("line %d") % (self.node.start_mark.line + 1)
        return SiteFileError(f"{self.place} ({where}): {message}" if self.place else f"{where}: {message}")

    @property
    def is_null(self) -> bool:
        return self.node.tag.endswith(":null")

    def text(self) -> str:
        if not isinstance(self.node, yaml.ScalarNode):
            raise self.error(_("Give a single value here."))
        if any("\ud800" <= letter <= "\udfff" for letter in self.node.value):
            raise self.error(_("Write the character itself, not its \\u escape."))
        return "" if self.is_null else str(self.node.value)

    def boolean(self) -> bool:
        if self.text().lower() not in BOOLEANS:
            raise self.error(_("Write true or false."))
        return BOOLEANS[self.text().lower()]

    def texts(self) -> list[str]:
        """A list, or a single value that stands for a list of one."""
        return [item.text() for item in (self.items() if isinstance(self.node, yaml.SequenceNode) else [self])]

    def items(self) -> list["Value"]:
        if not (self.is_null or isinstance(self.node, yaml.SequenceNode)):
            raise self.error(_("Give a list here."))
        return [] if self.is_null else [Value(node, f"{self.place}[{n}]") for n, node in enumerate(self.node.value)]

    def mapping(self, allowed: Collection[str] | None = None) -> dict[str, "Value"]:
        if not (self.is_null or isinstance(self.node, yaml.MappingNode)):
            raise self.error(_("Give keys and values here: %s.") % ", ".join(allowed or [_("name: value")]))
        merged: dict[str, Value] = {}
        values: dict[str, Value] = {}
        for key_node, node in () if self.is_null else self.node.value:
            key = Value(key_node, self.place).text()
            place = f"{self.place}.{key}".lstrip(".")
            if key == "<<" and node.end_mark.index <= key_node.start_mark.index:  # An anchor that is complete.
                merged |= Value(node, self.place).mapping(allowed)
            elif allowed is not None and key not in allowed:
                nearest = get_close_matches(key.lower(), list(allowed), 1, 0)[0]
                raise Value(key_node, place).error(_("Unknown key. Did you mean %s?") % nearest)
            elif key in values:
                raise Value(key_node, place).error(_("This key is given twice."))
            else:
                values[key] = Value(node, place)
        return merged | values


def load(data: bytes) -> Value:
    if len(data) > MAX_BYTES:
        raise SiteFileError(_("A site file may have at most %d MB.") % (MAX_BYTES // 2**20))
    try:
        node = yaml.compose(data, yaml.SafeLoader)
    except yaml.reader.ReaderError as error:
        raise SiteFileError(_("This is not UTF-8 text (at byte %d). Save it as UTF-8.") % error.position) from error
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError) as error:  # The last two: a bad \U escape.
        raise SiteFileError(_("This is not valid YAML: %s") % error) from error
    if node is None:
        raise SiteFileError(_("The file is empty. It should start with “clusters:”."))
    return Value(node, "")
