"""What each site names for itself, and how to find it in the cluster's configuration."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace

from clusters.schedulers.gridengine.options import FOREIGN_RESOURCES
from clusters.schedulers.gridengine.values import split_list

SCOPES = {"YES": "slot", "JOB": "job", "HOST": "node"}  # By the "consumable" column of `qconf -sc`.
MEMORY_RESOURCES = ("h_vmem", "m_mem_free", "mem_free", "virtual_free", "mem", "memory", "h_rss", "h_data", "s_vmem")


@dataclass(frozen=True)
class Site:
    """An empty name means that the site has no such thing."""

    single_node_pe: str = "smp"
    other_single_node_pes: str = ""
    multi_node_pe: str = "mpi"
    fixed_pes: str = ""  # Those with a fixed number of slots on each node, as in `mpi8=8,mpi16=16`.
    gpu_resource: str = "gpu"
    gpus_per: str = "job"  # Or slot, or node.
    memory_resource: str = "h_vmem"
    memory_per: str = "slot"
    extra_resources: str = ""  # Names that the site defines, although elsewhere they are mistakes.
    # No if a job that asks for no time is refused, or gets one from the site's sge_request.
    max_time_is_default: str = "yes"
    verify: str = "e"  # The value of qsub's -w.

    def fixed_pe(self, slots_per_node: int) -> str:
        return next((name for name, slots in self._fixed().items() if slots == slots_per_node), "")

    def nodes_of(self, environment: str, slots: int) -> int | None:
        """None where the environment decides."""
        if slots == 1 or environment in (self.single_node_pe, *split_list(self.other_single_node_pes)):
            return 1
        each = self._fixed().get(environment)
        return -(-slots // each) if each else None

    def _fixed(self) -> dict[str, int]:
        return {name: int(slots) for name, slots in re.findall(r"([^\s,=]+)=([0-9]{1,9})", self.fixed_pes)}

    def defines(self, resource: str) -> bool:
        return resource in (self.gpu_resource, self.memory_resource, *self.extra_resources.replace(",", " ").split())


DEFAULT_OPTIONS: Mapping[str, str] = asdict(Site())


def with_environments(site: Site, rules: Mapping[str, str], queue_counts: Counter[str]) -> Site:
    """`rules` are the allocation rules, by name. The name in use stays if it fits; else the most widely offered."""
    offered = [name for name, _ in queue_counts.most_common() if name in rules]
    single = [name for name in offered if rules[name] == "$pe_slots"]
    # `make` comes with every installation, for qmake.
    multi = [name for name in offered if rules[name] in ("$fill_up", "$round_robin") and name != "make"]
    preferred = _preferring(site.single_node_pe, single)
    return replace(
        site,
        single_node_pe=preferred,
        other_single_node_pes=",".join(name for name in single if name != preferred),
        multi_node_pe=_preferring(site.multi_node_pe, multi),
        fixed_pes=",".join(f"{name}={rules[name]}" for name in offered if rules[name].isdecimal()),
    )


def with_resources(site: Site, complexes: str) -> Site:
    """`complexes` is what `qconf -sc` prints."""
    rows = [row for line in complexes.split("\n") if len(row := line.split()) >= 8 and row[4] in ("YES", "FORCED")]
    if not rows:
        return site
    kinds = {row[0]: row[2] for row in rows}
    scopes = {row[0]: SCOPES[row[5]] for row in rows if row[5] in SCOPES}
    gpus = [
        name
        for name in sorted(scopes, key=len)
        if kinds[name] in ("INT", "RSMAP", "DOUBLE") and (name == site.gpu_resource or re.search("(?i)gpu|cuda", name))
    ]
    gpu = _preferring(site.gpu_resource, gpus)
    # Only a consumable keeps other jobs out of the memory.
    consumed = [name for name in (site.memory_resource, *MEMORY_RESOURCES) if name in scopes]
    memory = _preferring(site.memory_resource, consumed or [name for name in MEMORY_RESOURCES if name in kinds])
    return replace(
        site,
        gpu_resource=gpu,
        gpus_per=scopes.get(gpu, site.gpus_per),
        memory_resource=memory,
        # A limit is multiplied by the slots even if nothing is consumed; a load value is the node's.
        memory_per=scopes.get(memory, "slot" if memory.startswith(("h_", "s_")) else "node"),
        max_time_is_default="no" if any(row[0] == "h_rt" and row[4] == "FORCED" for row in rows) else "yes",
        extra_resources=",".join(sorted({name for row in rows for name in row[:2] if name in FOREIGN_RESOURCES})),
    )


def _preferring(current: str, candidates: Sequence[str]) -> str:
    return current if current in candidates else next(iter(candidates), "")
