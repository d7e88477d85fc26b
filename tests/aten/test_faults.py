"""Where ATen, left alone, would write out of bounds, before an error, or not at all."""

from types import SimpleNamespace

import pytest
import torch
import torch.nn.functional as F

from infini import ops
from support.calls import cloned, every_call, same_tensors, tensors_of
from support.targets import needs_aten

pytestmark = needs_aten

ONES = torch.ones(4, 4)
PLANE, POOLED = torch.ones(1, 1, 4, 4), torch.ones(1, 1, 2, 2)
WINDOWS = [2, 2], [2, 2], [0, 0], [1, 1], False


def ids(*values, like=None):
    return torch.tensor(values).view(-1 if like is None else like.shape)


def assert_refused(name, arguments, out, cause):
    before = out.clone()
    with pytest.raises((TypeError, ValueError, RuntimeError), match=f"(?s)^{name}: .*{cause}"):
        getattr(ops, name)(*arguments, out, implementation_index=8)
    assert torch.equal(out, before)


@pytest.mark.parametrize("dtype", [torch.float16, torch.float64])
def test_an_output_of_the_wrong_dtype(dtype, device):
    x, out = ONES.to(device), torch.zeros(4, 4, dtype=dtype, device=device)
    assert_refused("internal_logcumsumexp", (x, 0), out, "dtype of `input`")
    ops.addbmm(x, x[None], x[None], 1, 1, torch.empty_like(x))
    assert_refused("addbmm", (x, x[None], x[None], 1, 1), out, "")


