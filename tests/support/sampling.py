"""The samplers' definitions, in float64."""

import math

import torch

from support.accuracy import exact


def cleaned(logits):
    """NaN counts as -inf."""
    return exact(logits).nan_to_num(-math.inf, math.inf, -math.inf)


def packed(is_allowed):
    """A grammar's bitmask. Its spare bits are set, and must not matter."""
    bits = torch.nn.functional.pad(is_allowed.long(), (0, -is_allowed.shape[1] % 32), value=1)
    return (bits.unflatten(1, (-1, 32)) << torch.arange(32)).sum(2).to(torch.int32)


def counted(tokens, vocabulary):
    tokens = tokens.cpu()
    return tokens[(tokens >= 0) & (tokens < vocabulary)].bincount(minlength=vocabulary).double()


def penalized(logits, prompt, output, repetition, frequency, presence):
    """Of one row."""
    counts = counted(output, len(logits))
    is_repeated = counts + counted(prompt, len(logits)) > 0
    scaled = torch.where(logits > 0, logits / repetition, logits * repetition)
    return torch.where(is_repeated, scaled, logits) - frequency * counts - presence * counts.sign()


def distribution(logits, k=0, p=1.0, order="top_k_first", temperature=1.0, min_p=0.0):
    """Of one row, by sorting."""
    if temperature == 0:
        k, temperature = 1, 1
    ranked, tokens = cleaned(logits).sort(descending=True, stable=True)
    shares = (ranked / temperature).softmax(0)
    shares[shares < min_p * shares[0]] = 0
    if 0 < k <= len(shares):
        shares[k:] = 0
    if order == "top_k_first":
        shares /= shares.sum()
    if 0 < p < 1:
        shares[shares.cumsum(0) - shares >= p] = 0
    return torch.zeros_like(shares).scatter(0, tokens, shares / shares.sum())


def assert_follows(tokens, shares):
    """A chi-squared test, with rare tokens pooled, that a right sampler fails once in 10^6."""
    counts = tokens.flatten().bincount(minlength=len(shares)).double()
    assert counts[shares == 0].sum() == 0
    expected = shares * tokens.numel()
    rare = expected < 10
    counts = torch.cat([counts[~rare], counts[rare].sum(0, keepdim=True)])
    expected = torch.cat([expected[~rare], expected[rare].sum(0, keepdim=True)])
    statistic = ((counts - expected).square() / expected.clamp(min=10)).sum()
    assert torch.special.gammaincc(torch.tensor(len(counts) / 2), statistic / 2) > 1e-6


def philox(seed, draw, purpose=0):
    key, x = [seed % 2**32, seed >> 32], [draw % 2**32, draw >> 32, purpose, 0]
    for _ in range(10):
        a, b = divmod(0xD2511F53 * x[0], 2**32), divmod(0xCD9E8D57 * x[2], 2**32)
        x = [b[0] ^ x[1] ^ key[0], b[1], a[0] ^ x[3] ^ key[1], a[1]]
        key = [(key[0] + 0x9E3779B9) % 2**32, (key[1] + 0xBB67AE85) % 2**32]
    return x[1] << 32 | x[0]


def assert_is_drawn(token, shares, bits):
    """That `bits`, as a fraction, falls within the token's share, but for rounding."""
    assert token >= 0
    assert shares[token] > 0
    assert shares[:token].sum() - 1e-5 <= bits / 2**64 <= shares[: token + 1].sum() + 1e-5
