"""What differs between OAR sites. Each one names its own resources."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Self

DEFAULT_OPTIONS = {
    "node_resource": "nodes",
    "core_resource": "core",
    "gpu_resource": "gpu",
    "cores_in": "",
    "memory_property": "",
    "memory_unit": "MB",
    "max_submissions": "100",
}


@dataclass(frozen=True)
class Site:
    node: str
    core: str
    gpu: str  # Empty on a site without GPUs.
    cores_in: Mapping[str, int]  # The most cores in one of each level above them, as in `network_address=32,cpu=16`.
    memory: str  # The property that holds a node's memory, if there is one.
    memory_unit_mb: int
    max_submissions: int  # Calls of oarsub for one throttled array.

    @classmethod
    def from_options(cls, options: Mapping[str, str]) -> Self:
        calls = str(options["max_submissions"])
        return cls(
            node=options["node_resource"] or "nodes",
            core=options["core_resource"] or "resource_id",
            gpu=options["gpu_resource"],
            cores_in={name: int(count) for name, count in re.findall(r"(\w+)=([0-9]{1,9})", options["cores_in"])},
            memory=options["memory_property"],
            memory_unit_mb=1024 if options["memory_unit"].upper().startswith("G") else 1,
            max_submissions=max(
                2, int(calls if re.fullmatch("[0-9]{1,9}", calls) else DEFAULT_OPTIONS["max_submissions"])
            ),
        )

    @property
    def node_names(self) -> set[str]:
        return {self.node, "nodes", "host", "network_address"}

    @property
    def core_names(self) -> set[str]:
        return {self.core, "core", "resource_id"}

    @property
    def gpu_names(self) -> set[str]:
        return {self.gpu or "gpu"}
