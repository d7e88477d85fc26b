"""Norms. They have no call of their own: the operator that follows applies them."""

from dataclasses import dataclass

from infiniops.decoder.memory import Tensor
from infiniops.decoder.weights import Cut, WeightLoader


@dataclass(frozen=True)
class LoadedNorm:
    weight: Tensor
    eps: float


@dataclass(frozen=True)
class RmsNorm:
    module: str
    eps: float

    def load(self, weights: WeightLoader, size: int) -> LoadedNorm:
        return LoadedNorm(norm_weight(weights, self.module, size), self.eps)


def norm_weight(weights: WeightLoader, module: str, size: int) -> Tensor:
    return weights.stack(weights.activation_dtype, [(f"{module}.weight", Cut.whole(size))])
