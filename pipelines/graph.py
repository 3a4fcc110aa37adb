"""Where a pipeline's steps and arrows are drawn: each step to the right of all that it waits for. Pure."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from pipelines.progress import StepProgress

WIDTH, HEIGHT, GAP_X, GAP_Y, MARGIN = 180, 64, 56, 24, 4


@dataclass(frozen=True)
class Node:
    step: StepProgress
    x: int
    y: int


@dataclass(frozen=True)
class Edge:
    path: str
    must_complete: bool


@dataclass(frozen=True)
class Graph:
    nodes: Sequence[Node]
    edges: Sequence[Edge]
    width: int
    height: int


def lay_out(steps: Sequence[StepProgress]) -> Graph:
    """`steps` come after those that they wait for."""
    columns: dict[str, int] = {}
    filled: Counter[int] = Counter()
    nodes: dict[str, Node] = {}
    for step in steps:
        column = columns[step.name] = max((columns[name] + 1 for name in step.waits_for), default=0)
        nodes[step.name] = Node(step, MARGIN + column * (WIDTH + GAP_X), MARGIN + filled[column] * (HEIGHT + GAP_Y))
        filled[column] += 1
    edges = [
        Edge(_path(nodes[name], nodes[step.name]), name in step.after) for step in steps for name in step.waits_for
    ]
    width = max((node.x for node in nodes.values()), default=0) + WIDTH + MARGIN
    return Graph(list(nodes.values()), edges, width, max(filled.values(), default=1) * (HEIGHT + GAP_Y))


def _path(source: Node, target: Node) -> str:
    """One that passes a column runs in the gap under a row, and so behind no step."""
    start, end = (source.x + WIDTH, source.y + HEIGHT // 2), (target.x, target.y + HEIGHT // 2)
    if end[0] - start[0] == GAP_X:
        return f"M{start[0]},{start[1]} {_bend(start, end)}"
    lane = source.y + HEIGHT + GAP_Y // 2
    first, last = (start[0] + GAP_X, lane), (end[0] - GAP_X, lane)
    return f"M{start[0]},{start[1]} {_bend(start, first)} H{last[0]} {_bend(last, end)}"


def _bend(start: tuple[int, int], end: tuple[int, int]) -> str:
    middle = (start[0] + end[0]) // 2
    return f"C{middle},{start[1]} {middle},{end[1]} {end[0]},{end[1]}"
