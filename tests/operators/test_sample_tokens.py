"""From logits to tokens in one call."""

import math

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, assert_rounded, exact
from support.arena import Arena
from support.calls import cloned, same_tensors
from support.sampling import (
    assert_follows,
    assert_is_drawn,
    distribution,
    packed,
    penalized,
    philox,
)
from support.targets import DOUBLES, FLOATS, GPU, each_target, needs_gpu

each_sampler = each_target("sample_tokens")
PENALTIES = ("repetition_penalty", "frequency_penalty", "presence_penalty")


def requests(rows, vocabulary, spread=2.0, seed=0):
    """A batch with everything on, and settings that differ by row."""
    generator = torch.Generator().manual_seed(seed)

    def below(end, *shape):
        return torch.randint(end, [rows, *shape], generator=generator)

    def among(*options):
        return torch.tensor(options)[below(len(options))]

    is_allowed = below(4, vocabulary) > 0
    is_allowed[:, -1] = True
    return dict(
        logits=spread * torch.randn(rows, vocabulary, generator=generator),
        temperature=among(0.0, 0.7, 1.0, 1.5),
        top_k=among(0, 0, 5, 50, 190, 1024),
        top_p=among(1.0, 0.31, 0.93),
        min_p=among(0.0, 0.0, 0.05),
        seed=below(2**62),
        offset=below(2**40),
        bitmask=packed(is_allowed),
        bias=torch.randn(rows, vocabulary, generator=generator),
        prompt_tokens=below(vocabulary + 1, 30),
        output_tokens=below(vocabulary + 1, 20),
        repetition_penalty=among(1.0, 1.3),
        frequency_penalty=among(0.0, 0.4),
        presence_penalty=among(0.0, -0.6),
    )


def on(device, call):
    return {name: tensor.to(device) for name, tensor in call.items()}


