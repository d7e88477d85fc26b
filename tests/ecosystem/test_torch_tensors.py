"""torch's tensors that are not plain memory, and tracers that run on real ones."""

import pytest
import torch
import torch.nn.functional as F
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.fx.experimental.proxy_tensor import make_fx
from torch.testing._internal.two_tensor import TwoTensor
from torch.utils.flop_counter import FlopCounterMode

from infini import ops

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::DeprecationWarning")


def with_storage_of(size, x):
    view = x[1:]
    x.untyped_storage().resize_(size)
    return view


# Each is made from float32 [4, 4].
NOT_PLAIN = {
    "wrapper": (lambda x: TwoTensor(x, x)[1:], "this TwoTensor has elements but no memory"),
    "freed": (lambda x: with_storage_of(0, x), "64 bytes of its storage, which has only 0"),
    "shrunk": (lambda x: with_storage_of(60, x), "64 bytes of its storage, which has only 60"),
    "shrunk columns": (lambda x: with_storage_of(60, x.T), "which has only 60"),
    "meta": (lambda x: x.to("meta")[1:], "this meta tensor has elements but no memory"),
    "zero": (lambda x: torch._efficientzerotensor(4, 4, device=x.device)[1:], "memory|storage"),
    "functional": (lambda x: torch._to_functional_tensor(x[1:]), "no memory"),
    "coo": (torch.Tensor.to_sparse, "dense tensor, not a torch.sparse_coo"),
    "csr": (torch.Tensor.to_sparse_csr, "dense tensor, not a torch.sparse_csr"),
    "mkldnn": (lambda x: x.cpu().to_mkldnn(), "dense tensor"),
    "nested": (lambda x: torch.nested.nested_tensor([x, x]), "not a nested one"),
    "jagged": (lambda x: torch.nested.nested_tensor([x], layout=torch.jagged), "not a nested one"),
    "quantized": (lambda x: torch.quantize_per_tensor(x, 1.0, 0, torch.qint8), "is quantized"),
}


@pytest.mark.parametrize("kind", NOT_PLAIN)
def test_a_tensor_that_is_not_plain_memory_is_refused(kind, device):
    make, cause = NOT_PLAIN[kind]
    odd, plain = make(torch.ones(4, 4, device=device)), torch.ones(3, 4, device=device)
    calls = {
        "relu: `input`": lambda: ops.relu(odd),
        "relu: `out`": lambda: ops.relu(plain, odd),
        "cat: `tensors`": lambda: ops.cat([plain, odd], 0),
    }
    for place, call in calls.items():
        # Not `pytest.raises`, whose report of a failure would print the tensor.
        try:
            message = f"returned {type(call())}"
        except (TypeError, ValueError) as error:
            message = str(error)
        assert message.startswith(place)
        assert any(each in message for each in cause.split("|"))


def test_a_view_within_a_shrunk_storage_is_read(device):
    x = torch.arange(16.0, device=device)
    view, empty = x[2:8:2], x[12:12]
    x.untyped_storage().resize_(7 * 4)
    assert ops.relu(view).tolist() == [2, 4, 6]
    assert ops.relu(empty).tolist() == []


def test_the_same_holds_without_the_exchange_api():
    class OfAnOlderTorch(torch.Tensor):
        __dlpack_c_exchange_api__ = None

    x = torch.ones(4, 4).as_subclass(OfAnOlderTorch)
    assert ops.relu(x[1:]).sum() == 12
    with pytest.raises(ValueError, match="which has only 60"):
        ops.relu(with_storage_of(60, x))


def test_a_lazy_clone_is_written_alone(device):
    x = torch.ones(4, device=device)
    clone = x._lazy_clone()
    ops.add(x, x, clone)
    assert (x.tolist(), clone.tolist()) == ([1] * 4, [2] * 4)


@pytest.mark.parametrize("transform", [torch.vmap, torch.func.grad, torch.func.functionalize])
def test_functorch_s_wrappers_are_refused(transform):
    with pytest.raises(TypeError, match="relu: `input`: it is wrapped by `vmap` or another"):
        transform(lambda x: ops.relu(x[1:]).sum())(torch.ones(4, 4))


def normed(x, weight):
    y = ops.rms_norm(x, weight, 1e-6)
    ops.add(y, x, y)
    return y * 2


def inputs(seed, device="cpu"):
    x = torch.randn(4, 8, generator=torch.Generator().manual_seed(seed), device="cpu").to(device)
    return x[1:], x[0]


def assert_is_normed(function, device):
    x, weight = inputs(1, device)
    torch.testing.assert_close(function(x, weight), 2 * (F.rms_norm(x, [8], weight, 1e-6) + x))


def test_jit_trace_is_refused():
    with pytest.raises(RuntimeError, match=r"rms_norm: torch\.jit\.trace cannot record"):
        torch.jit.trace(normed, inputs(0))


@pytest.mark.parametrize("pre_dispatch", [False, True])
def test_make_fx_records_calls_on_real_tensors(pre_dispatch, device):
    assert_is_normed(make_fx(normed, pre_dispatch=pre_dispatch)(*inputs(0, device)), device)


def test_calls_run_under_other_modes(device):
    with FlopCounterMode(display=False), torch.device(device):
        assert_is_normed(normed, device)


def test_a_fake_mode_leaves_real_tensors_unwritten():
    x = torch.ones(4)
    with FakeTensorMode(allow_non_fake_inputs=True):
        ops.silu(x, x)
    assert x.tolist() == [1] * 4
