"""Tiny models of transformers, with and without `patch`."""

import copy

import torch

from infiniops.transformers import patch
from support.models import OWN_OPTIONS, TINY, random_model

TOKENS = torch.randint(211, [3, 12], generator=torch.Generator().manual_seed(0))
LEFT_PADDED = torch.arange(12) >= torch.tensor([[0], [5], [11]])
MASKS = {"none": None, "left": LEFT_PADDED, "right": LEFT_PADDED.flip(1)}
SLIDING = dict(use_sliding_window=True, sliding_window=4, max_window_layers=1)


def both(family="qwen3", device="cpu", linear=False, **options):
    sizes = TINY | OWN_OPTIONS.get(family, {"head_dim": 16})
    model = random_model(family, **sizes | options).to(device)
    return model, patch(copy.deepcopy(model), linear=linear)


def assert_same_outcome(outcome, *models):
    expected, actual = map(outcome, models or both(linear=True))
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


def logits(model):
    return model(TOKENS.to(model.device)).logits
