"""Streams, CUDA graphs and devices."""

import functools
import os
import sys
import time

import pytest
import torch

from infini import ops
from infini.ops import _scratch
from support.builds import run
from support.calls import NAMES, SERVING, cloned, same_tensors, sample_calls, tensors_of
from support.graphs import DriverGraph
from support.targets import GPU, PLATFORM, needs_aten, needs_gpu

pytestmark = [needs_gpu, pytest.mark.skipif(GPU != "cuda", reason="uses torch.cuda")]

LONG_CYCLES = 200_000_000


@pytest.fixture(params=["torch", "library"])
def scratch_owner(request, monkeypatch):
    if request.param == "library":
        monkeypatch.setattr(_scratch, "_torch_caches", lambda _: False)


def scramble(call):
    for tensor in tensors_of(call).values():
        if tensor.is_cuda and tensor.is_floating_point():
            tensor.copy_(torch.randn_like(tensor, dtype=torch.float32))  # float8 has no `normal_`.


@pytest.mark.parametrize("name", NAMES)
def test_a_captured_call_follows_its_inputs(name, scratch_owner):
    function, call = getattr(ops, name), sample_calls("cuda")[name]
    function(**call)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        function(**call)
    for _ in range(2):
        scramble(call)
        expected = cloned(call)
        function(**expected)
        graph.replay()
        assert same_tensors(call, expected)


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize("explicit", [False, True])
def test_a_call_waits_its_turn_and_never_synchronizes(name, explicit):
    function, ready = getattr(ops, name), sample_calls("cuda")[name]
    expected, call = cloned(ready), cloned(ready)
    function(**expected)
    scramble(call)
    torch.cuda.synchronize()
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        torch.cuda._sleep(LONG_CYCLES)
        for key, tensor in tensors_of(call).items():
            tensor.copy_(ready[key])
        if not explicit:
            function(**call)
    if explicit:
        function(**call, stream=stream.cuda_stream)
    assert not stream.query()
    stream.synchronize()
    assert same_tensors(call, expected)


@pytest.mark.parametrize("slot", [0, pytest.param(8, marks=needs_aten)])
@pytest.mark.parametrize("stream", [0, 1])
def test_streams_0_and_1_are_the_default_stream(stream, slot):
    x, out = torch.zeros(2, 4, device="cuda")
    torch.cuda._sleep(LONG_CYCLES)
    x.fill_(1)
    with torch.cuda.stream(torch.cuda.Stream()):
        ops.add(x, x, out, stream=stream, implementation_index=slot)
    assert out.tolist() == [2] * 4


def test_replays_draw_afresh_when_the_offset_advances():
    logits, out = (
        torch.zeros(1, 1000, device="cuda"),
        torch.zeros(1, dtype=torch.int32, device="cuda"),
    )
    offset, step = torch.tensor([0], device="cuda"), torch.tensor([1], device="cuda")
    fixed = logits, torch.tensor([0]), torch.tensor([1.0]), None, "top_k_first", True, False
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        with pytest.raises(ValueError, match="`seed` must be given during a graph capture"):
            ops.top_k_top_p_sampling_from_logits(*fixed, out=out)
        ops.top_k_top_p_sampling_from_logits(*fixed, 7, offset, out)
        ops.add(offset, step, offset)

    def series():
        offset.zero_()
        return [graph.replay() or out.item() for _ in range(100)]

    first = series()
    assert len(set(first)) > 80
    assert series() == first


@pytest.mark.skipif(torch.cuda.device_count() < 2, reason="needs two GPUs")
@pytest.mark.parametrize("name", NAMES)
def test_a_device_that_is_not_current(name):
    here, there = sample_calls("cuda:0")[name], sample_calls("cuda:1")[name]
    getattr(ops, name)(**here)
    getattr(ops, name)(**there)
    assert torch.cuda.current_device() == 0
    assert all(torch.equal(x.cpu(), there[key].cpu()) for key, x in tensors_of(here).items())
    with pytest.raises(ValueError, match=f"must be on {PLATFORM}:0"):
        ops.add(*(torch.ones(1, device=f"cuda:{index}") for index in (0, 1)))


@needs_aten
@pytest.mark.parametrize("name", SERVING)
@pytest.mark.parametrize("is_null", [False, True])
def test_an_aten_slot_runs_on_the_given_stream_and_not_on_torch_s(name, is_null):
    function = functools.partial(getattr(ops, name), implementation_index=8)
    ready = sample_calls("cuda")[name]
    ready |= {key: tensor.cuda() for key, tensor in tensors_of(ready).items()}
    expected, call = cloned(ready), cloned(ready)
    ours = torch.cuda.default_stream() if is_null else torch.cuda.Stream()
    torch.cuda.synchronize()
    function(**expected, stream=ours.cuda_stream)
    scramble(call)
    torch.cuda.synchronize()
    with torch.cuda.stream(ours):
        torch.cuda._sleep(LONG_CYCLES)
        for key, tensor in tensors_of(call).items():
            tensor.copy_(ready[key])
    # On torch's current stream, the call would run before its inputs arrive.
    with torch.cuda.stream(current := torch.cuda.Stream()):
        function(**call, stream=ours.cuda_stream)
        assert torch.cuda.current_stream() == current
    assert not ours.query()
    torch.cuda.synchronize()
    assert same_tensors(call, expected)


def private_pools():
    torch.cuda.synchronize()
    torch.cuda.empty_cache()
    return {each["segment_pool_id"] for each in torch.cuda.memory_snapshot()} - {(0, 0)}


