"""The samplers on long rows of every kind, since a GPU picks its method by the row."""

import itertools
import math

import pytest
import torch

from infini import ops
from support.accuracy import assert_identical, assert_rounded
from support.sampling import assert_is_drawn, cleaned, distribution, packed, philox
from support.targets import GPU, each_target, needs_gpu


def first_is(value, logits):
    return logits.index_fill(0, torch.tensor([0]), value)


KINDS = {
    "nearly level": lambda x: x / 100,
    "a dummy model's": lambda x: x / 1e5,
    "very flat": lambda x: x / 10,
    "flat": lambda x: x,
    "peaked": lambda x: 6 * x,
    "many ties": lambda x: (x + 12).bfloat16().float(),
    "level": torch.zeros_like,
    "rising": lambda x: 2 * x.sort().values,
    "falling by Zipf's law": lambda x: x / 4 - 1.2 * torch.arange(1, len(x) + 1).log(),
    "one peak on a plain": lambda x: first_is(math.log(19 * len(x)), x / 10),
    "few allowed": lambda x: first_is(1, x.where(x > 3.5, -math.inf)),
    "masked by a number": lambda x: x.where(torch.arange(len(x)) < 700, -1e30),
    "huge": lambda x: 1e6 + x,
    "with NaN": lambda x: x.where(x.abs() > 0.5, math.nan),
}
# Temperature, top-k, top-p and min-p.
SETTINGS = [
    *((heat, 0, p, 0) for heat in (1, 0.6, 1e-4) for p in (1, 0.47, 0.93, 0.9999)),
    *((1.2, k, p, 0) for k in (1, 2, 50, 200, 1024, 2000, 2100, 5000, 40000) for p in (1, 0.87)),
    *((1, k, p, 0.02) for k in (0, 50, 3000) for p in (1, 0.93)),
]
each_kind = pytest.mark.parametrize("kind", KINDS)


def batch(kind, vocabulary, device):
    """One row, with each of the settings."""
    row = KINDS[kind](torch.randn(vocabulary, generator=torch.Generator().manual_seed(vocabulary)))
    columns = zip(*SETTINGS, strict=True)
    call = dict(zip(("temperature", "top_k", "top_p", "min_p"), columns, strict=True))
    call = {name: torch.tensor(values, device=device) for name, values in call.items()}
    return call | dict(logits=row.to(device).expand(len(SETTINGS), -1))


@each_target("sample_tokens")
@each_kind
def test_each_draw_is_the_one_that_its_request_defines(op, kind):
    call = batch(kind, 33000, op.device)
    tokens = op(**call, seed=7).tolist()
    for draw, (heat, k, _, min_p) in enumerate(SETTINGS):
        p = call["top_p"][draw].item()
        shares = distribution(call["logits"][0], k, p, temperature=heat, min_p=min_p)
        assert_is_drawn(tokens[draw], shares, philox(7, draw))


@needs_gpu
@each_kind
@pytest.mark.parametrize("vocabulary", [4096, 4097, 50257, 128256, 262144])
def test_the_gpu_agrees_with_the_cpu(kind, vocabulary):
    cpu, gpu = batch(kind, vocabulary, "cpu"), batch(kind, vocabulary, GPU)
    assert_identical(ops.sample_tokens(**gpu, seed=3), ops.sample_tokens(**cpu, seed=3))
    for probs in (False, True):
        assert_identical(*(ops.filter_logits(**call, return_probs=probs) for call in (gpu, cpu)))
    del cpu["min_p"], gpu["min_p"]
    joint = dict(filter_apply_order="joint", seed=3)
    assert_identical(
        *(ops.top_k_top_p_sampling_from_logits(**call, **joint) for call in (gpu, cpu))
    )


