"""The sampler's steps, each as an operator of its own."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena
from support.sampling import cleaned, distribution, packed, penalized
from support.targets import DOUBLES, FLOATS, GPU, each_target, needs_gpu

INF = math.inf
dtypes = st.sampled_from([*FLOATS, *DOUBLES])
vocabularies = st.sampled_from([1, 9, 32, 1000, 4097, 20011])


def random_logits(arena, rows, vocabulary, dtype):
    """Flat or peaked, maybe with many ties, and with tokens that are not allowed."""
    values = arena.values([rows, vocabulary], torch.float32) * arena.choice(0.1, 1, 4)
    values = values.round() if arena.flag() else values
    values[:, 1::5] = arena.choice(-INF, math.nan, -1)
    return values.to(dtype)


def by_row(arena, rows, *options):
    """Each row's value, and the argument that gives them."""
    if arena.flag():
        value = arena.choice(*options)
        return [value] * rows, value
    values = torch.tensor([arena.choice(*options) for _ in range(rows)])
    return values.tolist(), arena.place(values) if arena.flag() else values


@each_target("adjust_logits")
def test_penalties_count_each_token_once(op):
    logits = torch.tensor([[2.0, -2, 1]], device=op.device)
    history = torch.tensor([[0, 0, 1, 1]], device=op.device)
    for name in ("prompt_tokens", "output_tokens"):
        assert op(logits, **{name: history}, repetition_penalty=2).tolist() == [[1, -4, 1]]
    costs = dict(frequency_penalty=0.5, presence_penalty=0.25)
    assert op(logits, output_tokens=history, **costs).tolist() == [[0.75, -3.25, 1]]
    unseen = op(logits, prompt_tokens=history, output_tokens=history[:, :0], **costs)
    assert unseen.tolist() == [[2, -2, 1]]


@each_target("adjust_logits")
@given(st.data(), vocabularies, dtypes, st.sampled_from([torch.int32, torch.int64]))
def test_adjust_logits(op, data, vocabulary, dtype, index_dtype):
    with Arena(data, op.device) as arena:
        rows = arena.choice(1, 3)
        logits = random_logits(arena, rows, vocabulary, dtype)
        expected, call = cleaned(logits), {}

        def tokens():
            """With padding on both sides of the vocabulary."""
            return arena.indices([rows, arena.choice(0, 5, 700)], vocabulary + 2, index_dtype) - 1

        if masks := arena.choice(None, "all", "some"):
            targets = torch.arange(rows) if masks == "all" else arena.permutation(rows + 1)[1:]
            is_allowed = arena.values([rows, vocabulary], torch.bool)
            for target, allowed in zip(targets, is_allowed, strict=True):
                expected[target : target + 1, ~allowed] = -INF
            call["bitmask"] = packed(is_allowed)
            if masks == "some":
                call["bitmask_rows"] = targets.to(index_dtype)

        shape = arena.choice(None, [vocabulary], [rows, vocabulary], "listed")
        if shape == "listed":
            call["bias_tokens"] = listed = tokens()
            call["bias"] = arena.values(listed.shape, arena.choice(*FLOATS))
            for row in range(rows):
                biases = dict(zip(listed[row].tolist(), call["bias"][row].tolist(), strict=True))
                for token in biases.keys() - {-1, vocabulary}:
                    expected[row, token] += biases[token]
        elif shape:
            call["bias"] = arena.values(shape, arena.choice(*FLOATS))
            expected += exact(call["bias"])

        call["prompt_tokens"], call["output_tokens"] = prompt, output = tokens(), tokens()
        call = {name: arena.place(tensor) for name, tensor in call.items()}
        repetition, call["repetition_penalty"] = by_row(arena, rows, 1.0, 1.25, 0.5)
        frequency, call["frequency_penalty"] = by_row(arena, rows, 0.0, 0.125, -0.5)
        presence, call["presence_penalty"] = by_row(arena, rows, 0.0, 0.75, -2.0)
        out = arena.output(logits.shape, torch.float32)
        op(arena.place(logits), **call, out=out)
        each_row = zip(expected, prompt, output, repetition, frequency, presence, strict=True)
        assert_rounded(out, torch.stack([penalized(*each) for each in each_row]), absolute=4e-6)


