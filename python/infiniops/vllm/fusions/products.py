"""Gives a product the norm before it, and the gate or the residual after it."""

import operator
from typing import Any

import torch
from torch.fx import Graph, Node
from vllm import ir

from infiniops.vllm.activations import silu_and_mul
from infiniops.vllm.fusions.nodes import (
    DATA_OF,
    RMS_NORM,
    bypass,
    example,
    is_fusable_norm,
    is_ours,
)
from infiniops.vllm.linear import linear
from infiniops.vllm.packed import quantized_linear

_PRODUCTS = (linear, quantized_linear)
_ADD_AND_NORM = torch.ops.vllm_ir.fused_add_rms_norm
_WRITE_NOTHING = (operator.getitem, DATA_OF, "view", "size")


def _feeds_only(first: Node, second: Node) -> bool:
    """And nothing runs between them that could change what either reads."""
    if list(first.users) != [second]:
        return False
    node = first.next
    while node.target in _WRITE_NOTHING:
        node = node.next
    return node is second


def _fuse_gate(gate: Any) -> None:
    product = gate.args[0]
    is_plain = product.target in _PRODUCTS and not product.kwargs
    if is_plain and _feeds_only(product, gate):
        product.update_kwarg("gated", True)
        product.meta = gate.meta
        bypass(gate, product)


def _fuse_residual(add_and_norm: Any) -> None:
    """Leaves a plain norm of the sum, which the next product may take."""
    product, residual, *settings = add_and_norm.args
    is_open = product.target in _PRODUCTS and "residual" not in product.kwargs
    if not (is_open and _feeds_only(product, add_and_norm)):
        return
    if not is_ours(ir.ops.fused_add_rms_norm, add_and_norm):
        return
    add_and_norm.prepend(product)
    product.update_kwarg("residual", residual)
    norm = add_and_norm
    norm.target, norm.args = RMS_NORM, (product, *settings)
    norm.meta["example_value"] = example(norm)[0]
    for result in list(norm.users):
        bypass(result, (norm, product)[result.args[1]])


def _fuse_norm(product: Any) -> None:
    norm = product.args[0]
    if "norm_weight" not in product.kwargs and is_fusable_norm(norm) and _feeds_only(norm, product):
        x, weight, eps, *_ = norm.args
        product.kwargs = {**product.kwargs, "norm_weight": weight, "eps": eps}
        bypass(norm, x)


def fuse(graph: Graph) -> None:
    for targets, rewrite in [
        ([silu_and_mul], _fuse_gate),
        ([_ADD_AND_NORM.default, _ADD_AND_NORM.maybe_inplace], _fuse_residual),
        (_PRODUCTS, _fuse_norm),
    ]:
        for node in [each for each in graph.nodes if each.target in targets]:
            rewrite(node)
