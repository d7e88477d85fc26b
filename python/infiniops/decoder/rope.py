"""Rotary position embeddings, and the ways of stretching them over a longer context."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from infiniops.decoder.options import Options
from infiniops.decoder.rope_options import DEFAULT_THETA, RopeOptions


@dataclass(frozen=True)
class Rope:
    """Waves are slowed `factor` times. With a `band`, only those that turn less often than its
    low end in the original context are; those within it are blended, as in Llama 3."""

    theta: float = DEFAULT_THETA
    factor: float = 1.0
    band: tuple[float, float] | None = None
    original_context: int = 0
    # How many of a head's first channels turn, if not all.
    rotary_size: int | None = None
    # Multiplies the cosines and sines.
    amplitude: float = 1.0
    # The context that the scaling serves, which `max_position_embeddings` may understate.
    extended_context: int = 0
    # A sequence that outgrows this length turns at other speeds, from its first token on.
    switch_length: int | None = None

    @staticmethod
    def from_options(config: Options, context: int | None = None) -> "Rope":
        given = RopeOptions(config, context)
        given.require_whole_heads()
        return Rope.scaled(given)

    @staticmethod
    def scaled(given: RopeOptions) -> "Rope":
        kind = given.kind("default", "linear", "llama3", "yarn")
        if kind == "default":
            return Rope(given.theta)
        if kind == "yarn":
            return Yarn.read(given)
        own = given.own
        factor = own.take("factor", float)
        if kind == "linear":
            return Rope(given.theta, factor)
        low, high = own.take("low_freq_factor", float), own.take("high_freq_factor", float)
        if high < low:
            raise own.error("high_freq_factor", f"at least low_freq_factor ({low})")
        return Rope(given.theta, factor, (low, high), given.original_context())

    def table(self, positions: int, head_size: int) -> NDArray[np.float32]:
        """Cosines, then sines. The angles are float32, as they were in training."""
        speeds = self._unscaled_speeds(head_size)
        kept = self._kept(speeds)
        return self._rows(positions, speeds * (kept + (1 - kept) / self.factor))

    def first_row(self, length: int) -> int:
        """The row of `table` for the first position of a sequence of `length` tokens."""
        return self.switch_length if self.switch_length and length > self.switch_length else 0

    def _unscaled_speeds(self, head_size: int) -> NDArray[np.float64]:
        size = self.rotary_size or head_size
        return self.theta ** (-np.arange(0, size, 2) / size)

    def _kept(self, speeds: NDArray[np.float64]) -> NDArray[np.float64]:
        """For each wave, from 0 if it is fully slowed to 1 if it keeps its speed."""
        if self.band is None:
            return np.zeros_like(speeds)
        return np.interp(speeds * self.original_context / (2 * math.pi), self.band, (0, 1))

    def _rows(self, positions: int, speeds: NDArray[np.float64]) -> NDArray[np.float32]:
        angles = np.outer(np.arange(positions, dtype=np.float32), speeds.astype(np.float32))
        rows: NDArray[np.float32] = np.concatenate([np.cos(angles), np.sin(angles)], axis=1)
        rows *= self.amplitude
        return rows


@dataclass(frozen=True)
class RopeByWave(Rope):
    """Each wave has a factor of its own, which is how GGUF files hold Llama 3's."""

    factors: tuple[float, ...] = ()

    def table(self, positions: int, head_size: int) -> NDArray[np.float32]:
        return self._rows(positions, self._unscaled_speeds(head_size) / self.factors)


def yarn_mscale(factor: float, weight: float) -> float:
    return 1 + 0.1 * weight * math.log(max(factor, 1))


@dataclass(frozen=True)
class Yarn(Rope):
    """YaRN blends by a wave's index, between those that turn `beta_fast` and `beta_slow` times."""

    beta_fast: float = 32.0
    beta_slow: float = 1.0
    truncate: bool = True

    @staticmethod
    def read(given: RopeOptions) -> "Yarn":
        own, factor, original = given.own, given.factor(), given.original_context()
        for name in ("attn_factor", "extrapolation_factor"):  # vLLM honours them.
            own.take_choice(name, 1)
        own.take_choice("llama_4_scaling_beta", 0)
        if given.theta <= 1:
            raise own.unsupported("rope_theta", "YaRN needs one above 1")

        def nonzero(name: str, default: float) -> float:
            return own.take(name, float) if own.take_any(name) else default

        above, below = nonzero("mscale", 0), nonzero("mscale_all_dim", 0)
        amplitude = yarn_mscale(factor, 1)
        if above and below:
            amplitude = yarn_mscale(factor, above) / yarn_mscale(factor, below)
        return Yarn(
            given.theta,
            factor,
            original_context=original,
            amplitude=own.take("attention_factor", float, amplitude),
            extended_context=int(original * factor),
            beta_fast=nonzero("beta_fast", Yarn.beta_fast),
            beta_slow=nonzero("beta_slow", Yarn.beta_slow),
            truncate=own.take("truncate", bool, "truncate" not in own.names()),
        )

    def _kept(self, speeds: NDArray[np.float64]) -> NDArray[np.float64]:
        pairs = len(speeds)
        low, high = (
            pairs * math.log(self.original_context / (2 * math.pi * turns), self.theta)
            for turns in (self.beta_fast, self.beta_slow)
        )
        if self.truncate:
            low, high = math.floor(low), math.ceil(high)
        low, high = max(low, 0), min(high, 2 * pairs - 1)
        ramp = (np.arange(pairs, dtype=np.float64) - low) / (high - low or 1e-3)
        return 1 - np.clip(ramp, 0, 1)


@dataclass(frozen=True)
class LongRope(Rope):
    """Each wave has two factors: one within the original context, and one for longer sequences."""

    short_factors: tuple[float, ...] = ()
    long_factors: tuple[float, ...] = ()

    @staticmethod
    def read(given: RopeOptions, rotary_size: int) -> "LongRope":
        own, factor, original = given.own, given.factor(), given.original_context()
        for name in ("short_mscale", "long_mscale"):  # vLLM honours them.
            own.take_choice(name, None)
        amplitude = math.sqrt(1 + math.log(max(factor, 1), max(original, 2)))
        pairs = -(-rotary_size // 2)
        return LongRope(
            given.theta,
            original_context=original,
            rotary_size=rotary_size,
            amplitude=own.take("attention_factor", float, amplitude),
            switch_length=original,
            short_factors=own.take_numbers("short_factor", pairs),
            long_factors=own.take_numbers("long_factor", pairs),
        )

    def table(self, positions: int, head_size: int) -> NDArray[np.float32]:
        """The short sequences' rows, then the long ones', so that a batch may mix them."""
        speeds = self._unscaled_speeds(head_size)
        short = self._rows(min(positions, self.original_context), speeds / self.short_factors)
        return np.concatenate([short, self._rows(positions, speeds / self.long_factors)])