@each_target("adjust_logits")
def test_no_bias_brings_a_masked_token_back(op):
    logits, bias = torch.tensor([[[1.0, 2, 3]], [[INF, 0, -INF]]], device=op.device)
    bitmask = torch.tensor([[0b110]], dtype=torch.int32, device=op.device)
    assert op(logits, bitmask=bitmask, bias=bias).tolist() == [[-INF, 2, -INF]]


@each_target("adjust_logits")
@pytest.mark.parametrize("kind", ["repetition", "frequency", "presence"])
def test_a_penalty_of_nan_is_none(op, kind):
    logits = torch.tensor([[2.0, -2, 1]], device=op.device)
    call = {"output_tokens": torch.tensor([[0, 1]]), f"{kind}_penalty": torch.tensor([math.nan])}
    assert_identical(op(logits, **{name: x.to(op.device) for name, x in call.items()}), logits)


@each_target("adjust_logits")
def test_adjusting_gives_no_negative_zero(op):
    assert not op(torch.full([1, 3], -0.0, device=op.device)).signbit().any()


@each_target("adjust_logits")
def test_a_token_is_not_known_by_its_low_word(op):
    history = torch.tensor([[2**32, 1 - 2**32, 2]], device=op.device)
    logits = torch.ones(1, 3, device=op.device)
    assert op(logits, output_tokens=history, presence_penalty=1).tolist() == [[1, 1, 0]]


@needs_gpu
def test_a_gpu_refuses_lists_that_are_too_wide_together():
    logits, tokens = torch.ones(1, 3, device=GPU), torch.zeros(1, 32768, device=GPU).int()
    call = dict(bias=tokens.float(), bias_tokens=tokens, presence_penalty=1)
    assert ops.adjust_logits(logits, **call, output_tokens=tokens[:, 3:]).tolist() == [[0, 1, 1]]
    with pytest.raises(NotImplementedError, match="`bias_tokens` times those of `output_tokens`"):
        ops.adjust_logits(logits, **call, output_tokens=tokens)


@each_target("filter_logits")
@given(st.data(), vocabularies, dtypes, st.booleans())
def test_filter_logits(op, data, vocabulary, dtype, return_probs):
    with Arena(data, op.device) as arena:
        logits, call = random_logits(arena, 3, vocabulary, dtype), {}
        heat, call["temperature"] = by_row(arena, 3, 1.0, 0.75, 2.0, 0.0)
        k, call["top_k"] = by_row(arena, 3, 0, 1, 7, 300, 5000)
        p, call["top_p"] = by_row(arena, 3, 1.0, 0.31, 0.93)
        min_p, call["min_p"] = by_row(arena, 3, 0.0, 0.02, 0.4, 1.0)
        out = arena.output(logits.shape, torch.float32)
        op(arena.place(logits), **call, return_probs=return_probs, out=out)
        for row, result in enumerate(out):
            # A token within rounding of the nucleus's edge may be on either side.
            fewest, most = (
                distribution(logits[row], k[row], share, temperature=heat[row], min_p=min_p[row])
                for share in ([1, 1] if p[row] == 1 else [p[row] - 1e-6, p[row] + 1e-6])
            )
            is_kept = result.cpu() > (0 if return_probs else -INF)
            assert is_kept[fewest > (1e-9 if return_probs else 0)].all()
            assert not is_kept[most == 0].any()
            expected = cleaned(logits[row]).masked_fill(~is_kept, -INF) / (heat[row] or 1)
            assert_rounded(result, expected.softmax(0) if return_probs else expected)


@each_target("filter_logits")
@pytest.mark.parametrize("k", [1, 3, 1024, 4999])
def test_top_k_keeps_exactly_k_of_a_tie(op, k):
    kept = op(torch.ones(1, 5000, device=op.device), top_k=k)[0].isfinite().nonzero()
    assert kept.flatten().tolist() == list(range(k))


