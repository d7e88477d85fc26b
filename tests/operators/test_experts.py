"""`fused_moe` and `grouped_linear`, against each route's own products in float64."""

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from infini import ops
from support.accuracy import assert_identical, exact
from support.arena import Arena
from support.experts import FORMATS, WIDE_FORMATS, stacked
from support.targets import FLOATS, each_target

each_layer, each_product = each_target("fused_moe"), each_target("grouped_linear")
floats = st.sampled_from(FLOATS)
# Tokens, choices and experts.
routings = st.sampled_from([(1, 4, 8), (1, 1, 1), (3, 2, 5), (20, 3, 4), (90, 2, 3), (7, 2, 60)])
widths = st.sampled_from([64, 1, 5, 40, 200, 424])
halves = st.sampled_from([torch.bfloat16, torch.float16])
# For each size of tile, partly filled and in several bands, and for a sort by several blocks.
tiled_routings = st.sampled_from(
    [
        (1, 4, 6),
        (1, 40, 3),
        (2, 2, 4),
        (16, 5, 2),
        (40, 2, 6),
        (100, 2, 2),
        (470, 3, 3),
        (1400, 2, 1),
    ]
)
ROUNDING = {torch.float32: 2**-21, torch.float16: 2**-11, torch.bfloat16: 2**-8}


def clamped_gate(gate, up, alpha=1.702, limit=7.0):
    gate = gate.clamp(max=limit)
    return gate * torch.sigmoid(alpha * gate) * (up.clamp(-limit, limit) + 1)


GATES = {
    "silu": lambda gate, up: functional.silu(gate) * up,
    "gelu": lambda gate, up: functional.gelu(gate) * up,
    "gelu_tanh": lambda gate, up: functional.gelu(gate, approximate="tanh") * up,
    "swigluoai": clamped_gate,
}


def routes(arena, tokens, choices, experts):
    """The arguments that route, and the expert that they give each route, or -1."""
    dtype, expert_map = arena.choice(torch.int32, torch.int64), None
    if arena.flag():
        expert_map = arena.indices([experts + 3], experts + 1, dtype) - 1
    count, skips = experts if expert_map is None else len(expert_map), int(arena.flag())
    ids = arena.indices([tokens, choices], count + skips, dtype) - skips
    if expert_map is None:
        return dict(topk_ids=arena.place(ids)), ids.long()
    chosen = expert_map[ids].where(ids >= 0, -1).long()
    return dict(topk_ids=arena.place(ids), expert_map=arena.place(expert_map)), chosen


def product(x, slack, weight, bias, chosen, unit):
    """Of [T, K, C], which may be off by `slack`. Gives the result, and how far that may be off."""
    result = x.new_zeros(*chosen.shape, weight.shape[1])
    spread = torch.zeros_like(result)
    for expert in set(chosen.flatten().tolist()) - {-1}:
        own = chosen == expert
        result[own] = x[own] @ weight[expert].T + (0 if bias is None else exact(bias[expert]))
        # A GPU may round each quantized weight to the dtype.
        spread[own] = ((slack + unit * x.abs())[own].square() @ weight[expert].T.square()).sqrt()
    return result, unit * result.abs() + 4 * spread + 1e-7


