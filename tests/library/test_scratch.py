"""Who owns a call's scratch memory."""

import gc

import numpy as np
import pytest
import torch

from infini import ops
from support.calls import cloned, same_tensors, sample_calls
from support.graphs import DriverGraph
from support.targets import PLATFORM, needs_gpu

MIB = 1 << 20
needs_nvidia = pytest.mark.skipif(PLATFORM != "nvidia", reason="uses NVIDIA's driver")


def gated_product(rows=4096):
    """Its product, of 8 KiB a row, passes through scratch memory."""
    x, weight = (torch.randn(each, 64, device="cuda").bfloat16() for each in (rows, 4096))
    return dict(input=x, weight=weight, gated=True, out=x.new_empty(rows, 2048))


def borrowed_from_torch(work):
    gc.collect()  # An earlier test's tensors, freed during the work, would count as borrowed.
    torch.cuda.reset_peak_memory_stats()
    work()
    return torch.cuda.max_memory_allocated() - torch.cuda.memory_allocated()


@pytest.mark.parametrize("size", [0, 300, 64 * MIB])
def test_no_result_depends_on_the_workspace(device, size):
    room = torch.empty(size + 2, dtype=torch.uint8, device=device)
    for name, call in sample_calls(device).items():
        expected = cloned(call)
        getattr(ops, name)(**expected)
        room[:MIB] = room[-1] = 0xFF
        getattr(ops, name)(**call, workspace=room[1:-1])
        assert same_tensors(call, expected), name
        assert room[0] == room[-1] == 0xFF, name


def test_a_workspace_that_could_do_harm_is_refused():
    room = np.ones(64, np.float32)
    x, frozen = room[:8], np.frombuffer(bytes(8), np.uint8)
    for workspace, cause in [
        (frozen, "writable"),
        (room[8::2], "contiguous"),
        (room[7:], "apart"),
    ]:
        with pytest.raises(ValueError, match=f"cat: `workspace`: must .*{cause}"):
            ops.cat([x[::-1]], workspace=workspace)
    with pytest.raises(TypeError, match="relu: `workspace`: must be a tensor"):
        ops.relu(x, workspace=1024)
    assert ops.relu(x, workspace=room[8:]).sum() == 8


def test_a_traced_call_takes_a_workspace():
    def relu(x, room):
        return ops.relu(x, workspace=room)

    x = torch.randn(8)
    compiled = torch.compile(relu, backend="aot_eager", fullgraph=True)
    assert torch.equal(compiled(x, torch.empty(8)), x.relu())


@needs_gpu
def test_a_workspace_must_be_on_the_call_s_device():
    with pytest.raises(ValueError, match="`workspace`: must be on the device"):
        ops.relu(torch.ones(1, device="cuda"), workspace=torch.empty(256))


@needs_gpu
def test_scratch_comes_from_the_workspace_and_then_from_torch():
    call, room = gated_product(), torch.empty(128 * MIB, dtype=torch.uint8, device="cuda")
    current = torch.cuda.current_stream().cuda_stream
    assert borrowed_from_torch(lambda: ops.fused_linear(**call)) >= 32 * MIB
    assert borrowed_from_torch(lambda: ops.fused_linear(**call, stream=current)) >= 32 * MIB
    assert borrowed_from_torch(lambda: ops.fused_linear(**call, workspace=room)) == 0
    # torch would reuse the memory before another stream had finished with it.
    other = torch.cuda.Stream()
    assert borrowed_from_torch(lambda: ops.fused_linear(**call, stream=other.cuda_stream)) == 0
    other.synchronize()


@needs_gpu
def test_scratch_comes_from_cupy_s_pool():
    cupy = pytest.importorskip("cupy")
    x, weight = cupy.ones((4096, 64), "float16"), cupy.ones((4096, 64), "float16")
    out, pool = cupy.empty((4096, 2048), "float16"), cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        ops.fused_linear(x, weight, gated=True, out=out)
    assert pool.total_bytes() >= 32 * MIB
    assert pool.used_bytes() == 0
    assert (out == 64 * 64).all()


@needs_gpu
def test_torch_s_out_of_memory_error_gets_through():
    call = gated_product(1 << 16)
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + 64 * MIB
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.mem_get_info()[1])
    try:
        with pytest.raises(torch.OutOfMemoryError):
            ops.fused_linear(**call)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


@needs_gpu
def test_graphs_that_share_a_pool_share_scratch_and_give_it_back():
    call, pool = gated_product(), torch.cuda.graph_pool_handle()
    ops.fused_linear(**call)
    expected = call["out"].clone()

    def pool_size():
        torch.cuda.empty_cache()
        segments = torch.cuda.memory_snapshot()
        return sum(each["total_size"] for each in segments if each["segment_pool_id"] == pool)

    graphs, sizes = [torch.cuda.CUDAGraph() for _ in range(8)], set()
    for graph in graphs:
        with torch.cuda.graph(graph, pool):
            ops.fused_linear(**call)
        sizes.add(pool_size())
    assert len(sizes) == 1
    assert sizes.pop() >= 32 * MIB
    for graph in graphs:
        call["out"].zero_()
        graph.replay()
        assert torch.equal(call["out"], expected)
    del graph, graphs
    assert pool_size() == 0


@needs_gpu
@needs_nvidia
def test_a_capture_that_torch_did_not_begin_takes_no_memory_of_torch_s():
    with torch.cuda.stream(stream := torch.cuda.Stream()):
        call = gated_product()
        graph = DriverGraph(stream, lambda: ops.fused_linear(**call))
        later = [torch.full([32 * MIB], 7, dtype=torch.uint8, device="cuda") for _ in range(4)]
        graph.replay()
        assert all((each == 7).all() for each in later)
        assert torch.equal(call.pop("out"), ops.fused_linear(**call))
        graph.destroy()
