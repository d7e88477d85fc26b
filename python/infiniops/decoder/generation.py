"""The loop from prompts to tokens."""

import secrets
from collections.abc import Collection, Iterator, Sequence

import numpy as np

from infini import ops
from infiniops.decoder.cache import PAGE_SIZE, PagedCache, pages_for
from infiniops.decoder.config import Config
from infiniops.decoder.memory import Tensor
from infiniops.decoder.model import Model
from infiniops.errors import UsageError


class Sampler:
    """A temperature of 0 is greedy, and a `top_k` of 0 or a `top_p` of 1 keeps all."""

    def __init__(
        self, temperature: float = 0.0, top_k: int = 0, top_p: float = 1.0, seed: int | None = None
    ) -> None:
        self._temperature = temperature
        self._top_k = np.array([top_k], np.int64)
        self._top_p = np.array([top_p], np.float64)
        self._seed = secrets.randbits(63) if seed is None else seed
        self._draws = 0

    def __call__(self, logits: Tensor) -> Tensor:
        if self._temperature == 0:
            return ops.argmax(logits, -1, False)
        offset, self._draws = self._draws, self._draws + len(logits)
        return ops.top_k_top_p_sampling_from_logits(
            logits,
            self._top_k,
            self._top_p,
            filter_apply_order="top_k_first",
            deterministic=True,
            check_nan=False,
            seed=self._seed,
            offset=offset,
            temperature=self._temperature,
        )


def _check_prompt(prompt: Sequence[int], config: Config) -> None:
    if not 0 < len(prompt) <= config.context:
        raise UsageError(f"a prompt must have from 1 to {config.context} tokens, got {len(prompt)}")
    if strays := [token for token in prompt if not 0 <= token < config.vocabulary]:
        raise UsageError(f"token {strays[0]} is outside the vocabulary of {config.vocabulary}")


def generate(
    model: Model,
    prompts: Sequence[Sequence[int]],
    max_new_tokens: int,
    sampler: Sampler | None = None,
    stop_tokens: Collection[int] = (),
    page_size: int = PAGE_SIZE,
) -> Iterator[dict[int, int]]:
    """Yields each step's new tokens by the index of their prompt.

    A sequence ends at a stop token, which is not yielded, or when it fills the model's context.
    """
    for prompt in prompts:
        _check_prompt(prompt, model.config)
    sampler = sampler or Sampler()
    budgets = [min(max_new_tokens, model.config.context + 1 - len(each)) for each in prompts]
    lengths = [len(each) + budget for each, budget in zip(prompts, budgets, strict=True)]
    pages = sum(pages_for(length, page_size) for length in lengths)
    cache = PagedCache(model.config, model.memory, model.dtype, pages, page_size)

    pending = {index: prompt for index, prompt in enumerate(prompts) if budgets[index] > 0}
    while pending:
        tokens = sampler(model.forward(cache.extend(pending), cache)).tolist()
        step = dict(zip(pending, tokens, strict=True))
        for index, token in step.items():
            budgets[index] -= 1
            pending[index] = [token]
            if token in stop_tokens or budgets[index] == 0:
                del pending[index]
                cache.release(index)
        if kept := {index: token for index, token in step.items() if token not in stop_tokens}:
            yield kept
