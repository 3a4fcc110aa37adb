"""Markdown that MkDocs, the portal's Help and a forge all read alike."""

import re


def code(*words):
    return ", ".join(f"`{word}`" for word in words)


def one_of(words):
    return f"{code(*words[:-1])} or {code(words[-1])}"


def literal(text):
    """Help that was written for a terminal, on one line, and with nothing but its backticks read as Markdown."""
    pieces = re.split(r"(`[^`]*`)", " ".join(text.split()))
    return "".join(
        piece if piece.startswith("`") else re.sub(r"[*\[\]]|\b_|_\b", r"\\\g<0>", piece).replace("<", "&lt;")
        for piece in pieces
    )


def table(head, rows):
    lines = [head, *rows]
    assert not any("|" in cell for line in lines for cell in line), "Renderers disagree on a bar in a cell."
    first, *others = ("|" + "".join(f" {cell} |" if cell else " |" for cell in line) for line in lines)
    return "\n".join([first, "|---" * len(head) + "|", *others])
