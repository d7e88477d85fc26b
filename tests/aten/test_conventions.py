"""The order of arguments, the departures from ATen, and the ways in which a call can go wrong."""

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from infini import ops
from support.targets import needs_aten

pytestmark = [needs_aten, pytest.mark.filterwarnings("ignore::UserWarning")]

GENERATOR = torch.Generator().manual_seed(0)
X, Y, WEIGHTS = torch.rand(3, 4, 4, generator=GENERATOR)
INDEX = torch.tensor([[0, 2], [3, 1]])
CLASSES = torch.tensor([0, 3, 1, 1])
LABELS = torch.tensor([[1, 0, -1, 0]] * 4)
CUBE = torch.rand(1, 1, 4, 4, 4, generator=GENERATOR)
POOLED_2D = F.max_pool2d(CUBE[0], 2, return_indices=True)
POOLED_3D = F.max_pool3d(CUBE, 2, return_indices=True)
SORTED, ORDER = X[0].sort()


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("addmm", (X, X, Y, 2, 0.5), X.addmm(X, Y, beta=2, alpha=0.5)),
        ("topk", (X, 2, 0, False, True), X.topk(2, 0, False)),
        ("gather", (X, INDEX, 1, False), X.gather(1, INDEX)),
        ("scatter", (X, INDEX, 9.0, 1), X.scatter(1, INDEX, 9.0)),
        ("scatter", (X, INDEX, Y, 0, "add"), X.scatter_add(0, INDEX, Y)),
        ("histogram", (X, 3, Y, [0, 1], False), X.histogram(3, range=(0, 1), weight=Y)),
        ("diff", (X, Y, None, 1, 0), X.diff(1, 0, Y)),
        ("lerp", (X, Y, 0.3), X.lerp(Y, 0.3)),
        ("lerp", (X, Y, WEIGHTS), X.lerp(Y, WEIGHTS)),
        ("std", (X, [0], 2, False), X.std(0, correction=2)),
        ("std", (X, [0], False, False), X.std(0, correction=0)),
        ("cat", ((X, Y[:0], Y), -2), torch.cat([X, Y])),
        ("index", (X, [None, INDEX]), X[:, INDEX]),
        ("index_fill", (X, INDEX[0], 7, 1), X.index_fill(1, INDEX[0], 7)),
        ("masked_fill", (X, (Y > 0.5).byte(), 7), X.masked_fill(Y > 0.5, 7)),
        ("subtract", (X, 2.0, 3), X - 6),
        ("internal_softmax", (X, 0, False), X.softmax(0)),
        # Whole scalars keep integers exact, and bools bools.
        ("bitwise_and", (INDEX + 2**60, 6), INDEX & 6),
        ("bitwise_xor", (X > 0.5, 1), X <= 0.5),
        ("pow", (INDEX, 2), INDEX**2),
        ("pow", (INDEX + 1, -1), (INDEX + 1) ** -1.0),
        ("lt", (INDEX, 1.5), INDEX < 1.5),
        # torch's Python API, and then ATen's order.
        ("argsort", (X, 0, True, False), X.argsort(0, True)),
        ("argsort", (X, False, 1, True), X.argsort(1, True)),
        (
            "binary_cross_entropy",
            (X, Y, WEIGHTS, None, None, "sum"),
            F.binary_cross_entropy(X, Y, WEIGHTS, reduction="sum"),
        ),
        ("mse_loss", (X, Y, None, False, None, "none"), F.mse_loss(X, Y, reduction="sum")),
        ("mse_loss", (X, Y, None, True, False, "sum"), F.mse_loss(X, Y, reduction="none")),
        ("mse_loss", (X, Y, None, None, True, "sum"), F.mse_loss(X, Y)),
        ("mse_loss", (X, Y, WEIGHTS, None, None, "mean"), F.mse_loss(X, Y, weight=WEIGHTS)),
        ("mse_loss", (X, Y, 2), F.mse_loss(X, Y, reduction="sum")),
        ("huber_loss", (X, Y, WEIGHTS, "mean", 0.2), F.huber_loss(X, Y, delta=0.2, weight=WEIGHTS)),
        ("huber_loss", (X, Y, None, "none", 0.2), F.huber_loss(X, Y, "none", 0.2)),
        ("smooth_l1_loss", (X, Y, None, None, "mean", 0.2), F.smooth_l1_loss(X, Y, beta=0.2)),
        ("soft_margin_loss", (X, Y, None, None, "mean"), F.soft_margin_loss(X, Y)),
        (
            "multilabel_margin_loss",
            (X, LABELS, None, None, "mean"),
            F.multilabel_margin_loss(X, LABELS),
        ),
        (
            "multi_margin_loss",
            (X, CLASSES, Y[0], 2, 0.5, None, None, "mean"),
            F.multi_margin_loss(X, CLASSES, 2, 0.5, Y[0]),
        ),
        (
            "multi_margin_loss",
            (X, CLASSES, 2, 0.5, Y[0], 1),
            F.multi_margin_loss(X, CLASSES, 2, 0.5, Y[0]),
        ),
        (
            "nll_loss",
            (X, CLASSES, Y[0], None, 1, None, "mean"),
            F.nll_loss(X, CLASSES, Y[0], ignore_index=1),
        ),
        (
            "searchsorted",
            (X[0], Y, ORDER, False, True, None),
            torch.searchsorted(SORTED, Y, right=True),
        ),
        (
            "searchsorted",
            (SORTED, 0.5, None, True, False, "left"),
            torch.searchsorted(SORTED, 0.5).int(),
        ),
        ("max_unpool2d", (*POOLED_2D, [2], None, [0, 0], None), F.max_unpool2d(*POOLED_2D, 2)),
        (
            "max_unpool2d",
            (*POOLED_2D, [2, 2], [2, 2], [0], [1, 4, 5, 5]),
            F.max_unpool2d(*POOLED_2D, 2, output_size=[5, 5]),
        ),
        ("max_unpool3d", (*POOLED_3D, [2], None, [0], None), F.max_unpool3d(*POOLED_3D, 2)),
        ("tensordot", (X, Y, 1), X @ Y),
        ("tensordot", (X, Y, ([0], [1])), X.T @ Y.T),
        ("elu", (X - 1, 0.5), F.elu(X - 1, 0.5)),
        ("special_round", (9 * X,), (9 * X).round()),
        ("rrelu_with_noise", (-X, 0.5, 0.5, True), (-X / 2, torch.full_like(X, 0.5))),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_positional_arguments(name, arguments, expected):
    expected = list(expected) if isinstance(expected, tuple) else [expected]
    outputs = [torch.zeros_like(each) for each in expected]
    assert getattr(ops, name)(*arguments, *outputs) is None
    torch.testing.assert_close(outputs, expected)


