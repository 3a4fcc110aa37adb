"""Adapters read directives, build commands and parse replies. They do no I/O and know no Django."""
