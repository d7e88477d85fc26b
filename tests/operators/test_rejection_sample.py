"""Verifying chains of draft tokens."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.accuracy import assert_identical, exact
from support.arena import Arena
from support.sampling import assert_follows, assert_is_drawn, philox
from support.targets import FLOATS, GPU, each_target, needs_gpu

each_verifier = each_target("rejection_sample")
ACCEPTANCE, REPLACEMENT = 1, 2
# The draws of seed 0 whose uniform numbers, of 24 bits, are the least and the greatest.
LEAST_DRAW, GREATEST_DRAW = 26671379, 26779717
BONUS = 10**6


def verify(op, drafts, target, draft=None, seed=0, **more):
    """Each request has a row of `drafts`, and all have the same distributions."""
    requests, length = drafts.shape
    call = dict(
        draft_tokens=drafts.flatten(),
        cu_num_draft_tokens=length * torch.arange(1, requests + 1),
        target_probs=target.repeat(requests, 1),
        bonus_tokens=torch.full([requests], BONUS),
    )
    call |= {} if draft is None else {"draft_probs": draft.repeat(requests, 1)}
    call = {name: tensor.to(op.device) for name, tensor in call.items()}
    return op(**call, max_drafts=length, seed=seed, **more).cpu()


def chains(counts, vocabulary, generator):
    """Drafts that are near enough to their targets for many to be accepted."""
    logits, noise = torch.randn(2, sum(counts), vocabulary, generator=generator)
    draft = (2 * logits + noise).softmax(1)
    return dict(
        draft_tokens=draft.multinomial(1, generator=generator)[:, 0],
        cu_num_draft_tokens=torch.tensor(counts).cumsum(0),
        target_probs=(2 * logits).softmax(1),
        bonus_tokens=BONUS + torch.arange(len(counts)),
        draft_probs=draft,
    )


@each_verifier
def test_an_impossible_draft_is_rejected_even_by_a_uniform_of_0(op):
    assert philox(0, LEAST_DRAW, ACCEPTANCE) >> 40 == 0
    target, draft = torch.tensor([[[0, 0.25, 0.75]], [[1, 0, 0]]])
    drafts = torch.zeros(4000, 1, dtype=torch.int32)
    tokens = verify(op, drafts, target, draft, offset=LEAST_DRAW)
    assert_follows(tokens[:, 0], exact(target[0]))
    assert (tokens[:, 1] == -1).all()


@each_verifier
@pytest.mark.parametrize("share", [0.25, 0.3, 1e-30])
def test_a_draft_as_likely_as_its_target_passes_the_greatest_uniform(op, share):
    assert philox(0, GREATEST_DRAW, ACCEPTANCE) >> 40 == 2**24 - 1
    probs = torch.tensor([[share, 1 - share]])
    tokens = verify(op, torch.tensor([[0]]), probs, probs, offset=GREATEST_DRAW)
    assert tokens.tolist() == [[0, BONUS]]


@each_verifier
@pytest.mark.parametrize("vocabulary", [5, 600])
@pytest.mark.parametrize("has_draft_probs", [True, False])
def test_what_is_emitted_follows_the_target(op, vocabulary, has_draft_probs):
    call = chains([2], vocabulary, torch.Generator().manual_seed(0))
    target, draft = call["target_probs"], call["draft_probs"]
    # The draft model has the verifier's seed and offsets, which must not bias it.
    drafts = ops.sample_tokens(draft.log().repeat(4000, 1), seed=0).view(4000, 2)
    tokens = verify(op, drafts, target, draft if has_draft_probs else None)
    assert_follows(tokens[:, 0], exact(target[0]))
    second = tokens[:, 1][tokens[:, 0] == drafts[:, 0]]
    assert len(second) > 30
    assert_follows(second, exact(target[1]))


@each_verifier
@given(st.data(), st.sampled_from([1, 7, 512, 1300, 40000]), st.sampled_from(FLOATS))
def test_each_chain_is_the_one_that_the_generator_defines(op, data, vocabulary, dtype):
    with Arena(data, op.device) as arena:
        counts = [arena.integer(0, 3) for _ in range(4)]
        index_dtype = arena.choice(torch.int32, torch.int64)
        call = {
            name: tensor.to(dtype if tensor.is_floating_point() else index_dtype)
            for name, tensor in chains(counts, vocabulary, arena.generator).items()
        }
        drafts, p, q = call["draft_tokens"], exact(call["target_probs"]), exact(call["draft_probs"])
        if arena.flag():
            del call["draft_probs"]
            q = torch.zeros_like(q).scatter(1, drafts.long()[:, None], 1)
        seeds, offsets = arena.indices([2, 4], 2**40)
        is_by_request = arena.flag()
        call["seed"], call["offset"] = (x if is_by_request else x[:1] for x in (seeds, offsets))
        out = arena.output([4, 4], index_dtype)
        op(**{name: arena.place(tensor) for name, tensor in call.items()}, max_drafts=3, out=out)

        for request, tokens in enumerate(out.tolist()):
            first = sum(counts[:request])
            seed = seeds[request if is_by_request else 0].item()
            offset = (offsets[request] - first if is_by_request else offsets[0]).item()
            for n in range(first, first + counts[request]):
                token, draft = tokens.pop(0), drafts[n]
                if philox(seed, offset + n, ACCEPTANCE) / 2**64 * q[n, draft] >= p[n, draft]:
                    excess = (p[n] - q[n]).clamp(min=0)
                    bits = philox(seed, offset + n, REPLACEMENT)
                    assert_is_drawn(token, excess / excess.sum(), bits)
                    break
                assert token == draft
            else:
                assert tokens.pop(0) == BONUS + request
            assert tokens == [-1] * len(tokens)


@each_verifier
def test_a_greedy_request_emits_the_best_tokens(op):
    target = ops.filter_logits(torch.tensor([[0.0, 2, 1], [3, 2, 1]]), 0, return_probs=True)
    tokens = verify(op, torch.tensor([[1, 0], [1, 2], [2, 0]]), target)
    assert tokens.tolist() == [[1, 0, BONUS], [1, 0, -1], [1, -1, -1]]


@each_verifier
def test_drafts_and_targets_that_leave_no_excess(op):
    probs = torch.tensor([[0.0, 1]])
    assert verify(op, torch.tensor([[0], [-1], [2]]), probs, probs).tolist() == [[1, -1]] * 3
    assert verify(op, torch.tensor([[0]]), 0 * probs).tolist() == [[-1, -1]]


@each_verifier
def test_a_step_with_no_drafts_emits_the_bonus_tokens(op):
    tokens = verify(op, torch.empty(2, 0, dtype=torch.int32), torch.empty(0, 5))
    assert tokens.tolist() == [[BONUS]] * 2


@needs_gpu
def test_the_gpu_emits_what_the_cpu_emits():
    call = chains([0, 1, 4, 2] * 50, 20000, torch.Generator().manual_seed(0))
    cpu, gpu = (
        ops.rejection_sample(**{name: x.to(each) for name, x in call.items()}, max_drafts=4, seed=3)
        for each in ("cpu", GPU)
    )
    assert_identical(gpu, cpu)


@needs_gpu
def test_the_gpu_clamps_chains_that_are_out_of_range():
    drafts, ends, bonuses = torch.tensor([[1, 1, 1], [-5, 99, 2], [7, 8, 9]], device=GPU)
    target = torch.tensor([[0.0, 1]] * 3, device=GPU)
    tokens = ops.rejection_sample(drafts, ends, target, bonuses, 2, seed=0)
    assert tokens.tolist() == [[7, -1, -1], [1, 1, 8], [9, -1, -1]]
