"""A patched model against the same one unpatched."""

import copy

import pytest
import torch
import transformers

from infini import ops
from infiniops.cli import DEFAULT_MODEL
from infiniops.transformers import patch
from support.models import TINY, random_model

TOKENS = torch.randint(211, [3, 12], generator=torch.Generator().manual_seed(0))
LEFT_PADDED = torch.arange(12) >= torch.tensor([[0], [5], [11]])
MASKS = {"none": None, "left": LEFT_PADDED, "right": LEFT_PADDED.flip(1)}
SLIDING = dict(use_sliding_window=True, sliding_window=4, max_window_layers=1)


def both(family="qwen3", device="cpu", linear=False, **options):
    model = random_model(family, **TINY, head_dim=16, **options).to(device)
    return model, patch(copy.deepcopy(model), linear=linear)


@pytest.fixture
def called(monkeypatch):
    """The names of the operators that have been called."""
    names = set()

    def watch(name, function):
        monkeypatch.setattr(ops, name, lambda *a, **k: names.add(name) or function(*a, **k))

    for name in ("flash_attn_with_kvcache", "linear", "rms_norm", "swiglu"):
        watch(name, getattr(ops, name))
    return names


@pytest.mark.parametrize("family", ["llama", "qwen2", "qwen3"])
@pytest.mark.parametrize("cache", ["dynamic", "static"])
def test_left_padded_batches_give_the_same_tokens(family, cache, device, called):
    plain, patched = both(family, device, linear=cache == "static")
    options = dict(max_new_tokens=12, do_sample=False, pad_token_id=0, disable_compile=True)
    options |= dict(attention_mask=LEFT_PADDED.long().to(device), cache_implementation=cache)
    expected = plain.generate(TOKENS.to(device), **options)
    assert not called
    assert torch.equal(patched.generate(TOKENS.to(device), **options), expected)
    assert called >= {"rms_norm", "swiglu"}
    assert ("linear" in called) == (cache == "static")
    assert ("flash_attn_with_kvcache" in called) == (device == "cpu")


@pytest.mark.parametrize("mask", MASKS)
@pytest.mark.parametrize("options", [{}, SLIDING], ids=["full", "sliding"])
def test_logits_under_any_mask(mask, options):
    mask = MASKS[mask]
    real = slice(None) if mask is None else mask
    expected, actual = (each(TOKENS, mask).logits[real] for each in both(**options))
    torch.testing.assert_close(actual, expected, rtol=1e-4, atol=1e-4)


def test_half_precision_is_as_accurate_as_before(device, called):
    inputs = TOKENS.to(device), LEFT_PADDED.to(device)
    plain, patched = both(device=device)
    exact = plain(*inputs).logits
    before, after = (
        (each.bfloat16()(*inputs).logits - exact)[inputs[1]].norm() for each in (plain, patched)
    )
    assert after < 1.25 * before
    assert "flash_attn_with_kvcache" in called


def test_gradients_still_flow():
    gradients = []
    for model in both(linear=True):
        model.requires_grad_()(TOKENS, LEFT_PADDED).logits[LEFT_PADDED].sum().backward()
        gradients.append([each.grad for each in model.parameters()])
    torch.testing.assert_close(*gradients)


def test_a_patched_model_compiles():
    plain, patched = both()
    compiled = torch.compile(patched, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(TOKENS).logits, plain(TOKENS).logits, rtol=1e-4, atol=1e-4)


def test_a_real_checkpoint():
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL, padding_side="left")
    model = transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    batch = tokenizer(["Hi", "The capital of France is"], padding=True, return_tensors="pt")
    expected = model.generate(**batch, max_new_tokens=8)
    assert torch.equal(patch(model).generate(**batch, max_new_tokens=8), expected)


def test_another_architecture_is_refused():
    with pytest.raises(ValueError, match="cannot patch a 'gemma' model"):
        patch(random_model("gemma", **TINY))
