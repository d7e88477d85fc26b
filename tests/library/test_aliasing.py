"""Every written tensor on every other tensor of every hand-written operator."""

import functools

import pytest
import torch

from codegen.schema import load_operators
from infini import ops
from infini.ops import _core
from support.aliasing import accepted_aliases
from support.attention import Scoring, int32, offsets
from support.builds import ROOT
from support.calls import every_call, tensors_of
from support.targets import FIRST_PROVIDER_SLOT

OPERATORS = load_operators(ROOT)


@functools.cache
def calls_on(device):
    """With calls of many tiles, whose tensors have one shape, so that views can be the same."""
    torch.manual_seed(0)
    calls = every_call(device)

    def x(*shape, dtype=torch.bfloat16):
        return torch.randn(shape).to(device, dtype)

    def alike(names, *shape):
        return {name: x(*shape) for name in names.split()}

    for name, call in list(calls.items()):
        tensors = tensors_of(call)
        if all(each.shape == (4, 64) for each in tensors.values()):
            calls[f"{name}/large"] = call | alike(" ".join(tensors), 70, 1001)
    ends = offsets([300], device)
    cached = Scoring(causal=True).kvcache(**alike("q k_cache v_cache out", 2, 300, 2, 64))
    appending = cached | alike("k v", 2, 300, 2, 64) | {"cache_seqlens": 0}
    norm = alike("input weight out", 20001)
    del calls["softmax/widening/large"]
    return calls | {
        "add_rms_norm/large": alike("input residual out residual_out", 70, 1001)
        | alike("weight", 1001),
        "add_rms_norm/row": norm | alike("residual residual_out", 20001),
        "cast/large": dict(input=x(70, 1001), out=x(70, 1001, dtype=torch.float16)),
        "flash_attn_varlen_func/large": calls["flash_attn_varlen_func"]
        | alike("q k v out", 300, 2, 64)
        | dict(cu_seqlens_q=ends, cu_seqlens_k=ends, max_seqlen_q=300, max_seqlen_k=300),
        "flash_attn_with_kvcache/large": cached,
        "flash_attn_with_kvcache/new": appending,
        "flash_attn_with_kvcache/moved": appending | {"cache_batch_idx": int32([1, 0], device)},
        "flash_attn_with_kvcache/rotary": appending | alike("rotary_cos rotary_sin", 300, 32),
        "flash_attn_with_kvcache/split": cached | alike("q out", 2, 1, 2, 64) | {"num_splits": 3},
        "fused_linear/large": alike("input weight residual out", 160, 160),
        "fused_linear/thin": alike("input residual out norm_weight bias", 512)
        | alike("weight", 512, 512),
        "gemm/large": alike("a b c y", 160, 160),
        "rms_norm/large": alike("input out", 70, 1001) | alike("weight", 1001),
        "rms_norm/row": norm,
        "rotary_embedding_infinilm/large": calls["rotary_embedding_infinilm"]
        | alike("input out", 4, 2000, 8),
    }


@pytest.mark.parametrize("name", OPERATORS)
def test_each_overlap_is_right_or_refused(name, device):
    forms = OPERATORS[name].forms
    outputs = {each.name for form in forms for each in form.signature.parameters if each.written}
    declared = {
        (written, other)
        for form in forms
        if form.aliasing != "any"
        for written, others in form.aliasing.items()
        for other in others
    }
    calls = [call for key, call in calls_on(device).items() if key.partition("/")[0] == name]
    assert calls
    for slot in _core.active_slots(name, device):
        accepted = set()
        try:
            for call in calls:
                accepted |= accepted_aliases(
                    lambda given, slot=slot: getattr(ops, name)(**given, implementation_index=slot),
                    call,
                    sorted(outputs & tensors_of(call).keys()),
                )
        except NotImplementedError:
            if slot < FIRST_PROVIDER_SLOT:
                raise
        else:
            assert declared <= accepted
