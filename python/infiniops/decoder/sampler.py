"""From logits to tokens."""

import secrets
from collections.abc import Callable, Collection, Sequence
from typing import Any, TypeAlias

import numpy as np

from infini import ops
from infiniops.decoder.memory import Memory, Tensor

# Takes the logits, the number of the first draw, and the output.
Draw: TypeAlias = Callable[[Tensor, Tensor, Tensor], None]

_PADDING = -1


class History:
    """A batch's tokens on the device, where each replay of a step adds its own."""

    def __init__(self, memory: Memory, texts: Collection[Sequence[int]], steps: int) -> None:
        earlier = np.full([len(texts), max(map(len, texts))], _PADDING, np.int32)
        for row, text in zip(earlier, texts, strict=True):
            row[: len(text)] = text
        self.earlier = memory.upload(earlier)
        self.recent = memory.upload(np.full([len(texts), steps], _PADDING, np.int32))
        self._moving = memory.empty([len(texts), steps], "int32")

    def add(self, tokens: Tensor) -> None:
        """The newest goes first, since a graph writes to the same place every time."""
        ops.cast(self.recent, self._moving)
        ops.cast(self._moving[:, :-1], self.recent[:, 1:])
        ops.cast(tokens, self.recent[:, 0])


class Sampler:
    """A temperature of 0 is greedy. The other defaults each turn their step off."""

    def __init__(
        self,
        temperature: float = 0.0,
        top_k: int = 0,
        top_p: float = 1.0,
        seed: int | None = None,
        min_p: float = 0.0,
        repetition_penalty: float = 1.0,
    ) -> None:
        self._settings = dict(
            temperature=temperature,
            top_k=np.array([top_k], np.int64),
            top_p=np.array([top_p], np.float64),
            seed=secrets.randbits(63) if seed is None else seed,
        )
        self._min_p = min_p
        self._repetition_penalty = repetition_penalty

    def __call__(
        self, logits: Tensor, first_draw: Tensor, out: Tensor, history: History | None = None
    ) -> None:
        """`first_draw` is on the device, so that each replay of a step can have its own.

        The tokens of `history` are penalized, and it gains those that are drawn.
        """
        common: dict[str, Any] = dict(self._settings, offset=first_draw, out=out)
        if history:
            ops.sample_tokens(
                logits,
                min_p=self._min_p,
                prompt_tokens=history.earlier,
                output_tokens=history.recent,
                repetition_penalty=self._repetition_penalty,
                **common,
            )
            history.add(out)
        elif self._settings["temperature"] == 0:
            ops.argmax(logits, -1, False, out)
        elif self._min_p:
            ops.sample_tokens(logits, min_p=self._min_p, **common)
        else:
            ops.top_k_top_p_sampling_from_logits(logits, **common)


def continuing(
    sampler: Sampler, memory: Memory, texts: Collection[Sequence[int]], steps: int
) -> Draw:
    """The sampler for the next `steps` tokens of `texts`."""
    if getattr(sampler, "_repetition_penalty", 1) == 1:  # A caller's own sampler may lack it.
        return sampler
    history = History(memory, texts, steps)
    return lambda logits, first_draw, out: sampler(logits, first_draw, out, history)
