"""The slot that serves a call that names none."""

import pytest
import torch
import torch.nn.functional as F

from infini import ops
from infini.ops import _core
from support.calls import HAND_WRITTEN
from support.processes import run_python
from support.targets import needs_aten


@pytest.mark.parametrize("platform", sorted({*_core.platforms()} - {"cambricon", "ascend"}))
def test_every_hand_written_operator_has_our_own_kernel(platform):
    """Its other tests run on the slots that there are, and would not miss one."""
    assert [name for name in HAND_WRITTEN if 0 not in _core.active_slots(name, platform)] == []


@needs_aten
def test_attention_with_dropout_or_in_float64(device):
    x = torch.randn(2, 2, 9, 8, device=device, generator=torch.Generator(device).manual_seed(0))
    torch.manual_seed(1)
    ours = ops.scaled_dot_product_attention(x, x, x, dropout_p=0.5)
    torch.manual_seed(1)
    assert torch.equal(ours, F.scaled_dot_product_attention(x, x, x, dropout_p=0.5))
    x = x.double()
    ours = ops.scaled_dot_product_attention(x, x, x)
    assert torch.equal(ours, F.scaled_dot_product_attention(x, x, x))


@needs_aten
def test_products_in_float64(device):
    x = torch.arange(6, dtype=torch.float64, device=device).view(2, 3) + 2**-30
    assert torch.equal(ops.matmul(x, x.T), x @ x.T)
    assert torch.equal(ops.linear(x, x), x @ x.T)
    with pytest.raises(TypeError, match="got float64"):
        ops.linear(x, x, implementation_index=0)


def test_the_first_refusal_stands(device):
    x = torch.ones(2, 2, device=device)
    with pytest.raises(TypeError, match=r"`other` must have dtype float32"):
        ops.matmul(x, x.double())


@needs_aten
def test_the_trace_names_the_slot_that_ran():
    code = "import numpy as np; from infini import ops; x = np.ones((1, 1)); ops.matmul(x, x)"
    (line,) = run_python(code, INFINI_OPS_TRACE_CALLS="1").stderr.splitlines()
    assert line.endswith('"implementation": 8}')


@pytest.mark.parametrize("shape", [[], [1], [1, 1]])
@pytest.mark.parametrize("keepdim", [False, True])
def test_argmax_over_everything_fits_any_one_element(device, shape, keepdim):
    out = torch.zeros(shape, dtype=torch.int64, device=device)
    ops.argmax(torch.tensor([[1.0, 2], [5, 3]], device=device), None, keepdim, out)
    assert out.item() == 2
