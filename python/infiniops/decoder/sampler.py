"""From logits to tokens."""

import secrets

import numpy as np

from infini import ops
from infiniops.decoder.memory import Tensor


class Sampler:
    """A temperature of 0 is greedy, and a `top_k` of 0 or a `top_p` of 1 keeps all."""

    def __init__(
        self, temperature: float = 0.0, top_k: int = 0, top_p: float = 1.0, seed: int | None = None
    ) -> None:
        self._temperature = temperature
        self._filters = np.array([top_k], np.int64), np.array([top_p], np.float64)
        self._seed = secrets.randbits(63) if seed is None else seed

    def __call__(self, logits: Tensor, first_draw: Tensor, out: Tensor) -> None:
        """`first_draw` is on the device, so that each replay of a step can have its own."""
        if self._temperature == 0:
            ops.argmax(logits, -1, False, out)
            return
        ops.top_k_top_p_sampling_from_logits(
            logits,
            *self._filters,
            None,
            "top_k_first",
            True,
            False,
            self._seed,
            first_draw,
            self._temperature,
            out,
        )
