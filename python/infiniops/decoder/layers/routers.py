"""Choosing each token's experts, and their weights."""

from collections.abc import Callable

from infini import ops
from infiniops.decoder.config import Groups, Mixture
from infiniops.decoder.layers.formats import load_bias
from infiniops.decoder.layers.linear import Projection
from infiniops.decoder.memory import Tensor
from infiniops.decoder.weights import Cut, WeightLoader

# From normed tokens to the weights and ids that `fused_moe` takes.
Route = Callable[[Tensor], tuple[Tensor, Tensor]]

_SIGMOID = 1  # As `grouped_topk` numbers it.


def load_router(weights: WeightLoader, module: str, mixture: Mixture) -> Route:
    if mixture.groups:
        return _by_groups(weights, module, mixture, mixture.groups)
    return _by_softmax(weights, module, mixture)


def _by_softmax(weights: WeightLoader, module: str, mixture: Mixture) -> Route:
    experts, hidden = Cut.whole(mixture.experts), Cut.whole(weights.hidden_size)
    empty, dtype = weights.memory.empty, weights.activation_dtype
    bias = load_bias(weights, [(module, experts)]) if mixture.has_biases else None
    product = Projection((module,)).load_table(weights, hidden, experts)

    def route(normed: Tensor) -> tuple[Tensor, Tensor]:
        logits = empty([len(normed), mixture.experts], dtype)
        shares, ids = (empty([len(normed), mixture.chosen], each) for each in ("float32", "int32"))
        product.into(logits, normed, None)
        if bias is not None:
            ops.add(logits, bias, logits)
        ops.topk_softmax(logits, None, None, mixture.renormalizes, shares, ids)
        return shares, ids

    return route


def _by_groups(weights: WeightLoader, module: str, mixture: Mixture, groups: Groups) -> Route:
    """In float32, as it was trained."""
    experts, hidden = Cut.whole(mixture.experts), Cut.whole(weights.hidden_size)
    empty = weights.memory.empty
    weight = weights.stack("float32", [(f"{module}.weight", experts)], hidden)
    correction = weights.stack("float32", [(f"{module}.e_score_correction_bias", experts)])

    def route(normed: Tensor) -> tuple[Tensor, Tensor]:
        widened = empty(normed.shape, "float32")
        ops.cast(normed, widened)
        shares, ids = ops.grouped_topk(
            ops.linear(widened, weight),
            correction,
            groups.count,
            groups.chosen,
            mixture.chosen,
            mixture.renormalizes,
            groups.factor,
            _SIGMOID,
        )
        return shares, ids

    return route
