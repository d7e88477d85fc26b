"""A mixture of gated experts. Ranks divide the experts, and each routes every token."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from infini import ops
from infiniops.decoder.config import Mixture
from infiniops.decoder.layers.expert_storage import Mxfp4Blocks, Separate, Stacked
from infiniops.decoder.layers.layer import Feed
from infiniops.decoder.layers.linear import Projection
from infiniops.decoder.layers.mlp import GatedMlp
from infiniops.decoder.layers.norm import LoadedNorm
from infiniops.decoder.layers.routers import load_router
from infiniops.decoder.memory import Tensor
from infiniops.decoder.weights import Cut, WeightLoader
from infiniops.errors import UsageError


@dataclass(frozen=True)
class Experts:
    mixture: Mixture
    # As transformers holds them in a state dict, and as the model was released.
    in_memory: Stacked
    released: Stacked | Separate | Mxfp4Blocks
    shared: GatedMlp | None = None
    # The module with one output, whose sigmoid weights the shared expert.
    shared_gate: str | None = None

    def load(self, weights: WeightLoader) -> Feed:
        return _LoadedExperts(self, weights).feed


class _LoadedExperts:
    def __init__(self, experts: Experts, weights: WeightLoader) -> None:
        mixture, ranks = experts.mixture, weights.shard.count
        if ranks > mixture.experts:
            raise UsageError(f"{ranks} ranks cannot share {mixture.experts} experts")
        is_in_memory = weights.may_have(experts.in_memory.gate_up)
        stored = experts.in_memory if is_in_memory else experts.released
        self._route = load_router(weights, stored.router, mixture)
        own = Cut(mixture.experts, weights.shard.part_of(mixture.experts))
        self._gate_up, self._down = stored.load(weights.weight_only(), own, mixture.size)
        self._shared = experts.shared.load(weights) if experts.shared else None
        self._shared_gate = None
        if experts.shared_gate:
            cuts = Cut.whole(weights.hidden_size), Cut.whole(1)
            self._shared_gate = Projection((experts.shared_gate,)).load_table(weights, *cuts)

        self._options: dict[str, Any] = {"int8_input": weights.int8_input}
        if ranks > 1:
            places = [own.part.index(x) if x in own.part else -1 for x in range(mixture.experts)]
            self._options["expert_map"] = weights.memory.upload(np.array(places, np.int32))
        if gate := mixture.clamped_gate:
            self._options |= dict(
                activation="swigluoai", interleaved=True, alpha=gate.alpha, limit=gate.limit
            )
        if mixture.has_biases:
            names = experts.in_memory
            self._options["gate_up_bias"] = _biases(weights, names.gate_up, own, 2 * mixture.size)
            self._options["down_bias"] = _biases(weights, names.down, own, weights.hidden_size)

    def feed(self, hidden: Tensor, norm: LoadedNorm, residual: Tensor | None) -> None:
        normed = ops.rms_norm(hidden, norm.weight, norm.eps)
        weights, ids = self._route(normed)
        if self._shared and self._shared_gate:
            term = ops.copy(hidden)
            self._shared(term, norm, None)
            gate = self._shared_gate.after_norm(hidden, norm, gated=False)
            ops.mul(term, ops.sigmoid(gate), term)
            residual = term if residual is None else ops.add(term, residual)
        elif self._shared:
            self._shared(hidden, norm, residual)
            residual = hidden
        ops.fused_moe(
            normed,
            self._gate_up,
            self._down,
            weights,
            ids,
            residual=residual,
            out=hidden,
            **self._options,
        )


def _biases(weights: WeightLoader, stack: str, own: Cut, outputs: int) -> Tensor:
    return weights.stack(weights.activation_dtype, [(f"{stack}_bias", own)], Cut.whole(outputs))