def test_an_overload_without_out_works_in_place(device):
    x = X.to(device, copy=True)
    assert ops.lerp(x, Y.to(device), 0.5) is None
    torch.testing.assert_close(x.cpu(), X.lerp(Y, 0.5))


def test_names():
    assert ops.SpecialErfinv.active_implementation_indices("cpu") == [8]
    assert ops.Add.active_implementation_indices("cpu") == [0, 1, 8]
    assert ops.Gemm.active_implementation_indices("cpu") == [0, 2, 8]
    assert ops.RotaryEmbedding.active_implementation_indices("cpu") == [0, 1, 8]
    assert not [name for name in ops.__all__ if name.endswith("_")]


@pytest.mark.parametrize("slot", [1, 8])
def test_add_broadcasts_to_out_and_promotes(slot, device):
    out = torch.zeros(2, 4, device=device)
    ops.add(
        torch.ones(1, device=device).half(), CLASSES.to(device), 2, out, implementation_index=slot
    )
    assert out.tolist() == [[1, 7, 3, 3]] * 2


def test_an_output_may_overlap_the_input(device):
    x = X.to(device, copy=True)
    ops.relu(x, x.T)
    assert torch.equal(x.cpu(), X.T)
    ops.mm(x, x, x)
    torch.testing.assert_close(x.cpu(), X.T @ X.T)


def test_the_caller_s_modes_do_not_apply():
    out = torch.empty_like(X)
    with torch.autocast("cpu"):
        ops.matmul(torch.nn.Parameter(X), Y, out, implementation_index=8)
    torch.testing.assert_close(out, X @ Y)


@pytest.mark.parametrize(
    ("name", "arguments", "error", "cause"),
    [
        ("abs", (X[:2],), ValueError, r"`out` must have shape \[2, 4\], got \[4, 4\]"),
        ("mm", (X, Y[:3]), RuntimeError, "cannot be multiplied"),
        ("cumsum", (X, 5, None), ValueError, "Dimension out of range"),
        ("fill", (X[0], 1), ValueError, "`out` must have shape"),
        ("masked_fill", (X, CLASSES[:3] > 0, 1), RuntimeError, "size"),
        ("mse_loss", (X, Y, None, None, None, "max"), ValueError, "`reduction` must be"),
        ("neg", (X.numpy()[::-1],), NotImplementedError, "negative strides"),
        (
            "internal_native_batch_norm_legit",
            (X, None, None, False, 0.1, 0.1, X[0].clone(), Y[0].clone()),
            ValueError,
            "`training`",
        ),
        ("cat", ([X, 1], 0), TypeError, "must be a list of tensors"),
        ("fft_fft", (X, None, 0, None), RuntimeError, "complex"),
    ],
)
def test_errors_are_ours(name, arguments, error, cause):
    out = np.ones((4, 4), np.float32)
    with pytest.raises(error, match=f"(?s)^{name}: .*{cause}"):
        getattr(ops, name)(*arguments, out)
    assert (out == 1).all()
