"""The calling conventions in Python."""

import json
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
import torch

from infini import ops
from support.calls import NAMES, cloned, same_tensors, sample_calls
from support.processes import run_python
from support.targets import GPU, PLATFORM

RETURNING = [
    name
    for name, call in sample_calls("cpu").items()
    if {"out", "y"} & set(call) and name not in ("cast", "add_rms_norm")
]


@pytest.mark.parametrize("name", RETURNING)
def test_an_output_left_out_is_returned(name, device):
    call = sample_calls(device)[name]
    assert getattr(ops, name)(**call) is None
    given = call.pop("y" if name == "gemm" else "out")
    returned = getattr(ops, name)(**call)
    assert (returned.dtype, returned.device) == (given.dtype, given.device)
    assert torch.equal(returned, given)


@pytest.mark.parametrize("name", NAMES)
def test_zero_tokens_then_a_normal_call(name, device):
    function = getattr(ops, name)
    first, second = sample_calls(device)[name], sample_calls(device)[name]
    function(**first)
    empty = sample_calls(device, tokens=0)[name]
    before = cloned(empty)
    function(**empty)
    assert same_tensors(empty, before)
    function(**second)
    assert same_tensors(first, second)


def test_a_third_tensor_is_the_output_of_gemm():
    y = torch.zeros(2, 2)
    assert ops.gemm(torch.ones(2, 3), torch.ones(3, 2), y) is None
    assert (y == 3).all()


def test_numbers_convert_as_python_does():
    x = torch.tensor([[1.0, 5.0]])
    for alpha in (2, 2.0, np.float32(2), np.int64(2), torch.tensor(2.0)):
        assert ops.add(x, x, alpha, out=(out := torch.empty_like(x))) is None
        assert out.tolist() == [[3, 15]]
    assert ops.argmax(x, np.int32(1), 1).tolist() == [[1]]
    assert ops.argmax(x, True, np.False_).tolist() == [1]


@pytest.mark.parametrize(
    ("arguments", "keywords", "cause"),
    [
        (1, {}, "`other` is missing"),
        (5, {}, "takes at most 3 positional arguments, got 5"),
        (2, {"input": 0}, "`input` is given twice"),
        (2, {"result": 0}, "has no parameter `result`"),
        (2, {"out": [1]}, "`out` must be a tensor, got list"),
    ],
)
def test_a_call_that_fits_no_overload_says_why(arguments, keywords, cause):
    with pytest.raises(TypeError, match=cause):
        ops.mul(*[torch.ones(1)] * arguments, **keywords)


def test_prepared_operator(device):
    x, out = torch.ones(4, device=device), torch.zeros(4, device=device)
    add = ops.Add(x, x, out)
    assert not out.any()
    add(2 * x, x, out)
    assert out.tolist() == [3] * 4
    with pytest.raises(ValueError, match="add: `input` must broadcast"):
        ops.Add(x, x, out[:3])


def test_classes_list_their_slots():
    assert ops.FlashAttnWithKvcache.active_implementation_indices("cpu")[0] == 0
    slots = ops.TopKTopPSamplingFromLogits.active_implementation_indices
    assert slots(GPU) == slots(PLATFORM)
    assert slots("thead") == slots("no such device") == []
    for member in vars(ops).values():
        if hasattr(member, "clear_cache"):
            assert member.clear_cache() is None


def duck(tensor, device="cpu"):
    return SimpleNamespace(
        data_ptr=tensor.data_ptr,
        shape=list(tensor.shape),
        stride=tensor.stride,
        dtype="vendor.float32",
        device=SimpleNamespace(type=device, index=None),
    )


def test_duck_typed_tensors():
    x, out = torch.arange(6.0).view(2, 3).T, torch.empty(3, 2)
    ops.add(duck(x), duck(x), duck(out))
    assert torch.equal(out, 2 * x)
    with pytest.raises(ValueError, match="on cambricon, but this build has no back end"):
        ops.add(*[duck(out, "mlu")] * 3)
    with pytest.raises(TypeError, match="softmax: `dtype`: unknown dtype meta"):
        ops.softmax(duck(x), 0, "meta")


@pytest.mark.parametrize("dtype", [np.float32, np.float16, ml_dtypes.bfloat16, np.int16])
def test_numpy_arrays(dtype):
    x = np.arange(6).astype(dtype).reshape(2, 3)
    x.flags.writeable = False
    result = ops.add(x[::-1, ::-1], x)
    assert result.dtype == dtype
    assert result.tolist() == [[5] * 3] * 2
    with pytest.raises(ValueError, match="add: `out` is written, but the array is read-only"):
        ops.add(result, result, x)


def test_a_read_only_weight_is_refused_only_if_it_would_change():
    weight = np.broadcast_to(np.ones(4, np.float32), (3, 4))
    tokens = np.array([2])
    assert ops.embedding(tokens, weight, None, None, 2.0, False, False).tolist() == [[1] * 4]
    with pytest.raises(ValueError, match="`weight` is written"):
        ops.embedding(tokens, weight, None, 1.0, 2.0, False, False)


def test_byte_swapped_arrays_are_refused():
    with pytest.raises(TypeError, match="unknown dtype >f4"):
        ops.mul(np.ones(2, ">f4"), np.ones(2, ">f4"))


@pytest.mark.parametrize(
    ("value", "traces"), [("1", True), ("yes", True), ("01", False), ("", False)]
)
def test_tracing(value, traces):
    code = """
        import numpy as np
        from infini import ops
        x = np.ones(4, np.float32)
        ops.rms_norm(x, x)
        ops.Add(x, x, x)(x, x, x)
    """
    lines = run_python(code, INFINI_OPS_TRACE_CALLS=value).stderr.splitlines()
    record = json.dumps({"operator_name": "RmsNorm", "device_type": "cpu", "implementation": 0})
    assert lines == [f"[INFINI_OPS_TRACE_CALLS] {record}"] * traces
