"""The calling conventions in Python."""

import json
from types import SimpleNamespace

import ml_dtypes
import numpy as np
import pytest
import torch
from torch.fx.experimental.proxy_tensor import make_fx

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
    call, again = (sample_calls(device)[name] for _ in range(2))
    assert getattr(ops, name)(**call) is None
    outputs = [
        each for each in ("y", "out", "scales", "final_state", "final_conv_state") if each in call
    ]
    returned = getattr(ops, name)(**{key: x for key, x in again.items() if key not in outputs})
    for key, tensor in zip(outputs, returned if len(outputs) > 1 else [returned], strict=True):
        assert (tensor.dtype, tensor.device) == (call[key].dtype, call[key].device)
        assert torch.equal(tensor, call[key])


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


def with_dlpack(scalar):
    """As NumPy's scalars are from 2.6 on."""
    return type("Scalar", (type(scalar),), {"__dlpack__": None})(scalar)


@pytest.mark.parametrize("made", [lambda scalar: scalar, with_dlpack])
def test_numpy_scalars_are_numbers_and_never_tensors(made):
    zero, one, last = made(np.float32(0)), made(np.float32(1)), made(np.int64(-1))
    x = np.float32([[1, 5, 2]])
    assert ops.argmax(x, last).tolist() == [1]
    assert ops.add(x, x, one).tolist() == [[2, 10, 4]]
    with pytest.raises(TypeError, match="must be a tensor"):
        ops.add(zero, one)
    with pytest.raises(TypeError, match="must be a tensor"):
        ops.relu(np.array(3, np.float32), out=zero)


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


@pytest.mark.parametrize(
    ("name", "count", "keywords", "cause"),
    [
        ("flash_attn_with_kvcache", 3, {"causal": "yes"}, "`causal` must be a bool, got str"),
        ("flash_attn_with_kvcache", 3, {"softcap": 1, "casual": 1}, "has no parameter `casual`"),
        ("flash_attn_varlen_func", 5, {}, "`max_seqlen_q` is missing, and so is `max_seqlen_k`"),
        ("conv1d", 2, {"padding": "same", "groups": 0.5}, "`groups` must be an int, got float"),
        ("add", 2, {"alpha": "2"}, "`alpha` must be a number, got str"),
        ("fill", 1, {"value": "0"}, "`value` must be a tensor or a number, got str"),
        (
            "conv1d",
            2,
            {"stride": [1, 0.5]},
            "`stride` must be a list of ints, got list of int, float",
        ),
        ("cast", 1, {}, "`out` is missing"),
    ],
)
def test_the_error_leads_with_the_nearest_overload_s_cause(name, count, keywords, cause):
    with pytest.raises(TypeError) as raised:
        getattr(ops, name)(*[torch.ones(1)] * count, **keywords)
    first, last = str(raised.value).splitlines()
    assert first == f"{name}: {cause}"
    assert f"help(infini.ops.{name})" in last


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


def test_a_prepared_operator_takes_keywords():
    x, out = torch.full([2, 4], 3.0), torch.zeros(2, 4)
    norm = ops.RmsNorm(x, x[0], out=out, implementation_index=0)
    assert not out.any()
    norm(x, weight=x[0], out=out)
    torch.testing.assert_close(out, x)
    with pytest.raises(ValueError, match="implementation_index"):
        norm(x, x[0], out=out, implementation_index=7)


def test_an_int_stands_for_a_list():
    x, weight = torch.ones(1, 1, 6, 6), torch.ones(1, 1, 3, 3)
    expected = torch.conv2d(x, weight, stride=2, padding=1)

    def convolve(x):
        return ops.conv2d(x, weight, stride=2, padding=1)

    assert torch.equal(convolve(x), expected)
    assert torch.equal(make_fx(convolve)(x)(x), expected)


def test_an_output_in_the_place_of_a_number_is_refused():
    x, zero = torch.arange(3.0), torch.tensor(0)
    for name, arguments in [
        ("argmax", (x[None], -1, zero[None])),
        ("argmax", (x, 0, zero)),
        ("cat", ([zero[None]], zero[None])),
    ]:
        with pytest.raises(TypeError, match="pass an output as `out=`"):
            getattr(ops, name)(*arguments)
    assert ops.argmax(x, dim=zero) == 2
    assert ops.cat([x, x], zero).shape == (6,)