# A call that works, and then the same with a bad value in one tensor.
@pytest.mark.parametrize(
    ("name", "arguments", "position", "values", "out", "cause"),
    [
        ("index_select", (ONES, ids(0, 1, 2, 3), 0), 1, [4, -1], ONES, "range"),
        ("gather", (ONES[0], ids(0, 1, 2, 3), 0, False), 1, [4], ONES[0], "bounds"),
        ("remainder", (ids(7, 8), ids(2, 3)), 1, [0], ids(0, 0), "ZeroDivision"),
        ("floor_divide", (ids(7, 8).byte(), ids(2, 3).byte()), 1, [0], ids(0, 0).byte(), "Zero"),
        ("linalg_inv", (torch.eye(1),), 0, [0], ONES[:1, :1], "singular"),
        ("linalg_cholesky", (torch.eye(4), False), 0, [-1], ONES, "positive-definite"),
        (
            "adaptive_max_pool2d_backward",
            (POOLED, PLANE, ids(0, 2, 8, 15, like=POOLED)),
            2,
            [16, -1],
            PLANE,
            "`indices` must hold values from 0 to 15",
        ),
        (
            "max_pool2d_with_indices_backward",
            (POOLED, PLANE, ids(0, 2, 8, 15, like=POOLED), *WINDOWS),
            2,
            [16, -2],
            PLANE,
            "`indices` must hold",
        ),
        (
            "internal_convert_indices_from_coo_to_csr",
            (ids(0, 1, 3), 4, False),
            0,
            [4, -1],
            ids(0, 0, 0, 0, 0),
            "`input` must hold values from 0 to 3",
        ),
        (
            "internal_convert_indices_from_csr_to_coo",
            (ids(0, 2, 3), ids(0, 1, 1), False, False),
            0,
            [4, 1],
            torch.zeros(2, 3, dtype=torch.int64),
            "`crow_indices` must",
        ),
        (
            "linalg_ldl_solve",
            (torch.eye(4), ids(1, 2, 3, 4).int(), ONES, False),
            1,
            [0, 5, -5, -4],
            ONES,
            "pivots",
        ),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_a_bad_value_leaves_the_output_alone(name, arguments, position, values, out, cause):
    getattr(ops, name)(*arguments, out.clone(), implementation_index=8)
    for value in values:
        spoiled = list(arguments)
        spoiled[position] = arguments[position].clone()
        spoiled[position].view(-1)[-1] = value
        assert_refused(name, spoiled, torch.full_like(out, 9), cause)


def ones(*shape):
    return torch.ones(shape)


def zeros(*shape):
    return torch.zeros(shape, dtype=torch.int64)


VOLUME, FEWER = ones(3, 2, 4, 4, 4), ones(1, 2, 2, 2, 2)


@pytest.mark.parametrize(
    ("name", "arguments", "out", "cause"),
    [
        ("internal_softmax_backward_data", (ONES, ONES[:1], 1, torch.float32), ONES, "shape"),
        ("internal_log_softmax_backward_data", (ONES, ONES[:1], 1, torch.float32), ONES, "shape"),
        ("adaptive_avg_pool3d_backward", (FEWER, VOLUME), VOLUME, "like `input`"),
        ("adaptive_max_pool3d_backward", (FEWER, VOLUME, FEWER.long()), VOLUME, "like `input`"),
        ("avg_pool3d_backward", (FEWER, VOLUME, 2, 2, 0, False, True, None), VOLUME, "like"),
        (
            "fractional_max_pool3d_backward",
            (ones(3, 2, 2, 2, 2), VOLUME, FEWER.long(), 2, 2),
            VOLUME,
            "`indices` must have shape",
        ),
        ("reflection_pad1d_backward", (ones(1, 1, 4), ones(2, 3, 4), 0), ones(2, 3, 4), "like"),
        ("replication_pad2d_backward", (PLANE, VOLUME[0], 0), VOLUME[0], "like `input`"),
        ("reflection_pad3d", (VOLUME, []), VOLUME, "`padding` must have 1 or 6 values"),
        ("slow_conv3d", (VOLUME, FEWER, None, 3, 1, 0), ones(3, 1, 2, 2, 2), "`kernel_size`"),
        ("multi_margin_loss_backward", (ones(1), ONES, zeros(4), None, 1, 1, 0), ONES, "4 elem"),
        ("internal_compute_linear_combination", (ONES, ones(4, 9)), ONES, "`coefficients`"),
        (
            "linalg_ldl_solve",
            (torch.eye(4), ids(-1, 2, -3, 4).int(), ONES, False),
            ONES,
            "in pairs",
        ),
        ("internal_stack", ([], 0), ONES, "must not be empty"),
        ("internal_chunk_cat", ([ones()], 0, 1), ones(1, 1), "at least 1 dimension"),
        ("internal_fft_r2c", (ONES, [0, 2], 0, False), ONES, "distinct dimensions from 0 to 1"),
        ("internal_fft_r2c", (ONES, [1, 1], 0, False), ONES, "distinct dimensions"),
        ("reflection_pad1d_backward", (PLANE[0], PLANE[0], [1, -1, 2, 2]), PLANE[0], "1 or 2"),
        ("reflection_pad2d_backward", (VOLUME, VOLUME, 0), VOLUME, "3 or 4 dimensions"),
        ("fractional_max_pool2d_backward", (FEWER, FEWER, FEWER.long(), 1, 2), FEWER, "3 or 4"),
        ("adaptive_avg_pool3d_backward", (PLANE, ones(1, 1, 0, 4)), ones(1, 1, 0, 4), "empty"),
        ("reflection_pad2d_backward", (POOLED, POOLED, [-3, 3, 0, 0]), POOLED, "reflects, 2"),
        (
            "internal_convert_indices_from_csr_to_coo",
            (zeros(1, 2), zeros(3, 1), False, False),
            zeros(3, 3),
            "same batches",
        ),
        ("smooth_l1_loss_backward", (ids(1), ids(1), ids(0), 1, 0.5), ids(0), "float dtype"),
        (
            "multilabel_margin_loss_backward",
            (ones(0), ones(3), zeros(3), ones(3), 1),
            ones(3),
            "must not be empty",
        ),
        ("lcm", (ids(-(2**63)), ids(2**63 - 1)), ids(0), "overflows"),
    ],
    ids=lambda value: value if isinstance(value, str) and value.isidentifier() else "",
)
def test_arguments_that_do_not_match(name, arguments, out, cause):
    assert_refused(name, arguments, out.clone(), cause)


def test_too_few_pivots_to_unpack():
    with pytest.raises(ValueError, match="`LU_pivots` must have shape"):
        ops.lu_unpack(ONES, ids(1).int(), True, True, *ones(3, 4, 4))


@pytest.mark.parametrize("wrong", ["weight", "bias", "running_mean", "running_var"])
def test_batch_norm_needs_a_value_for_each_channel(wrong, device):
    vectors = ("weight", "bias", "running_mean", "running_var", "save_mean", "save_invstd")
    call = {name: torch.ones(2 if name == wrong else 4, device=device) for name in vectors}
    x = ONES.to(device)
    call |= dict(input=x, out=x.clone(), momentum=0.1, eps=1e-5)
    for function, more in [
        (ops.native_batch_norm, dict(training=True)),
        (ops.internal_native_batch_norm_legit, dict(training=True)),
        (ops.internal_batch_norm_with_update, dict(reserve=x.new_empty(0, dtype=torch.uint8))),
    ]:
        with pytest.raises(ValueError, match=f"`{wrong}` must have 4 elements"):
            function(**call, **more)


@pytest.mark.parametrize("dtype", [torch.int32, torch.int64])
def test_the_least_integer_over_minus_one_wraps(dtype):
    least = torch.iinfo(dtype).min
    x = torch.tensor([least, 7], dtype=dtype)
    for other in (-1, torch.tensor(-1), torch.full_like(x, -1)):
        for function, mode, expected in [
            (ops.div, ["trunc"], [least, -7]),
            (ops.div, ["floor"], [least, -7]),
            (ops.floor_divide, [], [least, -7]),
            (ops.fmod, [], [0, 0]),
            (ops.remainder, [], [0, 0]),
        ]:
            out = torch.ones_like(x)
            function(x, other, *mode, out)
            assert out.tolist() == expected
    ops.divide(x, torch.full_like(x, -1), "trunc")
    assert x.tolist() == [least, -7]


@pytest.mark.parametrize(
    ("dtype", "scalar"),
    [(torch.int32, 3e9), (torch.uint8, 256.0), (torch.uint8, -1.0), (torch.uint8, 256)],
)
def test_a_scalar_that_the_input_cannot_hold(dtype, scalar, device):
    x = torch.tensor([0, 1, 255], dtype=dtype, device=device)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        out = torch.empty_like(x, dtype=torch.bool)
        getattr(ops, name)(x, scalar, out)
        assert torch.equal(out, getattr(torch, name)(x, scalar)), name


def test_a_float_that_does_not_fit_wraps_only_where_the_result_would():
    x = torch.tensor([7], dtype=torch.uint8)
    assert_refused("remainder", (x, 258.0), x.clone(), "")
    ops.bitwise_and(x, -2.0, x)
    assert x.item() == 6


def test_outputs_must_be_apart(device):
    x, out = ONES.to(device), torch.zeros(6, device=device)
    with pytest.raises(ValueError, match="`max` must not overlap `min`"):
        ops.aminmax(x, 0, False, out[:4], out[2:])
    assert not out.any()
    ops.aminmax(x[:, :3], 0, False, out[::2], out[1::2])
    assert out.all()


def test_an_int_fills_a_list_of_fixed_length(device):
    x, out = torch.arange(16.0, device=device).view(1, 4, 4), torch.empty(1, 2, 2, device=device)
    ops.adaptive_avg_pool2d(x, 2, out)
    assert torch.equal(out, F.adaptive_avg_pool2d(x, 2))


def backwards(tensor):
    """The same elements, with the longest dimension reversed."""
    dim = tensor.shape.index(max(tensor.shape))
    strides = list(tensor.stride())
    strides[dim] *= -1
    last = tensor.select(dim, -1).data_ptr()
    described = dict(shape=tensor.shape, dtype=tensor.dtype, device=tensor.device)
    return SimpleNamespace(data_ptr=lambda: last, stride=lambda: strides, **described)


@pytest.mark.parametrize("case", every_call("cpu"))
def test_a_negative_stride_is_refused_before_anything_is_written(case, device):
    name, call = case.partition("/")[0], every_call(device)[case]
    slots = {1, 2, 8} & set(ops._core.active_slots(name, device))
    for key, tensor in tensors_of(call).items():
        for slot in slots if tensor.numel() > 1 else ():
            used = cloned(call)
            try:
                getattr(ops, name)(**used | {key: backwards(used[key])}, implementation_index=slot)
            except (NotImplementedError, ValueError):
                assert same_tensors(used, call), (key, slot)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
def test_a_product_with_an_alpha_of_zero(dtype, device):
    x = torch.ones(2, 64, 64, dtype=dtype, device=device)
    for beta in (0.0, 2.0):
        outs = torch.full([3, *x.shape], 7, dtype=dtype, device=device)
        ops.gemm(a=x, b=x, alpha=0.0, beta=beta, y=outs[0], implementation_index=8)
        ops.gemm(a=x, b=x, c=x, alpha=0.0, beta=beta, y=outs[1], implementation_index=8)
        ops.baddbmm(x, x, x, beta, 0, outs[2])
        assert [each.unique().tolist() for each in outs] == [[0], [beta], [beta]]


@pytest.mark.parametrize("alpha", [0, 1e-60])
@pytest.mark.parametrize("beta", [0, 1, 2])
def test_every_other_product_with_an_alpha_of_zero(alpha, beta, device):
    x = torch.ones(128, 128, dtype=torch.bfloat16, device=device)
    for function, arguments, like in [
        (ops.addmv, (x[0], x, x[0]), x[0]),
        (ops.addmv, (x[0, :1], x, x[0]), x[0]),
        (ops.addmm, (x, x, x), x),
        (ops.internal_addmm_activation, (x, x, x), x),
        (ops.addbmm, (x, x[None], x[None]), x),
        (ops.baddbmm, (x, x[None], x[None]), x[None]),
        (ops.addr, (x, x[0], x[0]), x),
    ]:
        out = torch.full_like(like, 7)
        function(*arguments, beta=beta, alpha=alpha, out=out)
        assert out.unique().tolist() == [beta], function


@pytest.mark.parametrize("reduction", ["mean", "sum"])
@pytest.mark.parametrize(
    ("name", "before", "after"),
    [
        ("huber_loss", [None], [1.0]),
        ("mse_loss", [None] * 3, []),
        ("smooth_l1_loss", [None] * 2, [1.0]),
        ("soft_margin_loss", [None] * 2, []),
        ("binary_cross_entropy", [None] * 3, []),
    ],
)
def test_a_reduced_loss_sets_the_first_element(name, before, after, reduction, device):
    x, target = torch.rand(2, 3, 4, generator=torch.Generator().manual_seed(0)).to(device)
    out, expected = torch.zeros(2, 3, 4, device=device)
    getattr(ops, name)(x, target, *before, reduction, *after, out)
    expected[0, 0] = getattr(F, name)(x, target, reduction=reduction)
    torch.testing.assert_close(out, expected)
