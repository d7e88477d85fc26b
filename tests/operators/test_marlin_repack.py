"""The repacking operators, against Marlin's layout as a permutation of dimensions."""

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from infini import ops
from support.arena import Arena
from support.marlin import EVENS_FIRST, marlin_of
from support.quantized import words_of
from support.targets import each_target

NO_ORDER = torch.empty(0, dtype=torch.int32)


def drawn(arena):
    bits, is_a_8bit = arena.choice(4, 8), arena.flag()
    k, n = arena.choice(0, 1, 2, 5) * (32 if is_a_8bit else 16), arena.choice(64, 128, 320)
    generator = torch.Generator().manual_seed(k + n)
    return torch.randint(2**bits, [k, n], generator=generator), (k, n, bits, is_a_8bit)


@each_target("gptq_marlin_repack")
@given(st.data())
def test_gptq(op, data):
    with Arena(data, op.device) as arena:
        codes, (k, n, bits, is_a_8bit) = drawn(arena)
        order = torch.randperm(k, generator=torch.Generator().manual_seed(k)).int()
        order = order if not is_a_8bit and arena.flag() else NO_ORDER
        words = words_of(codes.T, bits).T
        words = words.contiguous() if arena.flag() else words
        out = op(words.to(op.device), order.to(op.device), k, n, bits, is_a_8bit)
        moved = codes[order] if len(order) else codes
        assert torch.equal(out.cpu(), marlin_of(moved, bits, is_a_8bit))


@each_target("awq_marlin_repack")
@given(st.data())
def test_awq(op, data):
    with Arena(data, op.device) as arena:
        codes, (k, n, bits, is_a_8bit) = drawn(arena)
        out = op(words_of(codes, bits, EVENS_FIRST[bits]).to(op.device), k, n, bits, is_a_8bit)
        assert torch.equal(out.cpu(), marlin_of(codes, bits, is_a_8bit))


@pytest.mark.parametrize(
    ("is_a_8bit", "first"), [(False, [0x0591C480, 0x80497C38]), (True, [0x63524130, 0xA7968574])]
)
def test_known_words(is_a_8bit, first):
    codes = (torch.arange(32) + torch.arange(64)[:, None] // 2) % 13
    out = ops.gptq_marlin_repack(words_of(codes, 4).T, NO_ORDER, 32, 64, 4, is_a_8bit)
    assert (out[0, :2].long() % 2**32).tolist() == first


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        (dict(size_k=24), "`size_k` must be a multiple of 16"),
        (dict(size_k=48, is_a_8bit=True), "`size_k` must be a multiple of 32"),
        (dict(size_n=-64), "`size_n` must be a multiple of 64"),
        (dict(size_n=128), r"`b_q_weight` must have shape \[4, 128\]"),
        (dict(num_bits=3), "`num_bits` must be 4 or 8"),
        (dict(is_a_8bit=True), "`perm` must be empty"),
        (dict(perm=torch.arange(31).int()), r"`perm` must have shape \[32\]"),
        (dict(perm=torch.arange(1, 33).int()), "`perm`.* 32"),
    ],
)
def test_a_bad_call_writes_nothing(changes, message):
    out = torch.full([2, 128], 7, dtype=torch.int32)
    call = dict(b_q_weight=torch.zeros(4, 64).int(), perm=torch.arange(32).int(), out=out)
    call |= dict(size_k=32, size_n=64, num_bits=4, is_a_8bit=False)
    with pytest.raises((ValueError, IndexError), match=message):
        ops.gptq_marlin_repack(**call | changes)
    assert (out == 7).all()