@needs_aten
@pytest.mark.skipif(not torch.version.cuda, reason="uses NVIDIA's driver")
def test_a_capture_that_torch_did_not_begin_keeps_its_temporaries():
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x, weight = torch.randn(64, 512, device="cuda"), torch.ones(512, device="cuda")
        expected, out = ops.rms_norm(x, weight, 0.0, implementation_index=8), torch.zeros_like(x)
        graph = DriverGraph(
            stream,
            lambda: [ops.rms_norm(x, weight, 0.0, out, implementation_index=8) for _ in "ab"],
        )
        later = [torch.full_like(x, 7) for _ in range(32)]
        graph.replay()
        assert torch.equal(out, expected)
        assert (torch.stack(later) == 7).all()
        graph.destroy()


@needs_aten
@pytest.mark.skipif(PLATFORM != "nvidia", reason="others' graphs keep their memory")
def test_only_a_living_graph_of_another_s_has_a_pool_of_ours():
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        x = torch.randn(64, 512, device="cuda")
        work = functools.partial(ops.rms_norm, x, x[0], 0.0, x.clone(), implementation_index=8)
        work()
        before = private_pools()
        for _ in range(10):
            DriverGraph(stream, work).destroy()
            time.sleep(0.01)  # The driver reports it from a thread of its own.
        with torch.cuda.graph(graph := torch.cuda.CUDAGraph()):
            work()
        assert private_pools() - before == {graph.pool()}


@pytest.mark.skipif(PLATFORM != "nvidia", reason="the others never use pools")
def test_streams_need_no_memory_pools():
    command = [
        sys.executable,
        "-m",
        "pytest",
        "-q",
        __file__,
        "-k",
        "waits_its_turn or share_scratch",
    ]
    run(*command, env=os.environ | {"INFINI_OPS_MEMORY_POOLS": "0"})


def test_streams_do_not_share_scratch_memory(scratch_owner):
    logits = torch.randn(4, 64, 50000, device="cuda")
    fixed = torch.tensor([20]), torch.tensor([0.9]), None, "top_k_first", True, False, 3, 0
    expected = [ops.top_k_top_p_sampling_from_logits(each, *fixed) for each in logits]
    streams, results = [torch.cuda.Stream() for _ in logits], []
    torch.cuda.synchronize()
    for stream, each in zip(streams, logits, strict=True):
        with torch.cuda.stream(stream):
            torch.cuda._sleep(LONG_CYCLES // 4)
            results.append([ops.top_k_top_p_sampling_from_logits(each, *fixed) for _ in range(50)])
    torch.cuda.synchronize()
    assert (torch.stack(list(map(torch.stack, results)), 1) == torch.stack(expected)).all()


@pytest.mark.parametrize("writer", [torch, ops], ids=["torch", "ours"])
@pytest.mark.parametrize("rows", [1, 40])
def test_an_early_launch_sees_weights_that_were_just_written(writer, rows):
    x = torch.ones(rows, 1024, device="cuda", dtype=torch.bfloat16) / 1024
    weight, one = torch.zeros(2, 8192, 1024, device="cuda", dtype=torch.bfloat16)
    results = torch.empty(100, rows, 8192, device="cuda", dtype=torch.bfloat16)
    one.fill_(1)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for out in results:
            writer.add(weight, one, out=weight)
            ops.linear(x, weight, out=out)
    graph.replay()
    assert (results == torch.arange(1, 101, device="cuda").view(-1, 1, 1)).all()


@pytest.mark.parametrize("writer", [torch.add, ops.add])
@pytest.mark.parametrize("written", ["x", "weight"])
@pytest.mark.parametrize("rows", [1, 40, 512])
def test_an_early_int8_product_sees_the_factor_that_was_just_written(writer, written, rows):
    x, weight = (torch.ones(each, 1024, device="cuda", dtype=torch.int8) for each in (rows, 8192))
    factor = x if written == "x" else weight
    one, scale = torch.ones_like(factor), torch.ones(1, device="cuda") / 32
    results = torch.empty(100, rows, 8192, device="cuda", dtype=torch.bfloat16)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for out in results:
            writer(factor, one, out=factor)
            ops.cutlass_scaled_mm(x, weight.T, scale, scale, None, out.dtype, out)
    graph.replay()
    assert (results == torch.arange(2, 102, device="cuda").view(-1, 1, 1)).all()


@pytest.mark.parametrize(("size", "between"), [(16, 0), (128, 0), (16, 1), (16, 3), (16, 70)])
def test_a_product_sees_weights_that_an_earlier_one_wrote(size, between):
    swap = torch.eye(size, device="cuda", dtype=torch.bfloat16).roll(1, 0)
    start = torch.randn(size, size, device="cuda", dtype=torch.bfloat16)
    result, aside = start.clone(), torch.empty_like(start)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for _ in range(4 * size):  # Each pair shifts rows and columns by one.
            result = ops.linear(swap, result)
            for _ in range(between):
                ops.linear(start, swap, out=aside)
    graph.replay()
    assert torch.equal(result, start)


def test_graphs_do_not_share_scratch_memory(scratch_owner):
    def capture():
        call, graph = sample_calls("cuda")["flash_attn_with_kvcache"], torch.cuda.CUDAGraph()
        scramble(call)
        with torch.cuda.graph(graph):
            for _ in range(50):
                ops.flash_attn_with_kvcache(**call)
        return call, graph

    for _ in range(4):
        captured = [capture() for _ in range(3)]
        for _, graph in captured:
            with torch.cuda.stream(torch.cuda.Stream()):
                graph.replay()
        torch.cuda.synchronize()
        for call, _ in captured:
            assert torch.equal(call.pop("out"), ops.flash_attn_with_kvcache(**call))
