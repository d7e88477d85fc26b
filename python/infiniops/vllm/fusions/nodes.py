"""Questions about the nodes of a graph from Dynamo."""

from typing import Any

import torch
from torch.fx import Node, map_arg
from vllm import ir

from infiniops.vllm.norms import PROVIDER

DATA_OF = torch._C._autograd._get_data_attr  # type: ignore[attr-defined]
RMS_NORM = torch.ops.vllm_ir.rms_norm.default


def example(node: Any) -> Any:
    """Its fake value."""
    return node.meta["example_value"]


def has_one_reader(node: Node) -> bool:
    return sum(user.target != "size" for user in node.users) == 1


def is_ours(operator: Any, call: Node) -> bool:
    """Whether this call of one of vLLM's IR operators goes to our provider."""
    return bool(operator.dispatch(*map_arg(call.args, example)).provider == PROVIDER)


def is_fusable_norm(node: Any) -> bool:
    return (
        node.target is RMS_NORM
        and is_ours(ir.ops.rms_norm, node)
        and example(node.args[1]).dtype == example(node).dtype
    )


def weight_of(norm: Any) -> Any:
    """The parameter itself, so that no piece of the graph has to return its `data`."""
    weight = norm.args[1]
    return weight.args[0] if weight.target is DATA_OF else weight


def bypass(node: Node, replacement: Node) -> None:
    node.replace_all_uses_with(replacement)
    node.graph.erase_node(node)
