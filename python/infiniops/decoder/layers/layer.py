"""A layer: a mixer, which looks across tokens, and then a feed-forward, which does not.

Each of the two takes `hidden` and a norm for it, and overwrites `hidden` with its rank's term of
the result, plus `residual` if it is given one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from infiniops.decoder.batch import Batch
from infiniops.decoder.layers.norm import LoadedNorm, RmsNorm
from infiniops.decoder.layers.state import Pools, State
from infiniops.decoder.memory import Tensor
from infiniops.decoder.shards import WHOLE
from infiniops.decoder.weights import WeightLoader

Mix = Callable[[Tensor, LoadedNorm, Tensor | None, Batch, Pools], None]
Feed = Callable[[Tensor, LoadedNorm, Tensor | None], None]


class Mixer(Protocol):
    @property
    def state(self) -> State: ...

    def load(self, weights: WeightLoader, layer: int) -> Mix: ...


class FeedForward(Protocol):
    def load(self, weights: WeightLoader) -> Feed: ...


@dataclass(frozen=True)
class LoadedLayer:
    mixer_norm: LoadedNorm
    mix: Mix
    feed_forward_norm: LoadedNorm
    feed: Feed
    adds_residual: bool  # One rank does.
    add_up: Callable[[Tensor], object] | None

    def forward(self, hidden: Tensor, batch: Batch, pools: Pools) -> None:
        residual = hidden if self.adds_residual else None
        self.mix(hidden, self.mixer_norm, residual, batch, pools)
        if self.add_up:
            self.add_up(hidden)
        self.feed(hidden, self.feed_forward_norm, residual)
        if self.add_up:
            self.add_up(hidden)


@dataclass(frozen=True)
class Layer:
    mixer_norm: RmsNorm
    mixer: Mixer
    feed_forward_norm: RmsNorm
    feed_forward: FeedForward

    def load(self, weights: WeightLoader, index: int) -> LoadedLayer:
        weights = weights.within(f"model.layers.{index}")
        return LoadedLayer(
            self.mixer_norm.load(weights, weights.hidden_size),
            self.mixer.load(weights, index),
            self.feed_forward_norm.load(weights, weights.hidden_size),
            self.feed_forward.load(weights),
            adds_residual=weights.shard.rank == 0,
            add_up=None if weights.shard == WHOLE else weights.shard.add_up,
        )
