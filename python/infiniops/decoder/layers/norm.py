"""Norms. Most have no call of their own: the operator that follows applies them."""

from dataclasses import dataclass

import numpy as np

from infini import ops
from infiniops.decoder.memory import Tensor
from infiniops.decoder.weights import Cut, WeightLoader


@dataclass(frozen=True)
class LoadedNorm:
    # All that it multiplies by. With an offset it is float32, since a half type would round it.
    weight: Tensor
    eps: float
    # For the operators that take only the activations' dtype, and add the offset themselves.
    stored_weight: Tensor
    offset: float


@dataclass(frozen=True)
class RmsNorm:
    module: str
    eps: float
    offset: float = 0.0  # Added to the stored weight.

    def load(self, weights: WeightLoader, size: int) -> LoadedNorm:
        weight = stored = norm_weight(weights, self.module, size)
        if self.offset:
            weight = weights.memory.empty([size], "float32")
            ops.cast(stored, weight)
            ops.add(weight, weights.memory.upload(np.array([self.offset], np.float32)), weight)
        return LoadedNorm(weight, self.eps, stored, self.offset)


def norm_weight(weights: WeightLoader, module: str, size: int) -> Tensor:
    return weights.stack(weights.activation_dtype, [(f"{module}.weight", Cut.whole(size))])
