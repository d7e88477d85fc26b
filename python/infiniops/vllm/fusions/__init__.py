"""Joins neighbouring calls of the other parts, in the graph that vLLM compiles.

vLLM's own passes see only the pieces between its attention calls, and a cache write is in none of
them. So these run on the whole graph, just before it is cut.
"""

from typing import Any

from torch.fx import GraphModule
from vllm.compilation import backends

from infiniops.vllm.fusions import cache_writes, products


def install() -> None:
    cache_writes.register()
    split = backends.split_graph

    def fuse_and_split(module: GraphModule, splitting_ops: list[str]) -> Any:
        products.fuse(module.graph)
        # Inside a piece, Inductor would copy the slices of QKV that the fused call writes.
        if cache_writes.THEIRS in splitting_ops:
            cache_writes.fuse(module.graph)
        module.recompile()
        return split(module, [*splitting_ops, cache_writes.OURS])

    backends.split_graph = fuse_and_split