def shares_of(call, row):
    own = {name: tensor[row].cpu() for name, tensor in call.items()}
    tokens = torch.arange(len(own["logits"]))
    is_allowed = own["bitmask"][tokens // 32] >> tokens % 32 & 1 == 1
    logits = exact(own["logits"]).masked_fill(~is_allowed, -math.inf) + own["bias"]
    penalties = (own[name].item() for name in PENALTIES)
    logits = penalized(logits, own["prompt_tokens"], own["output_tokens"], *penalties)
    heat, min_p = own["temperature"], own["min_p"]
    return distribution(logits, own["top_k"], own["top_p"], temperature=heat, min_p=min_p)


@each_sampler
@pytest.mark.parametrize("varied", ["seed", "offset"])
@pytest.mark.parametrize(
    ("vocabulary", "k", "p", "min_p"),
    [
        (50, 0, 1, 0),
        (333, 0, 1, 0.02),
        (333, 40, 0.8, 0),
        (1500, 0, 0.95, 0),
        (1500, 600, 0.9, 1e-3),
    ],
)
def test_draws_follow_the_distribution_with_everything_on(op, varied, vocabulary, k, p, min_p):
    settings = dict(temperature=1.3, top_k=k, top_p=p, min_p=min_p)
    settings |= dict(zip(PENALTIES, (1.3, 0.4, 0.6), strict=True))
    one = requests(1, vocabulary) | {name: torch.tensor([x]) for name, x in settings.items()}
    one |= {name: one[name].float() for name in ("top_p", "min_p")}
    many = {name: x.expand(4000, *x.shape[1:]) for name, x in on(op.device, one).items()}
    tokens = op(**many | {varied: torch.arange(4000)})
    assert_follows(tokens.cpu(), shares_of(one, 0))


@each_sampler
@given(
    st.data(),
    st.sampled_from([1, 9, 1000, 5003, 40000, 151936]),
    st.sampled_from([*FLOATS, *DOUBLES]),
    st.sampled_from([0.1, 2, 5]),
)
def test_each_draw_is_the_one_that_its_request_defines(op, data, vocabulary, dtype, spread):
    with Arena(data, op.device) as arena:
        call = requests(3, vocabulary, spread, arena.integer(0, 1000))
        call["logits"] = call["logits"].to(dtype)
        # The settings may stay on the host. The arena sees that no input changes.
        placed = {
            name: tensor if tensor.ndim == 1 and arena.flag() else arena.place(tensor)
            for name, tensor in call.items()
        }
        out = arena.output([3], arena.choice(torch.int32, torch.int64))
        op(**placed, out=out)
        for row, token in enumerate(out.tolist()):
            bits = philox(call["seed"][row].item(), call["offset"][row].item())
            assert_is_drawn(token, shares_of(call, row), bits)


@each_sampler
def test_a_request_s_draws_do_not_depend_on_its_batch(op):
    call = on(op.device, requests(40, 9001))  # Odd, so that the rows' alignments differ.
    together = op(**call, num_logprobs=3)
    for rows in ([7], [39, 0], list(range(38, 0, -3))):
        apart = op(**{name: tensor[rows] for name, tensor in call.items()}, num_logprobs=3)
        for part, whole in zip(apart, together, strict=True):
            assert_identical(part, whole[rows])


@each_sampler
def test_one_seed_draws_what_the_plain_sampler_draws(op):
    call = on(op.device, requests(60, 3000))
    call = {name: call[name] for name in ("logits", "temperature", "top_k", "top_p")}
    plain = ops.top_k_top_p_sampling_from_logits(**call, seed=5, offset=9)
    assert_identical(op(**call, seed=5, offset=9), plain)


@needs_gpu
@pytest.mark.parametrize("spread", [0.1, 2, 5])
def test_the_gpu_draws_what_the_cpu_draws(spread):
    call = requests(300, 20000, spread)
    assert_identical(ops.sample_tokens(**on(GPU, call)), ops.sample_tokens(**call))


@each_sampler
@pytest.mark.parametrize("settings", [{}, {"temperature": 0}, {"top_k": 50}, {"top_p": 0.9}])
def test_a_row_with_nothing_allowed_gives_minus_one(op, settings):
    logits, is_allowed = torch.zeros(4, 32000), torch.ones(4, 32000, dtype=torch.bool)
    logits[0], logits[1], is_allowed[2:] = -math.inf, math.nan, False
    is_allowed[3, 31007] = True
    call = on(op.device, dict(logits=logits, bitmask=packed(is_allowed)))
    tokens, logprobs, _ = op(**call, **settings, seed=0, num_logprobs=0, processed_logprobs=True)
    assert tokens.tolist() == [-1, -1, -1, 31007]
    assert logprobs.flatten().tolist() == [-math.inf] * 3 + [0]
    assert op(call["logits"][:2], **settings, seed=0).tolist() == [-1, -1]


@each_sampler
@pytest.mark.parametrize("processed", [False, True])
def test_logprobs_are_of_the_logits_or_of_what_was_drawn_from(op, processed):
    call = on(op.device, requests(12, 700))
    before = cloned(call)
    tokens, logprobs, names = op(**call, num_logprobs=4, processed_logprobs=processed)
    assert same_tensors(call, before)
    assert_identical(tokens, op(**call))
    expected = exact(call["logits"]).log_softmax(1)
    if processed:
        expected = torch.stack([shares_of(call, row) for row in range(12)]).log()
    best = expected.argsort(descending=True, stable=True)[:, :4]
    assert names.tolist() == torch.cat([tokens.cpu()[:, None], best], 1).tolist()
    assert_rounded(logprobs, expected.gather(1, names.cpu().long()), absolute=4e-6)


@each_sampler
@pytest.mark.parametrize("temperature", [1e-37, 1e-39, 1e-44, 1e-300])
def test_a_tiny_temperature_is_sure_of_the_best_token(op, temperature):
    logits = torch.tensor([[40.0, 50, 45], [-50, -45, -40]], device=op.device)
    tokens, logprobs, names = op(logits, temperature, num_logprobs=1, processed_logprobs=True)
    assert tokens.tolist() == [1, 2]
    assert names.tolist() == [[1, 1], [2, 2]]
    assert logprobs.tolist() == [[0, 0], [0, 0]]


@each_sampler
def test_filtering_for_logprobs_leaves_the_logits(op):
    logits = torch.tensor([[1.0, 2, 3]], device=op.device)
    _, logprobs, _ = op(logits, top_k=1, num_logprobs=2, processed_logprobs=True)
    assert logprobs.tolist() == [[0, 0, -math.inf]]
    assert logits.tolist() == [[1, 2, 3]]


@each_sampler
def test_penalties_that_are_off_need_no_history(op):
    logits = torch.tensor([[1.0, 3, 2]], device=op.device)
    off = dict(zip(PENALTIES, (1, 0, 0), strict=True))
    assert op(logits, temperature=0, **off).tolist() == [1]


@each_sampler
def test_a_batch_may_be_empty(op):
    results = op(**on(op.device, requests(0, 100)), num_logprobs=2, processed_logprobs=True)
    assert [each.shape for each in results] == [(0,), (0, 3), (0, 3)]


@each_sampler
def test_without_a_seed_each_call_draws_afresh(op):
    logits = torch.zeros(20, 1000, device=op.device)
    assert op(logits).tolist() != op(logits).tolist()


@needs_gpu
@pytest.mark.skipif(GPU != "cuda", reason="uses torch.cuda")
def test_a_replay_follows_every_setting():
    call, graph = on(GPU, requests(8, 5000)), torch.cuda.CUDAGraph()
    reports = dict(num_logprobs=2, processed_logprobs=True)
    ops.sample_tokens(**call, **reports)
    with torch.cuda.graph(graph):
        with pytest.raises(ValueError, match="`seed` must be given during a graph capture"):
            ops.sample_tokens(call["logits"])
        results = ops.sample_tokens(**call, **reports)
    for seed in (1, 2):
        for name, tensor in requests(8, 5000, seed=seed).items():
            call[name].copy_(tensor)
        graph.replay()
        for result, expected in zip(results, ops.sample_tokens(**call, **reports), strict=True):
            assert_identical(result, expected)