def assert_layer(op, arena, dtype, routing, gate_up, down, **options):
    """Each weight is what the operator takes, and its values."""
    (tokens, choices, experts), (_, hidden, width) = routing, down[1].shape
    routed, chosen = routes(arena, *routing)
    x = arena.random([tokens, hidden], dtype)
    weights = arena.random([tokens, choices], arena.choice(torch.float32, dtype))
    has_biases, interleaved, on_input = arena.flag(), arena.flag(), arena.flag()
    biases = [
        arena.random([experts, n], dtype) if has_biases else None for n in (2 * width, hidden)
    ]
    residual = arena.random([tokens, hidden], dtype) if arena.flag() else None
    activation, out = arena.choice(*GATES), arena.output([tokens, hidden], dtype)
    op(
        *(x, gate_up[0], down[0], weights),
        **routed,
        gate_up_bias=biases[0],
        down_bias=biases[1],
        residual=residual,
        activation=activation,
        interleaved=interleaved,
        weight_on_input=on_input,
        **options,
        out=out,
    )

    unit, scales = ROUNDING[dtype], exact(weights)[..., None]
    inputs = exact(x)[:, None] * (scales if on_input else torch.ones_like(scales))
    first, slack = product(inputs, unit * inputs.abs(), gate_up[1], biases[0], chosen, unit)
    (gate, up), (gate_slack, up_slack) = (
        (each[..., 0::2], each[..., 1::2]) if interleaved else each.chunk(2, -1)
        for each in (first, slack)
    )
    gated = GATES[activation](gate, up)
    # No gate's slope reaches 1.2.
    slack = 1.2 * gate_slack * (up.abs() + 1) + gate.abs() * up_slack + unit * gated.abs()
    second, slack = product(gated, slack, down[1], biases[1], chosen, unit)
    scales = torch.ones_like(scales) if on_input else scales
    expected = (second * scales).sum(1) + (0 if residual is None else exact(residual))
    allowed = (slack * scales.abs()).sum(1) + unit * expected.abs() + 1e-7
    assert ((exact(out) - expected).abs() <= allowed).all()


def plain(arena, dtype, *shape):
    values = (arena.values(shape, torch.float64) / math.sqrt(shape[-1])).to(dtype)
    is_transposed = arena.choice(False, False, True)
    return arena.place(values.mT).mT if is_transposed else arena.place(values), values.double()


@each_layer
@settings(max_examples=2 * settings().max_examples)
@given(st.data(), floats, routings, widths, widths)
def test_a_layer(op, data, dtype, routing, hidden, width):
    with Arena(data, op.device) as arena:
        gate_up = plain(arena, dtype, routing[2], 2 * width, hidden)
        down = plain(arena, dtype, routing[2], hidden, width)
        assert_layer(op, arena, dtype, routing, gate_up, down)


