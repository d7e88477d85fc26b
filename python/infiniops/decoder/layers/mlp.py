"""The gated feed-forward. Ranks divide its channels."""

from dataclasses import dataclass

from infini import ops
from infiniops.decoder.layers.formats import Linear
from infiniops.decoder.layers.layer import Feed
from infiniops.decoder.layers.linear import Projection
from infiniops.decoder.layers.norm import LoadedNorm
from infiniops.decoder.layers.scaled import Scaled
from infiniops.decoder.memory import Tensor
from infiniops.decoder.weights import Cut, WeightLoader


@dataclass(frozen=True)
class GatedMlp:
    size: int
    gate_up: Projection
    down: Projection
    has_gelu: bool = False  # In its tanh form, in place of silu.

    def load(self, weights: WeightLoader) -> Feed:
        hidden, own = Cut.whole(weights.hidden_size), weights.share_of(self.size)
        gate_up = self.gate_up.load(weights, hidden, own, own)
        return _LoadedMlp(gate_up, self.down.load(weights, own, hidden), self.has_gelu).feed


@dataclass(frozen=True)
class _LoadedMlp:
    gate_up: Linear
    down: Linear
    has_gelu: bool

    def feed(self, hidden: Tensor, norm: LoadedNorm, residual: Tensor | None) -> None:
        if self.has_gelu:
            gate_up = self.gate_up.after_norm(hidden, norm, gated=False)
            self.down.into(hidden, ops.gelu_and_mul(gate_up, "tanh"), residual)
        elif isinstance(self.down, Scaled):  # It applies the gate as it quantizes its input.
            gate_up = self.gate_up.after_norm(hidden, norm, gated=False)
            self.down.after_gate_into(hidden, gate_up, residual)
        else:
            self.down.into(hidden, self.gate_up.after_norm(hidden, norm, gated=True), residual)
