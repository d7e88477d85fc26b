"""vLLM's layer for the delta rule's prefill, with our kernel in it."""

import importlib
import subprocess
import sys
from types import SimpleNamespace

import pytest
import torch

from infiniops.vllm import delta
from support.accuracy import assert_rounded
from support.recurrent import delta_rule, prompt

MODULE = "vllm.model_executor.layers.mamba.gdn.qwen_gdn_linear_attn"


@pytest.fixture
def layer(config):
    config.model_config = SimpleNamespace(hf_text_config=None, dtype=torch.bfloat16)
    return importlib.import_module(MODULE).ChunkGatedDeltaRule()


def call_of(tokens, dtype=torch.bfloat16):
    inputs, state = prompt("cpu", tokens, dtype)
    call = dict(zip(("q", "k", "v", "g", "beta"), inputs, strict=True))
    return inputs, call | dict(initial_state=torch.cat([state, -state]), output_final_state=True)


def test_a_ragged_prefill(layer):
    inputs, call = call_of(90)
    buffer = torch.zeros(100, 2, 128, dtype=torch.bfloat16)
    offsets = torch.tensor([0, 70, 90], dtype=torch.int32)
    out, states = layer(**call, cu_seqlens=offsets, chunk_indices=None, core_attn_out=buffer)
    for r, tokens in enumerate((slice(70), slice(70, 90))):
        expected = delta_rule(*(x[0, tokens] for x in inputs), call["initial_state"][r])
        assert_rounded(out[0, tokens], expected[0])
        assert_rounded(states[r], expected[1], absolute=2e-6)
    assert torch.equal(buffer[:90], out[0]) and not buffer[90:].any()


@pytest.mark.parametrize(
    ("capability", "dtype", "is_ours"),
    [(90, torch.bfloat16, True), (80, torch.bfloat16, False), (90, torch.float32, False)],
)
def test_a_gpu_takes_only_our_tensor_cores(layer, monkeypatch, capability, dtype, is_ours):
    gpu = SimpleNamespace(is_cuda=lambda: True, is_device_capability=capability.__eq__)
    monkeypatch.setattr(delta, "current_platform", gpu)
    layer._forward_method = lambda **_: None
    result = layer(**call_of(2, dtype)[1], cu_seqlens=torch.arange(3))
    assert (result is not None) == is_ours


def test_the_layer_is_replaced_once_vllm_imports_it():
    program = f"""
import sys
from infiniops.vllm import delta
delta.install()
assert "{MODULE}" not in sys.modules
from {MODULE} import ChunkGatedDeltaRule as Theirs
assert type(Theirs.__new__(Theirs)).forward is delta._forward
"""
    subprocess.run([sys.executable, "-c", program], check=True)
