"""Values from an address or a header."""


def whole_number(text: str | None) -> int | None:
    """None for anything else, and for one that no database column could hold."""
    return int(text) if text and text.isascii() and text.isdecimal() and len(text) < 19 else None
