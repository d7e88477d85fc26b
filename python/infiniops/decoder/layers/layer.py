"""A layer: a mixer, which looks across tokens, and then a feed-forward, which does not.

Each of the two takes `hidden` and a norm for it, and overwrites `hidden` with its rank's term of
the result, plus `residual` if it is given one.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from infini import ops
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
class LoadedSandwich:
    """Each step's result is normed too, so it joins the residual only once it is whole."""

    steps: LoadedLayer
    mixed_norm: LoadedNorm
    fed_norm: LoadedNorm

    def forward(self, hidden: Tensor, batch: Batch, pools: Pools) -> None:
        steps, term = self.steps, ops.copy(hidden)
        steps.mix(term, steps.mixer_norm, None, batch, pools)
        self._join(hidden, term, self.mixed_norm)
        ops.copy(hidden, out=term)
        steps.feed(term, steps.feed_forward_norm, None)
        self._join(hidden, term, self.fed_norm)

    def _join(self, hidden: Tensor, term: Tensor, norm: LoadedNorm) -> None:
        if self.steps.add_up:
            self.steps.add_up(term)
        ops.rms_norm(term, norm.weight, norm.eps, term)
        ops.add(hidden, term, hidden)


@dataclass(frozen=True)
class Layer:
    mixer_norm: RmsNorm
    mixer: Mixer
    feed_forward_norm: RmsNorm
    feed_forward: FeedForward
    # Of the two results, whose last products then have no bias.
    output_norms: tuple[RmsNorm, RmsNorm] | None = None

    def load(self, weights: WeightLoader, index: int) -> LoadedLayer | LoadedSandwich:
        weights = weights.within(f"model.layers.{index}")
        steps = LoadedLayer(
            self.mixer_norm.load(weights, weights.hidden_size),
            self.mixer.load(weights, index),
            self.feed_forward_norm.load(weights, weights.hidden_size),
            self.feed_forward.load(weights),
            adds_residual=weights.shard.rank == 0,
            add_up=None if weights.shard == WHOLE else weights.shard.add_up,
        )
        if self.output_norms is None:
            return steps
        return LoadedSandwich(
            steps, *(x.load(weights, weights.hidden_size) for x in self.output_norms)
        )