@each_target("filter_logits")
def test_top_p_is_measured_against_what_min_p_and_top_k_leave(op):
    logits = torch.tensor([[0.4, 0.3, 0.2, 0.1]], device=op.device).log()
    for more, count in (({}, 3), ({"min_p": 0.4}, 2), ({"top_k": 3}, 2)):
        assert op(logits, top_p=0.75, **more).isfinite().sum() == count


@each_target("filter_logits")
def test_filtering_rows_that_are_not_finite(op):
    logits = torch.tensor([[-INF, math.nan, -INF], [INF, 5, INF]], device=op.device)
    assert op(logits, top_p=0.9).tolist() == [[-INF] * 3, [INF, -INF, INF]]
    assert op(logits, return_probs=True).tolist() == [[0, 0, 0], [0.5, 0, 0.5]]


@each_target("filter_logits")
@pytest.mark.parametrize("temperature", [1e-44, 1e-39, 2e-38, 1e-30, 0.5, 1e38, INF])
@pytest.mark.parametrize("min_p", [0, 0.1])
def test_no_temperature_parts_masked_logits_from_probabilities(op, temperature, min_p):
    rows = [[30, 20, 30, -INF], [-20, -30, -40, -20], [0, -1, 0, -9], [9, INF, -INF, INF]]
    rows += [[3e38, 2e38, 3e38, 0], [-3e38, -2e38, -INF, -2e38]]
    call = dict(logits=torch.tensor(rows, device=op.device), temperature=temperature, min_p=min_p)
    masked = exact(op(**call))
    assert (masked == INF).nonzero().tolist() == [[3, 1], [3, 3]]
    assert_rounded(op(**call, return_probs=True), masked.clamp(max=1e300).softmax(1))
    if min_p > 0:
        assert masked[3, 0] == -INF


@each_target("filter_logits")
@pytest.mark.parametrize("filters", [{"top_k": 50}, {"top_p": 0.9}, {"min_p": 0.01}])
def test_filtering_in_place(op, filters):
    logits = 3 * torch.randn(3, 9001, generator=torch.Generator().manual_seed(0)).to(op.device)
    expected = op(logits, **filters, return_probs=True)
    op(logits, **filters, return_probs=True, out=logits)
    assert_identical(logits, expected)


@each_target("token_logprobs")
@given(st.data(), vocabularies, dtypes, st.sampled_from([torch.int32, torch.int64]))
def test_token_logprobs(op, data, vocabulary, dtype, index_dtype):
    with Arena(data, op.device) as arena:
        logits = random_logits(arena, 3, vocabulary, dtype)
        count = min(arena.choice(0, 1, 20, 4096), vocabulary)
        tokens = arena.indices([3], vocabulary, index_dtype)
        logprobs = arena.output([3, 1 + count], torch.float32)
        names = arena.output([3, 1 + count], index_dtype)
        op(arena.place(logits), arena.place(tokens), count, logprobs, names)
        best = cleaned(logits).argsort(descending=True, stable=True)[:, :count]
        expected = torch.cat([tokens[:, None], best], 1)
        assert_identical(names, expected.to(index_dtype))
        assert_rounded(logprobs, cleaned(logits).log_softmax(1).gather(1, expected))


@each_target("token_logprobs")
def test_logprobs_of_padding_and_of_rows_that_are_not_finite(op):
    logits = torch.tensor([[0, 0], [0, 0], [-INF, math.nan], [3, INF]], device=op.device)
    logprobs, names = op(logits, torch.tensor([-1, 2, 1, 0], device=op.device), 1)
    assert names.tolist() == [[-1, 0], [2, 0], [1, 0], [0, 1]]
    assert logprobs[:, 0].tolist() == [-INF] * 4
    assert logprobs[:, 1].tolist() == pytest.approx([-math.log(2)] * 2 + [-INF, 0])


@each_target("token_logprobs")
def test_a_long_tail_counts_in_the_logprobs(op):
    logits = torch.full([1, 262144], -17.0)
    logits[0, 0] = 0
    logprobs, _ = op(logits.to(op.device), torch.tensor([0], device=op.device))
    assert_rounded(logprobs, exact(logits).log_softmax(1)[:, :1], absolute=2e-5)