@each_layer
@pytest.mark.parametrize("name", FORMATS)
@settings(max_examples=settings().max_examples // 6)
@given(st.data(), floats, st.sampled_from([(1, 2, 3), (5, 2, 3), (40, 2, 2)]))
def test_a_quantized_layer(op, name, data, dtype, routing):
    with Arena(data, op.device) as arena:
        sizes = [256, 512] if name.endswith("K") else [96, 480]
        hidden, width = arena.choice(*sizes), arena.choice(*sizes)
        gate_up = stacked(name, routing[2], 2 * width, hidden, op.device)
        down = stacked(name, routing[2], hidden, width, op.device)
        assert_layer(op, arena, dtype, routing, gate_up, down)


@each_layer
@settings(max_examples=2 * settings().max_examples)
@given(
    st.data(),
    halves,
    tiled_routings,
    st.sampled_from([8, 72, 264]),
    st.sampled_from([8, 136, 1096]),
)
def test_a_layer_of_aligned_rows(op, data, dtype, routing, hidden, width):
    with Arena(data, op.device, tidy=True) as arena:
        gate_up = plain(arena, dtype, routing[2], 2 * width, hidden)
        down = plain(arena, dtype, routing[2], hidden, width)
        assert_layer(op, arena, dtype, routing, gate_up, down)


@each_layer
@pytest.mark.parametrize("name", ["awq", "float8", "mxfp4", "nvfp4", "Q8_0", *WIDE_FORMATS])
@settings(max_examples=settings().max_examples // 3)
@given(st.data(), halves, tiled_routings)
def test_a_quantized_layer_of_aligned_rows(op, name, data, dtype, routing):
    with Arena(data, op.device, tidy=True) as arena:
        sizes = [(384, 128), (128, 1152)] if name in WIDE_FORMATS else [(288, 96), (32, 1056)]
        hidden, width = arena.choice(*sizes)
        gate_up = stacked(name, routing[2], 2 * width, hidden, op.device)
        down = stacked(name, routing[2], hidden, width, op.device)
        assert_layer(op, arena, dtype, routing, gate_up, down)


@each_layer
@settings(max_examples=4)
@given(st.data(), st.sampled_from([(3, 8, 4096), (3000, 7, 1100)]))
def test_a_layer_of_very_many_experts(op, data, routing):
    with Arena(data, op.device, tidy=True) as arena:
        gate_up, down = (plain(arena, torch.bfloat16, routing[2], n, 8) for n in (16, 8))
        assert_layer(op, arena, torch.bfloat16, routing, gate_up, down)


@each_layer
@settings(max_examples=2)
@given(st.data())
def test_gpt_oss_s_width(op, data):
    with Arena(data, op.device) as arena:
        gate_up, down = (stacked("mxfp4", 2, *each, op.device) for each in ((64, 2880), (2880, 32)))
        assert_layer(op, arena, torch.bfloat16, (3, 2, 2), gate_up, down)


@each_product
@settings(max_examples=2 * settings().max_examples)
@pytest.mark.parametrize("tidy", [False, True])
@given(st.data(), widths, st.sampled_from([None] * 8 + list(FORMATS)))
def test_a_grouped_product(op, tidy, data, n, name):
    with Arena(data, op.device, tidy) as arena:
        dtype = arena.draw(halves if tidy else floats)
        tokens, choices, experts = arena.draw(tiled_routings if tidy else routings)
        if name:
            experts = min(experts, 4)
            weight, values = stacked(name, experts, n, 768, op.device)
        else:
            weight, values = plain(arena, dtype, experts, n, arena.draw(widths))
        routed, chosen = routes(arena, tokens, choices, experts)
        x = arena.random([tokens, *arena.choice([], [choices]), values.shape[2]], dtype)
        bias = arena.random([experts, n], dtype) if arena.flag() else None
        out = arena.output([tokens, choices, n], dtype)
        op(x, weight, **routed, bias=bias, out=out)
        inputs = exact(x).view(tokens, -1, values.shape[2]).expand(-1, choices, -1)
        expected, allowed = product(inputs, 0, values, bias, chosen, ROUNDING[dtype])
        assert ((exact(out) - expected).abs() <= allowed).all()


@each_product
@pytest.mark.parametrize("name", ["Q4_0", "Q6_K", "gptq in activation order"])
def test_int8_input_gives_each_route_what_quantized_linear_does(op, name):
    packed, _ = stacked(name, 3, 424, 256, op.device)
    generator = torch.Generator().manual_seed(0)
    x, ids = torch.randn(9, 256, generator=generator), torch.randint(3, [9, 2], generator=generator)
    x, ids = x.to(op.device), ids.to(op.device)
    out = op(x, packed, ids, int8_input=True)
    for expert in range(3):
        alone = ops.quantized_linear(x, *(each[expert] for each in packed), int8_input=True)
        own = ids == expert
        torch.testing.assert_close(out[own], alone[:, None].expand_as(out)[own], rtol=0, atol=1e-4)


def small_layer(device, tokens=5, experts=3, hidden=8, width=4, choices=2):
    generator = torch.Generator().manual_seed(0)
    call = dict(
        input=torch.randn(tokens, hidden, generator=generator),
        gate_up=torch.randn(experts, 2 * width, hidden, generator=generator),
        down=torch.randn(experts, hidden, width, generator=generator),
        topk_weights=torch.rand(tokens, choices, generator=generator),
        topk_ids=torch.randint(experts, [tokens, choices], generator=generator),
    )
    return {name: each.to(device) for name, each in call.items()}


@each_layer
@pytest.mark.parametrize(("on_input", "expected"), [(False, 1.7616), (True, 0.7311)])
def test_where_the_weight_is_applied(op, on_input, expected):
    def full(value, *shape):
        return torch.full(shape, value, device=op.device)

    weights = full(1.0, 1, 2, 1), full(1.0, 1, 1, 1), full(0.5, 1, 1)
    out = op(full(2.0, 1, 1), *weights, full(0, 1, 1), weight_on_input=on_input)
    assert out.item() == pytest.approx(expected, abs=5e-5)


@each_layer
@pytest.mark.parametrize("options", [{}, dict(alpha=0.5, limit=2.0), dict(limit=math.inf)])
def test_the_clamped_gate(op, options):
    values = torch.tensor([-30, -7.5, -1, 0, 3, 6.9, 7.5, 30, math.nan])
    x = torch.cartesian_prod(values, values)
    weights = torch.eye(2)[None], torch.ones(1, 2, 1), torch.ones(len(x), 1)
    tensors = x, *weights, torch.zeros(len(x), 1, dtype=torch.int32)
    out = op(*(each.to(op.device) for each in tensors), activation="swigluoai", **options)
    expected = clamped_gate(*x.double().T, **options)
    torch.testing.assert_close(exact(out[:, 0]), expected, rtol=1e-5, atol=1e-7, equal_nan=True)


@each_layer
def test_what_is_skipped_is_not_read(op):
    call = small_layer(op.device)
    call["topk_ids"][call["topk_ids"] == 1] = -1
    expected = op(**call)
    call["gate_up"][1] = call["down"][1] = math.nan
    call["topk_weights"][call["topk_ids"] < 0] = math.nan
    assert_identical(op(**call), expected)


@each_layer
def test_a_token_that_is_not_finite_spoils_no_other(op):
    call = small_layer(op.device, tokens=40)
    expected = op(**call)
    call["input"][3, 0], expected[3] = math.nan, math.nan
    assert_identical(op(**call), expected)


@each_layer
@pytest.mark.parametrize("empty", ["tokens", "choices", "width", "hidden"])
def test_empty_sums_leave_the_residual(op, empty):
    call = small_layer(op.device, **{empty: 0})
    assert_identical(op(**call, residual=call["input"]), call["input"])


@each_layer
def test_ranks_with_a_map_each_add_up_to_the_layer(op):
    call, total = small_layer(op.device, experts=5), 0
    for own in (slice(0, 2), slice(2, 5)):
        expert_map = torch.full([5], -1, dtype=torch.int32, device=op.device)
        expert_map[own] = torch.arange(own.stop - own.start)
        weights = {name: call[name][own] for name in ("gate_up", "down")}
        total += op(**call | weights, expert_map=expert_map)
    torch.testing.assert_close(total, op(**call), rtol=1e-5, atol=1e-5)


@each_layer
def test_more_tokens_than_one_pass_holds(op):
    call = small_layer(op.device, tokens=5, hidden=4, width=4096, choices=4)
    expected = op(**call).repeat(260, 1)  # 256 MB of intermediate results.
    call |= {name: call[name].repeat(260, 1) for name in ("input", "topk_weights", "topk_ids")}
    op(**call, out=call["input"])
    torch.testing.assert_close(call["input"], expected, rtol=1e-4, atol=1e-2)


def half_layer(device, **sizes):
    call = small_layer(device, **sizes)
    return call | {name: call[name].bfloat16() / 8 for name in ("input", "gate_up", "down")}


@each_layer
@pytest.mark.parametrize("tokens", [1, 20, 900])
def test_a_repeated_call_gives_the_same_bits(op, tokens):
    call = half_layer(op.device, tokens=tokens, experts=6, hidden=256, width=1024, choices=3)
    expected = op(**call)
    for _ in range(10 if op.device != "cpu" else 1):
        assert_identical(op(**call), expected)


@each_layer
@pytest.mark.parametrize("tokens", [1, 20, 300])
def test_the_tensor_cores_keep_what_is_not_finite_to_itself(op, tokens):
    call = half_layer(op.device, tokens=tokens, experts=4, hidden=72, width=40, choices=3)
    call["topk_ids"][call["topk_ids"] == 1] = call["topk_ids"][:, 0] = -1
    expected = op(**call)
    call["gate_up"][1] = call["down"][1] = math.nan
    call["topk_weights"][call["topk_ids"] < 0] = math.nan
    call["input"][1::7] = math.nan
    is_spoilt = (torch.arange(tokens, device=op.device) % 7 == 1) & (call["topk_ids"] >= 0).any(1)
    assert_identical(op(**call), expected.masked_fill(is_spoilt[:, None], math.nan))


@each_layer
def test_int8_input_leaves_plain_weights_exact(op):
    call = small_layer(op.device)
    assert_identical(op(**call, int8_input=True), op(**call))


def test_the_cpu_s_bits_do_not_depend_on_its_threads():
    call, results = small_layer("cpu", tokens=50, experts=6, hidden=400, width=300), []
    try:
        for threads in (1, 2, 5):
            ops.set_num_threads(threads)
            results.append(ops.fused_moe(**call))
    finally:
        ops.set_num_threads(0)
    assert all(torch.equal(each, results[0]) for each in results)


@each_target("moe_fused_dense")
def test_the_original_s_name(op):
    call = small_layer(op.device)
    call["topk_ids"] = call["topk_ids"].int()
    aligned = ops.moe_align_block_size(call["topk_ids"], None, 3, 16)
    biases = call["gate_up"][..., 0], call["down"][..., 0]
    out = torch.empty_like(call["input"])
    op(out, *call.values(), *aligned, 16, *biases)
    assert_identical(out, ops.fused_moe(**call, gate_up_bias=biases[0], down_bias=biases[1]))
    op(out, *call.values(), *aligned, 16)
    assert_identical(out, ops.fused_moe(**call))


@each_layer
@pytest.mark.parametrize(
    ("changes", "error", "message"),
    [
        (dict(gate_up=torch.ones(3, 7, 8)), ValueError, r"`gate_up` must hold .*\[3, 7, 8\]"),
        (dict(gate_up=torch.ones(8, 8)), ValueError, "`gate_up` must have 3 dimensions"),
        (dict(gate_up=torch.ones(0, 8, 8)), ValueError, "from 1 to 4096 experts"),
        (dict(down=torch.ones(3, 4, 8)), ValueError, r"`down` must hold weights of \[3, 8, 4\]"),
        (dict(down=torch.ones(3, 8, 4).half()), TypeError, "`down` must have dtype float32"),
        (dict(down_bias=torch.ones(8)), ValueError, r"`down_bias` must have shape \[3, 8\]"),
        (dict(topk_ids=torch.zeros(5, 2)), TypeError, "`topk_ids`"),
        (dict(topk_ids=torch.zeros(4, 2).int()), ValueError, "`topk_ids` must have shape"),
        (dict(topk_weights=torch.ones(5, 3)), ValueError, "`topk_weights` must have shape"),
        (dict(expert_map=torch.zeros(1, 3).int()), ValueError, "`expert_map`"),
        (dict(activation="relu"), ValueError, '`activation` must be .* got "relu"'),
        (dict(limit=0.0), ValueError, "`limit` must be positive"),
    ],
)
def test_bad_arguments(op, changes, error, message):
    changes = {key: x.to(op.device) if torch.is_tensor(x) else x for key, x in changes.items()}
    with pytest.raises(error, match=message):
        op(**small_layer(op.device) | changes)


@each_product
def test_bad_packed_weights(op):
    packed, _ = stacked("Q8_0", 2, 16, 32, op.device)
    x, ids = torch.ones(1, 32, device=op.device), torch.zeros(1, 1, device=op.device).int()
    for weight, message in [
        (packed[:4], "five of packed weights, got a list of 4"),
        ([], "got a list of 0"),
        ([each[0] for each in packed], r"`weight\[0\]` must have 3 dimensions"),
        ([*packed[:2], packed[2][:1], *packed[3:]], r"`weight\[2\]` must have 3 dimensions"),
        ([*packed[:2], packed[2][:, :8], *packed[3:]], "in each expert of `weight`"),
    ]:
        with pytest.raises(ValueError, match=message):
            op(x, weight, ids)


@each_layer
@pytest.mark.parametrize("unknown", [3, -2, 2**40])
def test_an_unknown_expert_is_refused_on_the_cpu_and_skipped_on_a_gpu(op, unknown):
    call = small_layer(op.device)
    call["topk_ids"][4, 1] = -1
    expected = op(**call)
    call["topk_ids"][4, 1] = unknown
    if op.device != "cpu":
        return assert_identical(op(**call), expected)
    out = expected.clone()
    with pytest.raises(ValueError, match=f"`topk_ids`.*{unknown}"):
        op(**call, out=out)
    assert_identical(out, expected)
