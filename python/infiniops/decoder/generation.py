"""The loop from prompts to tokens."""

from collections.abc import Collection, Iterator, Sequence

from infiniops.decoder import steps
from infiniops.decoder.cache import PAGE_SIZE, PagedCache, pages_for
from infiniops.decoder.config import Config
from infiniops.decoder.model import Model
from infiniops.decoder.sampler import Sampler
from infiniops.errors import UsageError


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
    draws = 0
    while pending:
        names = list(pending)
        if draws == 0:
            series = steps.prefill(model, cache, sampler, dict(pending))
        else:
            count = min(budgets[index] for index in names)
            series = steps.decode(model, cache, sampler, dict(pending), count, draws)
        for tokens in series:
            draws += len(names)
            step = dict(zip(names, tokens, strict=True))
            for index, token in step.items():
                budgets[index] -= 1
                pending[index] = [token]
                if token in stop_tokens or budgets[index] == 0:
                    del pending[index]
                    cache.release(index)
            if kept := {index: token for index, token in step.items() if token not in stop_tokens}:
                yield kept
            if len(pending) < len(names):
                break  # The rest go on as a smaller batch.
