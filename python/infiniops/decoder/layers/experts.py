"""A mixture of SwiGLU experts. Ranks divide the experts, and each routes every token."""

from dataclasses import dataclass

import numpy as np

from infini import ops
from infiniops.decoder.config import Mixture
from infiniops.decoder.layers.expert_storage import Separate, Stacked
from infiniops.decoder.layers.layer import Feed
from infiniops.decoder.layers.linear import Projection
from infiniops.decoder.layers.mlp import GatedMlp
from infiniops.decoder.layers.norm import LoadedNorm
from infiniops.decoder.memory import Tensor
from infiniops.decoder.weights import Cut, WeightLoader
from infiniops.errors import UsageError


@dataclass(frozen=True)
class Experts:
    mixture: Mixture
    # As transformers holds them in a state dict, and as the model was released.
    in_memory: Stacked
    released: Stacked | Separate
    shared: GatedMlp | None = None

    def load(self, weights: WeightLoader) -> Feed:
        return _LoadedExperts(self, weights).feed


class _LoadedExperts:
    def __init__(self, experts: Experts, weights: WeightLoader) -> None:
        mixture, ranks = experts.mixture, weights.shard.count
        if ranks > mixture.experts:
            raise UsageError(f"{ranks} ranks cannot share {mixture.experts} experts")
        is_in_memory = weights.may_have(experts.in_memory.gate_up)
        stored = experts.in_memory if is_in_memory else experts.released
        self._router = Projection((stored.router,)).load_table(
            weights, Cut.whole(weights.hidden_size), Cut.whole(mixture.experts)
        )
        own = weights.shard.part_of(mixture.experts)
        self._gate_up, self._down = stored.load(
            weights.weight_only(), Cut(mixture.experts, own), mixture.size
        )
        self._shared = experts.shared.load(weights) if experts.shared else None

        self._mixture, self._memory, self._dtype = mixture, weights.memory, weights.activation_dtype
        self._int8_input, self._expert_map = weights.int8_input, None
        if ranks > 1:
            places = [own.index(each) if each in own else -1 for each in range(mixture.experts)]
            self._expert_map = weights.memory.upload(np.array(places, np.int32))

    def feed(self, hidden: Tensor, norm: LoadedNorm, residual: Tensor | None) -> None:
        normed = ops.rms_norm(hidden, norm.weight, norm.eps)
        weights, ids = self._route(normed)
        if self._shared:
            self._shared(hidden, norm, residual)
            residual = hidden
        ops.fused_moe(
            normed,
            self._gate_up,
            self._down,
            weights,
            ids,
            expert_map=self._expert_map,
            residual=residual,
            int8_input=self._int8_input,
            out=hidden,
        )

    def _route(self, normed: Tensor) -> tuple[Tensor, Tensor]:
        mixture, empty, tokens = self._mixture, self._memory.empty, len(normed)
        logits = empty([tokens, mixture.experts], self._dtype)
        weights, ids = (empty([tokens, mixture.chosen], each) for each in ("float32", "int32"))
        self._router.into(logits, normed, None)
        ops.topk_softmax(logits, None, None, mixture.renormalizes, weights, ids)
        return weights, ids
