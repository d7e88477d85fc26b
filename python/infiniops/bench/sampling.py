"""Choosing tokens."""

import torch

from infini import ops
from infiniops.bench.case import OURS, Case, Contenders, installed, on_gpu, random

_TOP_P = 0.9


def torch_draw(probs: torch.Tensor) -> torch.Tensor:
    # `multinomial` would synchronize; this race draws from the same distribution.
    return (probs / torch.empty_like(probs).exponential_()).argmax(-1)


def _torch_sample(logits: torch.Tensor, top_k: int) -> torch.Tensor:
    values, tokens = logits.topk(top_k)
    shares = values.softmax(-1)
    shares = shares.masked_fill(shares.cumsum(-1) - shares >= _TOP_P, 0)
    return tokens.gather(-1, torch_draw(shares)[:, None])


def sampling(
    rows: int, vocabulary: int, top_k: int = 50, spread: float = 1, note: str = ""
) -> Case:
    """The logits are normal, with `spread` as their deviation."""

    def prepare() -> Contenders:
        logits = random(rows, vocabulary, dtype=torch.float32) * spread
        k, p = torch.full([rows], top_k, device="cpu"), torch.full([rows], _TOP_P, device="cpu")
        out = torch.empty(rows, dtype=torch.int32)
        contenders: Contenders = {
            OURS: lambda: ops.top_k_top_p_sampling_from_logits(
                logits, k, p, None, "top_k_first", True, False, 0, 0, out
            ),
            "torch": lambda: _torch_sample(logits, top_k or vocabulary),
        }
        if on_gpu() and installed("flashinfer"):
            sample = __import__("flashinfer").sampling.top_k_top_p_sampling_from_logits
            contenders["FlashInfer"] = lambda: sample(
                logits, top_k or vocabulary, _TOP_P, seed=0, offset=0
            )
        return contenders

    size = 4 * rows * vocabulary
    return Case(
        f"sampling {rows}x{vocabulary} f32, k {top_k or 'off'}{note}",
        prepare,
        "read",
        size,
        size,
        operator="top_k_top_p_sampling_from_logits",
    )


def argmax(rows: int, vocabulary: int) -> Case:
    def prepare() -> Contenders:
        logits = random(rows, vocabulary, dtype=torch.float32)
        out = torch.empty(rows, dtype=torch.int64)
        return {
            OURS: lambda: ops.argmax(logits, -1, False, out),
            "torch": lambda: torch.argmax(logits, -1, out=out),
        }

    size = 4 * rows * vocabulary
    return Case(f"argmax {rows}x{vocabulary} f32", prepare, "read", size, size)
