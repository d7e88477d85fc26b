"""Gives a product the norm before it, and the gate or the residual after it."""

import operator
from typing import Any

import torch
from torch import Tensor
from torch.fx import Graph, Node
from vllm import ir

from infini import ops
from infiniops.vllm.activations import silu_and_mul
from infiniops.vllm.fusions.nodes import (
    DATA_OF,
    RMS_NORM,
    bypass,
    example,
    is_fusable_norm,
    is_ours,
)
from infiniops.vllm.graphs import graph_operator
from infiniops.vllm.products import add_product, product

_WRITE_NOTHING = (operator.getitem, DATA_OF, "view", "size")


def _feeds_only(first: Node, second: Node) -> bool:
    """And nothing runs between them that could change what either reads."""
    if list(first.users) != [second]:
        return False
    node = first.next
    while node.target in _WRITE_NOTHING:
        node = node.next
    return node is second


def _follows_plain_product(step: Any) -> bool:
    call = step.args[0]
    return call.target is product and not call.kwargs and _feeds_only(call, step)


def _fuse_gate(gate: Any) -> None:
    if _follows_plain_product(gate):
        call = gate.args[0]
        call.update_kwarg("gated", True)
        call.meta = gate.meta
        bypass(gate, call)


def _is_view_of(node: Any, base: Node) -> bool:
    return node is base or (node.target == "view" and _is_view_of(node.args[0], base))


@graph_operator("x", "residual")
def _add_and_norm(x: Tensor, residual: Tensor, weight: Tensor, eps: float) -> None:
    ops.fused_add_rms_norm(x, residual, weight, eps)


def _fuse_residual(step: Any) -> None:
    """The step may overwrite its inputs. In place, cuBLASLt adds a residual with no copy."""
    if not is_ours(ir.ops.fused_add_rms_norm, step):
        return
    x, residual, weight, eps, *_ = step.args
    if _follows_plain_product(step) and not _is_view_of(x.args[0], residual):
        step.prepend(x)
        x.target, x.args, x.meta = add_product, (*x.args, residual), {}
        step.target, step.args = RMS_NORM, step.args[1:]
        step.meta["example_value"] = example(step)[0]
        normed = step
    elif any(user.target is add_product for user in residual.users):
        # Left as it is, it would copy a residual that its piece of the graph has written.
        step.target, step.args, step.meta = _add_and_norm, (x, residual, weight, eps), {}
        normed = x
    else:
        return
    for result in list(step.users):
        bypass(result, (normed, residual)[result.args[1]])


def _fuse_norm(call: Any) -> None:
    norm = call.args[0]
    if "norm_weight" not in call.kwargs and is_fusable_norm(norm) and _feeds_only(norm, call):
        x, weight, eps, *_ = norm.args
        call.kwargs = {**call.kwargs, "norm_weight": weight, "eps": eps}
        bypass(norm, x)


def fuse(graph: Graph) -> None:
    for target, rewrite in [
        (silu_and_mul, _fuse_gate),
        (torch.ops.vllm_ir.fused_add_rms_norm.maybe_inplace, _fuse_residual),
        (product, _fuse_norm),
    ]:
        for node in [each for each in graph.nodes if each.target is target]:
            rewrite(node)
