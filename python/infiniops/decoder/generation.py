"""The loop from prompts to tokens."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from infiniops.decoder import steps
from infiniops.decoder.cache import PAGE_SIZE, PagedCache, pages_for
from infiniops.decoder.config import Config
from infiniops.decoder.model import Model
from infiniops.decoder.sampler import Draw, Sampler, continuing
from infiniops.errors import UsageError


def _check_prompt(prompt: Sequence[int], config: Config) -> None:
    if not 0 < len(prompt) <= config.context:
        raise UsageError(
            f"a prompt must have from 1 to {config.context} tokens "
            f"(the model's context, or what YaRN makes of it), got {len(prompt)}"
        )
    if strays := [token for token in prompt if not 0 <= token < config.vocabulary]:
        raise UsageError(
            f"token {strays[0]} is outside the vocabulary of {config.vocabulary}, "
            "which is vocab_size in config.json"
        )


def _continue(
    model: Model,
    cache: PagedCache,
    sampler: Draw,
    texts: Mapping[int, Sequence[int]],
    count: int,
    draws: int,
) -> Iterator[list[int]]:
    """Up to `count` steps. A text that outgrows its rope has stale keys, and is prefilled again."""
    feed = {index: text[-1:] for index, text in texts.items()}
    if switch := model.config.rope.switch_length:
        steps_left = {index: switch + 1 - len(text) for index, text in texts.items()}
        if stale := {index: texts[index] for index, left in steps_left.items() if left == 0}:
            for index in stale:
                cache.release(index)
            return steps.prefill(model, cache, sampler, feed | stale, draws)
        count = min([count, *(left for left in steps_left.values() if left > 0)])
    return steps.decode(model, cache, sampler, feed, count, draws)


def generate(
    model: Model,
    prompts: Sequence[Sequence[int]],
    max_new_tokens: int,
    sampler: Sampler | None = None,
    stop_tokens: Collection[int] = (),
    page_size: int = PAGE_SIZE,
    kv_cache_dtype: str = "auto",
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
    cache = PagedCache(
        model.config, model.memory, model.dtype, pages, page_size, kv_cache_dtype, len(prompts)
    )

    texts = {index: list(prompt) for index, prompt in enumerate(prompts) if budgets[index] > 0}
    draws = 0
    while texts:
        names = list(texts)
        count = min(budgets[index] for index in names)
        draw = continuing(sampler, model.memory, texts.values(), count)
        if draws == 0:
            series = steps.prefill(model, cache, draw, texts)
        else:
            series = _continue(model, cache, draw, texts, count, draws)
        for tokens in series:
            if min(tokens) < 0:
                raise UsageError("no token can be drawn: the model's logits are all NaN or -inf")
            draws += len(names)
            step = dict(zip(names, tokens, strict=True))
            for index, token in step.items():
                budgets[index] -= 1
                texts[index].append(token)
                if token in stop_tokens or budgets[index] == 0:
                    del texts[index]
                    cache.release(index)
            if kept := {index: token for index, token in step.items() if token not in stop_tokens}:
                yield kept
            if len(texts) < len(names):
                break  # The rest go on as a smaller batch.