@needs_gpu
@pytest.mark.parametrize("index_dtype", [torch.int32, torch.int64])
@pytest.mark.parametrize("history", [0, 1, 385, 40000])
def test_the_gpu_adjusts_as_the_cpu_does(history, index_dtype):
    """As in real text, most tokens have low ids, and some recur thousands of times."""
    generator, rows = torch.Generator().manual_seed(history), len(SETTINGS)

    def text(length):
        return (70000 ** torch.rand(rows, length, generator=generator) - 2).to(index_dtype)

    call = batch("flat", 66000, "cpu") | dict(
        bitmask=packed(torch.rand(rows, 66000, generator=generator) < 0.9),
        bitmask_rows=torch.randint(rows, [rows], generator=generator),
        bias=torch.randn(rows, 900, generator=generator),
        bias_tokens=text(900),
        prompt_tokens=text(2 * history),
        output_tokens=text(history),
    )
    rest = dict(repetition_penalty=1.3, frequency_penalty=-0.001, presence_penalty=0.2, seed=1)
    on_gpu = {name: tensor.to(GPU) for name, tensor in call.items()}
    gpu, cpu = (ops.sample_tokens(**each, **rest, num_logprobs=3) for each in (on_gpu, call))
    assert_identical(gpu[2], cpu[2])
    assert_rounded(gpu[1], cpu[1].double())


@needs_gpu
@pytest.mark.skipif(GPU != "cuda", reason="uses torch.cuda")
def test_a_replay_follows_each_row_to_another_method():
    call, graph = batch("peaked", 40000, GPU), torch.cuda.CUDAGraph()
    ops.sample_tokens(**call, seed=1)
    with torch.cuda.graph(graph):
        tokens = ops.sample_tokens(**call, seed=1)
    for _ in range(3):
        for name in ("temperature", "top_k", "top_p", "min_p"):
            call[name].copy_(call[name].roll(11))
        graph.replay()
        on_cpu = {name: tensor.cpu() for name, tensor in call.items()}
        assert_identical(tokens, ops.sample_tokens(**on_cpu, seed=1))


@needs_gpu
@pytest.mark.parametrize("spread", [0.01, 0.05, 0.1])
@pytest.mark.parametrize("rows", [1, 140])
def test_the_gpu_agrees_however_many_blocks_share_a_row(rows, spread):
    logits = spread * torch.randn(rows, 128256, generator=torch.Generator().manual_seed(0))
    call = dict(top_p=torch.linspace(0.5, 0.99, rows), seed=2)
    assert_identical(*(ops.sample_tokens(x, **call) for x in (logits.to(GPU), logits)))


@needs_gpu
def test_the_gpu_agrees_with_the_cpu_past_a_million_tokens():
    logits = 3 * torch.randn(4, 2_200_000, generator=torch.Generator().manual_seed(0))
    for seed in range(3):
        call = dict(top_k=torch.tensor([0, 0, 50, 1]), top_p=torch.tensor([1, 0.9] * 2), seed=seed)
        assert_identical(*(ops.sample_tokens(x, **call) for x in (logits.to(GPU), logits)))


@each_target("filter_logits")
def test_odds_are_exact_to_float32_over_their_whole_range(op):
    logits = torch.stack([torch.zeros(20000), -torch.linspace(0, 22, 20000)], 1)
    probs = op(logits.to(op.device), top_p=1 - 1e-15, return_probs=True).cpu().double()
    odds = probs[:, 1] / probs[:, 0]
    # A float32 exponent of up to 32 is itself good to only 1e-6, and masses are whole numbers.
    torch.testing.assert_close(odds, logits[:, 1].double().exp(), rtol=1e-6, atol=2**-32)


@each_target("token_logprobs")
@each_kind
def test_logprobs(op, kind):
    for vocabulary, count in itertools.product([5000, 128256], [0, 5, 100, 4096]):
        logits = batch(kind, vocabulary, op.device)["logits"][:1]
        logprobs, names = op(logits, torch.tensor([9], device=op.device), count)
        best = cleaned(logits).argsort(descending=True, stable=True)[0, :count]
        assert names.tolist() == [[9, *best.tolist()]]
        assert_rounded(logprobs, cleaned(logits).log_softmax(1).gather(1, names.cpu()))
