"""Integers stay exact, and a number that the kernel's float cannot hold is refused or handled."""

import math

import numpy as np
import pytest
import torch

from infini import ops
from support.calls import cloned, every_call, same_tensors
from support.targets import INTEGERS, WIDE_UNSIGNED, each_target, needs_aten

LARGE = [2**53 + 1, 1234567890123456789, 2**62 - 1, 2**63 - 1, -(2**63), 1 - 2**63]
SLOTS = [0, pytest.param(8, marks=needs_aten)]


def wrapped(value):
    return (value + 2**63) % 2**64 - 2**63


@pytest.mark.parametrize("slot", SLOTS)
@pytest.mark.parametrize("kind", [int, np.int64, torch.tensor])
def test_fill_and_add_keep_integers(kind, slot, device):
    x = torch.tensor([3], device=device)
    for value in LARGE:
        assert ops.fill(x, kind(value), implementation_index=slot).item() == value
        total = ops.add(x, x, alpha=kind(value), implementation_index=slot)
        assert total.item() == wrapped(3 + 3 * value)


@pytest.mark.parametrize("dtype", [*INTEGERS, *WIDE_UNSIGNED])
def test_fill_takes_a_dtype_s_whole_range_and_no_more(dtype, device):
    x, limits = torch.empty(1, dtype=dtype, device=device), torch.iinfo(dtype)
    for value in (limits.min, limits.max, True):
        assert ops.fill(x, value).item() == value
    for value in (limits.max + 1, max(-limits.max, -(2**63) + 1) - 2):
        with pytest.raises(ValueError, match="`value` must fit"):
            ops.fill(x, value)


@pytest.mark.parametrize("slot", SLOTS)
def test_uint64_bools_and_larger_integers(slot, device):
    def filled(dtype, value):
        x = torch.empty(1, dtype=dtype, device=device)
        return ops.fill(x, value, implementation_index=slot).item()

    for value in (2**64 - 1, np.uint64(2**63 + 1)):
        assert filled(torch.uint64, value) == value
        assert filled(torch.float64, value) == float(value)
    assert filled(torch.bool, True) is filled(torch.bool, np.True_) is True
    assert filled(torch.float32, 2**70) == 2**70
    for value in (2**63, -(2**63) - 1):
        with pytest.raises((ValueError, RuntimeError), match=r"fit|overflow"):
            filled(torch.int64, value)


def test_a_uint64_alpha(device):
    x = torch.tensor([1], dtype=torch.uint64, device=device)
    assert ops.add(x, x, 2**64 - 3).item() == 2**64 - 2
    with pytest.raises(ValueError, match="`alpha` must be a whole number that fits int64"):
        ops.add(x.view(torch.int64), x.view(torch.int64), 2**63)


@needs_aten
@pytest.mark.parametrize("value", LARGE)
@pytest.mark.parametrize(
    ("name", "arguments", "reference"),
    [
        ("bitwise_and", lambda v: [v], lambda x, v: x & v),
        ("bitwise_xor", lambda v: [v], lambda x, v: x ^ v),
        ("clamp", lambda v: [None, v], min),
        ("eq", lambda v: [v], lambda x, v: x == v),
        ("fmod", lambda v: [v], lambda x, v: x % abs(v)),
        ("gt", lambda v: [v], lambda x, v: x > v),
        ("multiply", lambda v: [v], lambda x, v: wrapped(x * v)),
        ("sub", lambda v: [1, v], lambda x, v: wrapped(x - v)),
    ],
)
def test_aten_s_scalars(name, arguments, reference, value, device):
    inputs = [5, 2**53, 2**62, 2**63 - 2, 2**63 - 1]
    x = torch.tensor(inputs, device=device)
    getattr(ops, name)(x, *arguments(value), out := torch.empty_like(x))
    assert out.tolist() == [reference(each, value) for each in inputs]


@pytest.mark.parametrize("dynamic", [False, True])
def test_integers_stay_exact_when_compiled(dynamic, device):
    torch.compiler.reset()

    @torch.compile(fullgraph=True, dynamic=dynamic, backend="aot_eager")
    def compiled(x, value):
        return ops.fill(x, value), ops.add(x, x, value)

    x = torch.tensor([1], device=device)
    for value in (2**62 - 1, 2**53 + 1, 1 - 2**63):
        assert [each.item() for each in compiled(x, value)] == [value, value + 1]
    assert [each.item() for each in compiled(x.float(), 0.5)] == [0.5, 1.5]
    largest = torch.compile(lambda x: ops.fill(x, 2**64 - 1), fullgraph=True, backend="aot_eager")
    assert largest(x.to(torch.uint64)).item() == 2**64 - 1


def test_numpy_s_scalars_and_large_seeds_when_compiled(device):
    def calls(x, alpha, eps):
        floats = x.float()[None]
        return (
            ops.add(x, x, alpha=alpha),
            ops.fill(x, alpha),
            ops.rms_norm(floats, floats[0], eps=eps),
            ops.top_k_top_p_sample_infinilm(floats.repeat(20, 1), 0, 1, 2**64 - 1, 2**63),
        )

    torch.compiler.reset()
    compiled = torch.compile(calls, fullgraph=True, backend="aot_eager")
    x = torch.tensor([1, 2], device=device)
    for scalars in [(np.int64(2**62 - 1), np.float32(0.5)), (np.int64(3), np.float32(2))]:
        torch.testing.assert_close(compiled(x, *scalars), calls(x, *scalars), rtol=0, atol=0)


@pytest.mark.parametrize("value", [1e39, -1e300, 1e-50])
@pytest.mark.parametrize(
    ("name", "argument"),
    [
        ("add", "alpha"),
        ("add_rms_norm", "eps"),
        ("fused_add_rms_norm", "epsilon"),
        ("fused_linear", "eps"),
        ("gemm", "alpha"),
        ("gemm", "beta"),
        ("grouped_topk", "routed_scaling_factor"),
        ("paged_attention_infinilm", "scale"),
        ("random_sample_infinilm", "temperature"),
        ("reshape_and_cache_flash", "k_scale"),
        ("rms_norm", "eps"),
        ("rotary_and_cache", "eps"),
        ("scaled_softmax", "scale"),
        ("topk_sigmoid", "routed_scaling_factor"),
    ],
)
def test_a_number_that_float32_cannot_hold_is_refused(name, argument, value, device):
    call = every_call(device)[name] | {argument: value}
    before = cloned(call)
    with pytest.raises(ValueError, match=f"{name}: `{argument}`.* fit float32"):
        getattr(ops, name)(**call)
    assert same_tensors(call, before)


def test_float64_takes_any_alpha(device):
    x = torch.ones(1, dtype=torch.float64, device=device)
    assert ops.add(x, x, 1e300).item() == 1e300


def test_a_flag_of_32_bits_is_not_cut_short():
    with pytest.raises(ValueError, match="`trans_a`: 4294967296 does not fit int32"):
        ops.gemm(torch.ones(2, 2), torch.ones(2, 2), trans_a=2**32)


@each_target("top_k_top_p_sampling_from_logits", slots=[0, 8])
@pytest.mark.parametrize(
    ("temperature", "drawn"), [(1e-300, {2}), (1e-40, {2}), (1e39, {0, 2, 3}), (1e300, {0, 2, 3})]
)
def test_extreme_temperatures(op, temperature, drawn):
    logits = torch.tensor([-50, -math.inf, 90, 0], device=op.device).repeat(100, 1)
    assert set(op(logits, temperature=temperature, seed=0).tolist()) == drawn
