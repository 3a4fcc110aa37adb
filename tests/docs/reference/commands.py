import inspect

import click

from portal.cli import SECTIONS
from tests.docs.reference.writing import code, literal, table


def parts():
    return {"commands": "\n\n".join(_section(title, commands) for title, commands in SECTIONS.items())}


def _section(title, commands):
    leaves = [leaf for command in commands for leaf in _leaves(command.name, command)]
    index = ", ".join(f"[{name}](#{name.replace(' ', '-')})" for name, _ in leaves)
    return "\n\n".join([f"## {title}", index, *(_command(*leaf) for leaf in leaves)])


def _leaves(name, command):
    if not isinstance(command, click.Group):
        return [(name, command)]
    return [leaf for word, each in command.commands.items() for leaf in _leaves(f"{name} {word}", each)]


def _command(name, command):
    context = click.Context(command)
    records = filter(None, (each.get_help_record(context) for each in command.params if isinstance(each, click.Option)))
    rows = [[code(option.replace("|", ",")), literal(text)] for option, text in records]
    usage = [piece for piece in command.collect_usage_pieces(context) if rows or piece != "[OPTIONS]"]
    blocks = [f"### {name}", f"```text\n{' '.join(['hpcportal', name, *usage])}\n```"]
    blocks.append(literal(inspect.cleandoc(command.help)))
    return "\n\n".join([*blocks, table(["Option", "Meaning"], rows)] if rows else blocks)
