"""Gradients, and torch's lazy views."""

import pytest
import torch

from infini import ops


def test_results_are_constants():
    weight = torch.nn.Parameter(torch.full([4], 2.0))
    for multiply in (ops.mul, torch.compile(lambda *a: ops.mul(*a), backend="aot_eager")):
        product = multiply(torch.ones(4), weight)
        assert product.tolist() == [2] * 4
        assert not product.requires_grad


@pytest.mark.parametrize("part", [slice(None), slice(1, 3)])
def test_backward_raises_if_history_was_overwritten(part):
    hidden = torch.ones(4, requires_grad=True) + 1
    ops.silu(hidden[part], hidden[part])
    with pytest.raises(RuntimeError, match="silu has no gradient, and overwrote"):
        hidden.sum().backward()


def test_backward_raises_if_a_saved_weight_was_overwritten():
    weight = torch.ones(4, requires_grad=True)
    loss = weight.square().sum()
    ops.fill(weight, 3.0, weight)
    assert weight.tolist() == [3] * 4
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_compiling_such_a_write_is_refused():
    def overwrite(x):
        hidden = x + 1
        ops.silu(hidden, hidden)
        return hidden

    with pytest.raises(RuntimeError, match="silu has no gradient, and would overwrite"):
        torch.compile(overwrite, fullgraph=True, backend="eager")(torch.ones(4, requires_grad=True))


@pytest.mark.parametrize(
    "negate", [lambda x: torch.complex(x, x).conj().imag, torch._neg_view], ids=["imag", "view"]
)
def test_a_lazily_negated_tensor_is_refused(negate, device):
    x = torch.ones(2, 3, device=device)
    for name, arguments in (("input", (negate(x), x)), ("out", (x, x, negate(x.clone())))):
        with pytest.raises(ValueError, match=f"mul: `{name}`: its negative bit is set"):
            ops.mul(*arguments)
    with pytest.raises(ValueError, match="negative bit"):
        ops.cat([x, negate(x)], 0)
    assert torch.equal(ops.mul(negate(x).resolve_neg(), x), -x)


def test_conjugates_are_refused_and_their_real_parts_read():
    conjugate = torch.tensor([1 + 2j]).conj()
    with pytest.raises(TypeError, match="mul: `input`: unknown dtype"):
        ops.mul(conjugate, conjugate)
    assert ops.mul(conjugate.real, torch.ones(1)).item() == 1
