"""The sampler of a server, and its steps. Logits are normal, with `spread` as their deviation.

At a spread of 1, top-p keeps most of the vocabulary, at 3 thousands of tokens, and at 6 a few.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, installed, on_gpu, random
from infiniops.bench.sampling import torch_draw

SPREADS = (1, 3, 6)
_HISTORY, _LOGPROBS, _DRAFTS = 1024, 5, 4
_REPETITION, _FREQUENCY, _PRESENCE = 1.1, 0.1, 0.2


@dataclass(frozen=True)
class Filters:
    """Zero turns one off."""

    top_k: int = 0
    top_p: float = 0
    min_p: float = 0

    def __str__(self) -> str:
        return ", ".join(f"{name} {x}" for name, x in vars(self).items() if x) or "no filter"

    def by_row(self, rows: int) -> dict[str, Any]:
        return {name: torch.full([rows], x) for name, x in vars(self).items() if x}

    def torch_probs(self, logits: torch.Tensor) -> torch.Tensor:
        probs = logits.softmax(-1)
        if self.min_p:
            probs = probs * (probs >= self.min_p * probs.amax(-1, True))
        if self.top_k or self.top_p:
            best, tokens = probs.topk(self.top_k) if self.top_k else probs.sort(descending=True)
            if self.top_p:
                best = best * (best.cumsum(-1) - best < self.top_p * best.sum(-1, True))
            probs = torch.zeros_like(probs).scatter_(-1, tokens, best)
        return probs / probs.sum(-1, True)


TOP_P, ALL_FILTERS = Filters(top_p=0.95), Filters(50, 0.95, 0.02)


def _flashinfer() -> Any:
    return __import__("flashinfer").sampling if on_gpu() and installed("flashinfer") else None


def _flashinfer_draws(logits: torch.Tensor, filters: Filters) -> Contenders:
    theirs, draws = _flashinfer(), dict(seed=0, offset=0)
    k, p, min_p = filters.top_k, filters.top_p, filters.min_p
    if theirs is None or (min_p and (k or p)):
        return {}

    def from_probs() -> object:
        probs = theirs.softmax(logits)
        if min_p:
            return theirs.min_p_sampling_from_probs(probs, min_p, **draws)
        if p:
            return theirs.top_p_sampling_from_probs(probs, p, **draws)
        return theirs.sampling_from_probs(probs, **draws)

    if k:
        sample = theirs.top_k_top_p_sampling_from_logits
        return {"FlashInfer": lambda: sample(logits, k, p or 1.0, **draws)}
    if p or min_p:
        return {"FlashInfer": from_probs}
    return {
        "FlashInfer": from_probs,
        "FlashInfer, Gumbel": lambda: theirs.sampling_from_logits(logits, **draws),
    }


def _adjustments(rows: int, vocabulary: int) -> dict[str, Any]:
    """A mask that allows half the tokens, 16 biases, and every penalty."""
    words = math.ceil(vocabulary / 32)
    return dict(
        bitmask=torch.randint(-(2**31), 2**31, [rows, words], dtype=torch.int32),
        bias=random(rows, 16, dtype=torch.float32),
        bias_tokens=torch.randint(vocabulary, [rows, 16]),
        prompt_tokens=torch.randint(vocabulary, [rows, _HISTORY]),
        output_tokens=torch.randint(vocabulary, [rows, _HISTORY]),
        repetition_penalty=torch.full([rows], _REPETITION),
        frequency_penalty=torch.full([rows], _FREQUENCY),
        presence_penalty=torch.full([rows], _PRESENCE),
    )


def _torch_adjust(logits: torch.Tensor, given: dict[str, Any]) -> torch.Tensor:
    shifts = torch.arange(32, dtype=torch.int32, device=logits.device)
    bits = (given["bitmask"][..., None] >> shifts & 1).flatten(1)[:, : logits.shape[1]]
    logits = logits.masked_fill(bits == 0, -math.inf)
    logits.scatter_add_(1, given["bias_tokens"], given["bias"])
    ones = logits.new_ones(given["output_tokens"].shape)
    counts = torch.zeros_like(logits).scatter_add_(1, given["output_tokens"], ones)
    is_repeated = counts.scatter(1, given["prompt_tokens"], 1) > 0
    scaled = torch.where(logits > 0, logits / _REPETITION, logits * _REPETITION)
    return (
        torch.where(is_repeated, scaled, logits) - _FREQUENCY * counts - _PRESENCE * counts.sign()
    )


def _torch_logprobs(logits: torch.Tensor, tokens: torch.Tensor) -> object:
    logprobs = logits.log_softmax(-1)
    return logprobs.gather(1, tokens[:, None]), logprobs.topk(_LOGPROBS)


def _case(
    operator: str,
    shape: tuple[int, int],
    contenders: Callable[[torch.Tensor], Contenders],
    note: str = "",
    spread: float = 3,
    writes: bool = False,
) -> Case:
    size = 4 * math.prod(shape) * (1 + writes)
    return Case(
        f"{operator} {shape[0]}x{shape[1]} f32{note and ', '}{note}, deviation {spread}",
        lambda: contenders(random(*shape, dtype=torch.float32) * spread),
        "copy" if writes else "read",
        size,
        size,
    )


def sample_tokens(
    rows: int,
    vocabulary: int,
    filters: Filters,
    spread: float,
    adjusts: bool = False,
    reports: bool = False,
) -> Case:
    """Every setting is given for each row, on the device."""

    def contenders(logits: torch.Tensor) -> Contenders:
        given = filters.by_row(rows) | dict(seed=torch.arange(rows), offset=torch.arange(rows))
        given |= dict(temperature=torch.ones(rows))
        given |= _adjustments(rows, vocabulary) if adjusts else {}
        given |= dict(num_logprobs=_LOGPROBS) if reports else {}

        def with_torch() -> object:
            adjusted = _torch_adjust(logits, given) if adjusts else logits
            tokens = torch_draw(filters.torch_probs(adjusted))
            return _torch_logprobs(logits, tokens) if reports else tokens

        peers = {} if adjusts or reports else _flashinfer_draws(logits, filters)
        return {OURS: lambda: ops.sample_tokens(logits, **given), "torch": with_torch, **peers}

    note = str(filters) + ", adjusted" * adjusts + f", best {_LOGPROBS}" * reports
    return _case("sample_tokens", (rows, vocabulary), contenders, note, spread)


def adjust_logits(rows: int, vocabulary: int) -> Case:
    def contenders(logits: torch.Tensor) -> Contenders:
        given, out = _adjustments(rows, vocabulary), torch.empty_like(logits)
        return {
            OURS: lambda: ops.adjust_logits(logits, **given, out=out),
            "torch": lambda: _torch_adjust(logits, given),
        }

    return _case("adjust_logits", (rows, vocabulary), contenders, writes=True)


def filter_logits(rows: int, vocabulary: int, filters: Filters) -> Case:
    """With top-k or top-p, but not both."""

    def contenders(logits: torch.Tensor) -> Contenders:
        given, out = filters.by_row(rows), torch.empty_like(logits)
        calls: Contenders = {
            OURS: lambda: ops.filter_logits(logits, **given, return_probs=True, out=out),
            "torch": lambda: filters.torch_probs(logits),
        }
        if theirs := _flashinfer():
            calls["FlashInfer"] = lambda: (
                theirs.softmax(theirs.top_k_mask_logits(logits, filters.top_k))
                if filters.top_k
                else theirs.top_p_renorm_probs(theirs.softmax(logits), filters.top_p)
            )
        return calls

    return _case("filter_logits", (rows, vocabulary), contenders, str(filters), writes=True)


def token_logprobs(rows: int, vocabulary: int) -> Case:
    def contenders(logits: torch.Tensor) -> Contenders:
        tokens = torch.randint(vocabulary, [rows])
        outputs = ops.token_logprobs(logits, tokens, _LOGPROBS)
        return {
            OURS: lambda: ops.token_logprobs(logits, tokens, _LOGPROBS, *outputs),
            "torch": lambda: _torch_logprobs(logits, tokens),
        }

    return _case("token_logprobs", (rows, vocabulary), contenders, f"best {_LOGPROBS}")


def rejection_sample(requests: int, vocabulary: int) -> Case:
    """Only a request's first rejected draft needs its rows read, so there is no ceiling."""

    def prepare() -> Contenders:
        logits, noise = random(2, requests * _DRAFTS, vocabulary, dtype=torch.float32)
        target, draft = (3 * logits).softmax(-1), (3 * logits + noise).softmax(-1)
        drafts, each = torch_draw(draft), torch.arange(requests)
        ends, out = (each + 1) * _DRAFTS, torch.empty(requests, _DRAFTS + 1, dtype=torch.int32)

        def with_torch() -> object:
            p, q = (probs.gather(1, drafts[:, None]) for probs in (target, draft))
            accepted = (torch.rand_like(p) * q < p).view(requests, -1).cumprod(1).sum(1)
            rejected = each * _DRAFTS + accepted.clamp(max=_DRAFTS - 1)
            return accepted, torch_draw((target[rejected] - draft[rejected]).relu_())

        return {
            OURS: lambda: ops.rejection_sample(
                drafts, ends, target, each, _DRAFTS, draft, seed=0, out=out
            ),
            "torch": with_torch,
        }

    name = f"rejection_sample {requests}x{_DRAFTS} drafts of {vocabulary} f32"
    return Case(name, prepare, footprint=8 * requests * _DRAFTS * vocabulary)


def cases(rows: int, vocabulary: int) -> list[Case]:
    shape = rows, vocabulary
    return [
        *(sample_tokens(*shape, each, spread) for each in (TOP_P, Filters()) for spread in SPREADS),
        *(sample_tokens(*shape, Filters(k, 0.95), 3) for k in (50, 1024)),
        sample_tokens(*shape, Filters(min_p=0.02), 3),
        *(sample_tokens(*shape, ALL_FILTERS, spread, adjusts=True) for spread in SPREADS),
        sample_tokens(*shape, ALL_FILTERS, 3, adjusts=True, reports=True),
        adjust_logits(*shape),
        *(filter_logits(*shape, each) for each in (TOP_P, Filters(top_k=50))),
        token_logprobs(*shape),
        rejection_sample(*shape),
    ]
