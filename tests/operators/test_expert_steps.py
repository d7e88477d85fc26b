"""The original's steps of an expert layer, and the edges of the tiles that GPUs run them in."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support import marlin
from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena
from support.calls import every_call
from support.experts import FORMATS, stacked
from support.targets import FLOATS, each_target

EXPERTS = 3


@each_target("get_cutlass_moe_mm_data")
@given(st.data(), st.sampled_from([0, 1, 32, 33, 300]), st.sampled_from([1, 2, 9]))
def test_sorting_for_cutlass(op, data, tokens, experts):
    with Arena(data, op.device) as arena:
        ids, gated = arena.indices([tokens, 2], experts + 3, torch.int32) - 2, arena.flag()
        shapes = [[experts + 1], [experts, 3], [experts, 3], [2 * tokens], [2 * tokens]]
        shapes += [[experts + 1]] * arena.flag()
        outputs = [arena.output(each, torch.int32, contiguous=True) for each in shapes]
        flags = [gated] if not gated or arena.flag() else []
        op(ids.to(op.device), experts, 24, 40, *flags, *[*outputs, None][:6])
        offsets, first, second, token_at, place_of, *padded = (each.tolist() for each in outputs)

    ids = ids.flatten().tolist()
    counts = [ids.count(each) for each in range(experts)]
    assert offsets == [sum(counts[:end]) for end in range(experts + 1)]
    for each in padded:
        assert each == [sum(-(-c // 128) * 128 for c in counts[:end]) for end in range(experts + 1)]
    step = -1 if len(ids) <= 64 and not padded else 1
    assert first == [[*[count, 48 if gated else 24][::step], 40] for count in counts]
    assert second == [[*[count, 40][::step], 24] for count in counts]
    routes = sorted((r for r, id_ in enumerate(ids) if 0 <= id_ < experts), key=ids.__getitem__)
    assert token_at == [r // 2 for r in routes] + [-1] * (len(ids) - len(routes))
    places = {route: place for place, route in enumerate(routes)}
    assert place_of == [places.get(r, len(routes) if x == -1 else -1) for r, x in enumerate(ids)]


class Routes:
    """Some have the id -1, and so no block."""

    def __init__(self, arena):
        self.tokens, self.top_k = arena.choice(1, 3, 20, 90), arena.choice(1, 2)
        self.ids = arena.indices([self.tokens, self.top_k], EXPERTS + 1, torch.int32) - 1
        self.block_size = arena.choice(1, 2, 8, 48, 70)
        aligned = ops.moe_align_block_size(self.ids, None, EXPERTS, self.block_size)
        self.aligned = [each.to(arena.device) for each in aligned]
        self.weights = arena.random(self.ids.shape, torch.float32, contiguous=True)
        self.are_weighted = arena.flag()

    def assert_product(self, out, x, weights, bias, unrouted):
        """`weights` is [E, K, N]."""
        chosen = self.ids.long()
        expected = (x[:, None, None] @ weights[chosen]).squeeze(2) + bias[chosen]
        expected *= exact(self.weights)[..., None] if self.are_weighted else 1
        expected[chosen < 0] = unrouted
        assert_rounded(out.view(expected.shape), expected, absolute=2e-5)


def in_bytes(fields, bits, dim):
    pairs = fields.movedim(dim, 0)
    return (pairs if bits == 8 else pairs[::2] + 16 * pairs[1::2]).movedim(0, dim).to(torch.uint8)


@each_target("moe_wna16_gemm")
@given(st.data(), st.sampled_from([4, 8]), st.sampled_from(FLOATS))
def test_plain_layout(op, data, bits, dtype):
    with Arena(data, op.device) as arena:
        routes, n, k = Routes(arena), arena.choice(2, 24, 134), arena.choice(8, 64, 200)
        groups, has_zeros = arena.choice(1, 2, k // 4), arena.flag()
        x, codes = arena.random([routes.tokens, k], dtype), arena.indices([EXPERTS, n, k], 2**bits)
        scales = arena.values([EXPERTS, n, groups], dtype) / 2**bits
        zeros = arena.indices(scales.shape, 2**bits)
        zeros = zeros if has_zeros else torch.full_like(zeros, 2 ** (bits - 1))
        op(
            x,
            arena.place(in_bytes(codes, bits, 2)),
            arena.place(scales),
            arena.place(in_bytes(zeros, bits, 1)) if has_zeros else None,
            routes.weights if routes.are_weighted else None,
            *routes.aligned,
            *(routes.top_k, routes.block_size, 64, 32, bits),
            out := arena.output([*routes.ids.shape, n], dtype, contiguous=True),
        )
        group_of = torch.arange(k) // (k // groups)
        weights = (codes - zeros[..., group_of]) * exact(scales)[..., group_of]
        routes.assert_product(out, exact(x), weights.mT, torch.zeros(EXPERTS, n), 0)


TYPES = {marlin.UINT4B8: 4, marlin.UINT8B128: 8, marlin.UINT4: 4, marlin.UINT8: 8, marlin.E4M3: 8}


@each_target("moe_wna16_marlin_gemm")
@pytest.mark.parametrize(("type_id", "bits"), TYPES.items())
@given(st.data(), st.sampled_from(FLOATS[1:]))
def test_marlins_layouts(op, type_id, bits, data, dtype):
    with Arena(data, op.device) as arena:
        routes, n, k = Routes(arena), arena.choice(64, 192), arena.choice(32, 96)
        groups, is_int8 = arena.choice(1, 2), type_id != marlin.E4M3 and arena.flag()
        permuted = marlin.wide if groups > 1 and not is_int8 else marlin.narrow
        codes = arena.indices([EXPERTS, k, n], 2**bits)
        scales = stored_scales = (arena.values([EXPERTS, groups, n], dtype) / 2**bits).abs()
        call = dict(a=arena.random([routes.tokens, k], torch.int8 if is_int8 else dtype))
        x = exact(call["a"])
        if is_int8:
            call["a_scales"] = arena.values([routes.tokens, 1], torch.float32) / 100
            if groups > 1:
                scales = arena.indices(scales.shape, 4097, torch.int16)
                stored_scales, call["a_scales"] = scales.view(dtype), call["a_scales"] / 2**20
            x = x * exact(call["a_scales"])

        group_of = torch.arange(k).expand(EXPERTS, k) // (k // groups)
        order = torch.arange(k).expand(EXPERTS, k)
        if not is_int8 and arena.flag():
            order = torch.stack([arena.permutation(k) for _ in range(EXPERTS)])
            call["is_full_k"] = arena.flag()
            group_of = (
                group_of if call["is_full_k"] else arena.indices(order.shape, groups).sort()[0]
            )
            call |= dict(g_idx_or_none=group_of.int(), perm_or_none=order.int())

        def by_channel(terms):
            return exact(terms).take_along_dim(group_of[..., None], 1)

        values = codes - 2 ** (bits - 1)
        if type_id == marlin.E4M3:
            codes[codes % 128 == 127] = 0  # NaN.
            values = exact(codes.to(torch.uint8).view(torch.float8_e4m3fn))
            stored_scales = scales * 2.0 ** (8 if dtype == torch.float16 else 120)
        elif type_id in (marlin.UINT4, marlin.UINT8):
            zeros, call["is_zp_float"] = arena.indices(scales.shape, 2**bits), arena.flag()
            values = codes - by_channel(zeros)
            call["b_zeros_or_none"] = (
                permuted(zeros.to(dtype))
                if call["is_zp_float"]
                else marlin.marlin_zeros(zeros, bits, is_int8)
            )
        bias = arena.values([EXPERTS, n], dtype) * arena.flag()
        call |= dict(
            b_q_weight=torch.stack([marlin.marlin_of(each, bits, is_int8) for each in codes]),
            b_bias_or_none=marlin.narrow(bias) if bias.any() else None,
            b_scales=permuted(stored_scales),
        )
        sevens = torch.full([routes.ids.numel(), n], 7, dtype=dtype)
        op(
            **{name: x.to(op.device) if torch.is_tensor(x) else x for name, x in call.items()},
            workspace=(locks := arena.place(torch.zeros(432).int(), contiguous=True)),
            sorted_token_ids=routes.aligned[0],
            expert_ids=routes.aligned[1],
            num_tokens_past_padded=routes.aligned[2],
            topk_weights=routes.weights,
            **dict(moe_block_size=routes.block_size, top_k=routes.top_k, b_type_id=type_id),
            **dict(mul_topk_weights=routes.are_weighted, size_m=len(x), size_n=n, size_k=k),
            out=(out := arena.place(sevens, written=True, contiguous=True)),
        )
        assert not locks.any()
        weights = (values * by_channel(scales)).take_along_dim(order.argsort()[..., None], 1)
        routes.assert_product(out, x, weights, exact(bias), 7)


@pytest.mark.parametrize("name", ["moe_wna16_gemm", "moe_wna16_marlin_gemm"])
def test_indices_out_of_range_are_skipped(name, device):
    call = every_call(device)[name]
    out = call.get("out", call.get("output"))
    getattr(ops, name)(**call)
    expected = out.view(8, -1).clone()
    expected[2:] = 0
    out.zero_()
    call["sorted_token_ids"][2], call["expert_ids"][1] = -5, 2
    getattr(ops, name)(**call)
    assert torch.equal(out.view(8, -1), expected)


@each_target("moe_wna16_gemm")
@pytest.mark.parametrize("end", [0, 5, 32, 33, 69, 70])
def test_a_long_block_ends_at_its_first_stray_entry(op, end):
    listed = torch.arange(70, dtype=torch.int32)
    listed[end : end + 1] = 70
    x, scales = torch.ones(70, 16).half(), torch.ones(1, 2, 1).half()
    codes, blocks = torch.full([1, 2, 8], 0x99, dtype=torch.uint8), torch.tensor([[0], [100]]).int()
    x, codes, scales, *aligned = (
        each.to(op.device) for each in (x, codes, scales, listed, *blocks)
    )
    out = op(x, codes, scales, None, None, *aligned, 1, 100)
    assert out.view(70, 2).tolist() == [[16, 16]] * end + [[0, 0]] * (70 - end)


@each_target("grouped_linear")
@pytest.mark.parametrize("dtype", FLOATS[1:])
@pytest.mark.parametrize("is_transposed", [False, True])
@pytest.mark.parametrize(
    ("tokens", "experts", "n", "k"),
    [(30, 11, 136, 392), (30, 11, 67, 129), (400, 9, 264, 200), (100, 2, 129, 65), (3, 2, 8, 0)],
)
def test_plain_tiles_add_small_integers_exactly(op, dtype, is_transposed, tokens, experts, n, k):
    generator = torch.Generator().manual_seed(0)
    x, weight, bias = (
        torch.randint(-3, 4, shape, generator=generator).to(op.device, dtype)
        for shape in ([tokens, 2, k], [experts, n, k], [experts, n])
    )
    weight = weight.mT.contiguous().mT if is_transposed else weight
    ids = torch.randint(-1, experts, [tokens, 2], generator=generator)
    ids[::2, 0] = 0  # More than a tile.
    products = torch.einsum("tkc,enc->tken", exact(x), exact(weight)) + exact(bias)
    expected = products.take_along_dim(ids.clamp(min=0)[..., None, None], 2).squeeze(2)
    expected[ids < 0] = 0
    assert_identical(op(x, weight, ids.to(op.device), bias=bias), expected.to(dtype))


@each_target("grouped_linear")
@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("dtype", "step"), [(torch.bfloat16, 1), (torch.float16, 19)])
def test_packed_tiles_pick_out_each_weight(op, name, dtype, step):
    k = 256 if name.endswith("K") else 160
    packed, values = stacked(name, 2, 137, k, op.device)
    x = torch.eye(k, dtype=dtype, device=op.device)[::step]
    ids = torch.arange(2, device=op.device).expand(len(x), 2)
    assert_rounded(op(x, packed, ids), values.permute(2, 0, 1)[::step])


@pytest.mark.parametrize(
    ("name", "argument", "value", "error"),
    [
        ("get_cutlass_moe_mm_data", "num_experts", 0, ValueError),
        ("get_cutlass_moe_mm_data", "n", 2**30, ValueError),
        ("get_cutlass_moe_mm_data", "input_permutation", torch.ones(7).int(), ValueError),
        ("moe_wna16_gemm", "bit", 2, ValueError),
        ("moe_wna16_gemm", "b_scales", torch.ones(2, 16, 3).bfloat16(), ValueError),
        ("moe_wna16_gemm", "b_qzeros", torch.ones(2, 16, 2).byte(), ValueError),
        ("moe_wna16_gemm", "topk_weights", torch.ones(4), ValueError),
        ("moe_wna16_gemm", "block_size_m", 0, ValueError),
        ("moe_wna16_marlin_gemm", "b_type_id", 562949953487106, NotImplementedError),
        ("moe_wna16_marlin_gemm", "b_zeros_or_none", torch.ones(2, 1, 8).int(), ValueError),
        ("moe_wna16_marlin_gemm", "perm_or_none", torch.ones(2, 32).int(), ValueError),
        ("moe_wna16_marlin_gemm", "a_scales", torch.ones(4, 1), ValueError),
        ("moe_wna16_marlin_gemm", "global_scale", torch.ones(2), NotImplementedError),
        ("moe_wna16_marlin_gemm", "size_n", 32, ValueError),
    ],
)
def test_a_bad_argument_is_named(name, argument, value, error):
    with pytest.raises(error, match=f"`{argument}`"):
        getattr(ops, name)(**every_call("cpu")[name] | {argument: value})
