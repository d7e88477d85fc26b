"""The table of rotary angles."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from infiniops.decoder.options import Options


@dataclass(frozen=True)
class Rope:
    """Waves are slowed `factor` times. With a `band`, only those that turn less often than its
    low end in the original context are; those within it are blended, as in Llama 3."""

    theta: float = 10000.0
    factor: float = 1.0
    band: tuple[float, float] | None = None
    original_context: int = 0

    @staticmethod
    def from_options(config: Options) -> "Rope":
        # transformers 5 writes `rope_parameters`; earlier ones `rope_theta` and `rope_scaling`.
        theta = config.take("rope_theta", float, Rope.theta)
        parameters = config.take_any("rope_parameters", {})
        scaling = config.take_any("rope_scaling")
        options = Options(scaling or parameters, "rope_scaling" if scaling else "rope_parameters")
        theta = options.take("rope_theta", float, theta)
        options.take_choice("partial_rotary_factor", 1)
        kinds = ("default", "linear", "llama3")
        legacy = options.take_choice("type", *kinds)
        kind = options.take_choice("rope_type", legacy, *(each for each in kinds if each != legacy))
        factor = 1.0 if kind == "default" else options.take("factor", float)
        band, context = None, 0
        if kind == "llama3":
            band = options.take("low_freq_factor", float), options.take("high_freq_factor", float)
            context = options.take("original_max_position_embeddings", int)
        options.finish()
        return Rope(theta, factor, band, context)

    def table(self, positions: int, head_size: int) -> NDArray[np.float32]:
        """Cosines, then sines. The angles are float32, as they were in training."""
        speeds = self.theta ** (-np.arange(0, head_size, 2) / head_size)
        kept = np.zeros_like(speeds)
        if self.band:
            kept = np.interp(speeds * self.original_context / (2 * math.pi), self.band, (0, 1))
        speeds *= kept + (1 - kept) / self.factor
        angles = np.outer(np.arange(positions, dtype=np.float32), speeds.astype(np.float32))
        return np.concatenate([np.cos(angles), np.sin(angles)], axis=1)
