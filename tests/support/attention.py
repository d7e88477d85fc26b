"""Attention in float64, and what its tests share."""

import math
from dataclasses import dataclass

import torch

from support.accuracy import exact
from support.targets import FLOATS

FLOAT8 = {
    "fp8": torch.float8_e4m3fn,
    "fp8_e4m3": torch.float8_e4m3fn,
    "fp8_e5m2": torch.float8_e5m2,
}


@dataclass(frozen=True)
class Scoring:
    softmax_scale: float | None = None
    causal: bool = False
    window_size: tuple[int, int] = (-1, -1)
    softcap: float = 0.0

    @staticmethod
    def draw(arena):
        return Scoring(
            arena.choice(None, None, 0.05, -0.1),
            arena.flag(),
            arena.choice((-1, -1), (-1, -1), (0, 0), (7, 3), (70, -1), (-1, 2)),
            arena.choice(0.0, 0.0, 1.5, 50.0),
        )

    def varlen(self, **more):
        fixed = {"dropout_p": 0.0, "deterministic": False, "return_attn_probs": False}
        return vars(self) | fixed | more

    def kvcache(self, **more):
        fixed = {"rotary_interleaved": False, "num_splits": 0, "return_softmax_lse": False}
        return vars(self) | fixed | more


def dtypes_on(device):
    return FLOATS if device == "cpu" else [torch.float16, torch.bfloat16]


def int32(values, device="cpu"):
    return torch.tensor(values, dtype=torch.int32, device=device)


def offsets(lengths, device="cpu"):
    return int32([0, *lengths], device).cumsum(0, dtype=torch.int32)


def attend(q, k, v, scoring, slopes=None, sinks=None, tree_mask=None):
    """One sequence, as [tokens, heads, size]. Gives the output, and the LSE as [heads, tokens]."""
    q, k, v = exact(q), exact(k), exact(v)
    k, v = (each.repeat_interleave(q.shape[1] // k.shape[1], 1) for each in (k, v))
    scale = q.shape[2] ** -0.5 if scoring.softmax_scale is None else scoring.softmax_scale
    scores = torch.einsum("ihd,jhd->hij", q, k) * scale
    if scoring.softcap > 0:
        scores = scoring.softcap * torch.tanh(scores / scoring.softcap)
    ahead = torch.arange(len(k)) - (torch.arange(len(q)) + len(k) - len(q))[:, None]
    if slopes is not None:
        scores = scores - exact(slopes)[:, None, None] * ahead.abs()
    left, right = (math.inf if size < 0 else size for size in scoring.window_size)
    visible = (ahead >= -left) & (ahead <= (0 if scoring.causal else right))
    if tree_mask is not None:
        width = min(tree_mask.shape[1], len(k))
        visible[:, len(k) - width :] &= tree_mask.cpu().bool()[:, tree_mask.shape[1] - width :]
    scores = scores.masked_fill(~visible, -math.inf)
    blind = ~visible.any(-1).expand(scores.shape[:2])
    if sinks is not None:
        column = exact(sinks)[:, None, None].expand(-1, len(q), 1)
        scores = torch.cat([scores, column], -1)
        blind = blind & (column[..., 0] == -math.inf)
    weights = scores.softmax(-1).masked_fill(blind[..., None], 0)[..., : len(k)]
    return torch.einsum("hij,jhd->ihd", weights, v), scores.logsumexp(-1).masked_fill(
        blind, math.inf
    )


class Storage:
    """How a cache holds numbers: in `dtype`, or as a float8 that `scale` multiplies."""

    def __init__(self, arena, dtype):
        self.name = arena.choice("auto", "auto", "fp8", "fp8_e5m2")
        self.dtype = FLOAT8.get(self.name, dtype)
        self.given = dtype if self.name == "auto" else arena.choice(self.dtype, torch.uint8)
        self.scale = 1.0 if self.name == "auto" else arena.choice(0.03, 0.5)
        self._arena = arena

    def codes(self, *shape):
        """What it can hold, in float32."""
        return (self._arena.values(shape, torch.float32) / self.scale).to(self.dtype).float()

    def place(self, codes):
        return self._arena.place(codes.to(self.dtype).view(self.given), dense_rows=True)

    def options(self, **factors):
        """With each named scale, times its factor."""
        scales = {
            name: torch.tensor([self.scale * factor], device=self._arena.device)
            for name, factor in factors.items()
        }
        return {} if self.name == "auto" else scales | {"kv_cache_dtype": self.name}


def draw_tree_mask(arena, *rows):
    width = arena.choice(None, 1, 5, 70)
    if width is None:
        return None
    mask = arena.values([*rows, width], torch.bool).to(arena.choice(torch.bool, torch.uint8))
    return arena.place(mask, dense_rows=True)


def assert_attention(actual, reference):
    """Tensor cores take the weights rounded to the dtype, so that is the error on values near 1."""
    unit = {torch.float32: 2e-5, torch.float16: 2**-9, torch.bfloat16: 2**-6}[actual.dtype]
    torch.testing.assert_close(exact(actual), reference, rtol=unit / 2, atol=unit / 2)


def assert_log_sum_exp(actual, reference):
    torch.testing.assert_close(exact(actual), reference, rtol=1e-5, atol=1e-4)


def paginate(sequences, page_size, order):
    """Gives pages, NaN where unused, and a block table, -1 where unused.

    `order(count)` shuffles the pages.
    """
    counts = [-(-len(each) // page_size) for each in sequences]
    names = order(sum(counts) + 1).tolist()
    pages = sequences[0].new_full((len(names), page_size, *sequences[0].shape[1:]), math.nan)
    table = torch.full((len(sequences), max(counts) + 1), -1, dtype=torch.int32)
    for row, tokens in enumerate(sequences):
        for column, first in enumerate(range(0, len(tokens), page_size)):
            part = tokens[first : first + page_size]
            table[row, column] = name = names.pop()
            pages[name, : len(part)] = part
    return pages, table
