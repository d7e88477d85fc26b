"""`torch.ops.infini`, and the operators under torch.compile and torch.export."""

import pytest
import torch
from torch._subclasses.fake_tensor import FakeTensorMode
from torch.utils._pytree import tree_leaves, tree_map_only

from infini import ops
from infini.ops._signatures import overloads_of
from support.calls import HAND_WRITTEN, cloned, every_call, same_tensors
from support.processes import run_python
from support.targets import needs_aten

CASES = list(every_call("cpu"))


def operator_of(case):
    return case.partition("/")[0]


def without_outputs(name, call):
    outputs = {each.name for form in overloads_of(name) for each in form if each.output}
    return {key: value for key, value in call.items() if key not in outputs}


def test_every_hand_written_operator_has_a_sample_and_is_registered():
    assert set(map(operator_of, CASES)) == set(HAND_WRITTEN)
    ops.register_with_torch()
    assert all(hasattr(torch.ops.infini, name) for name in HAND_WRITTEN)


class Recorder(torch.utils._python_dispatch.TorchDispatchMode):
    def __torch_dispatch__(self, function, types, values=(), keywords=None):
        if function.namespace == "infini":
            self.function = function
        return function(*values, **keywords or {})


def traced(name, call):
    """The result of a call on fake tensors, and the overload of `torch.ops` that it came to."""
    with FakeTensorMode() as mode, Recorder() as recorder:
        result = getattr(ops, name)(**tree_map_only(torch.Tensor, mode.from_tensor, call))
    return result, recorder.function


@pytest.mark.parametrize("case", CASES)
def test_opcheck(case, device, monkeypatch):
    # It finds what a call has written with this, which takes no float8.
    def allclose(*tensors, torchs=torch.allclose, **options):
        return torchs(*(x.float() if x.itemsize == 1 else x for x in tensors), **options)

    monkeypatch.setattr(torch, "allclose", allclose)
    name, call = operator_of(case), every_call(device)[case]
    _, function = traced(name, call)
    defaults = {each.name: each.default for form in overloads_of(name) for each in form}
    names = [each.name for each in function._schema.arguments if not each.kwarg_only]
    results = torch.library.opcheck(function, [(defaults | call)[each] for each in names])
    assert set(results.values()) == {"SUCCESS"}


@pytest.mark.parametrize("case", CASES)
def test_fake_outputs_are_like_the_real_ones(case):
    name = operator_of(case)
    call = without_outputs(name, every_call("cpu")[case])

    def outcome(run):
        try:
            return [(each.shape, each.dtype) for each in tree_leaves(run()) if each is not None]
        except TypeError as error:
            return "is missing" in str(error)

    expected = outcome(lambda: getattr(ops, name)(**cloned(call)))
    assert expected is not False
    assert outcome(lambda: traced(name, call)[0]) == expected


def layer(x, residual, weight, norm, table, positions, caches):
    """Returning calls, writes to inputs, to views of one tensor and onto an input, and a SymInt."""
    tokens = x.shape[0]
    ops.fused_add_rms_norm(x, residual, norm, 1e-6)
    q, k, v = ops.linear(x, weight).view(tokens, 3, 2, 32).unbind(1)
    ops.rotary_and_cache(positions, q, k, v, None, None, table, positions, 1e-6, True, *caches)
    plain = dict(softcap=0.0, rotary_interleaved=False, num_splits=0, return_softmax_lse=False)
    out = ops.flash_attn_with_kvcache(
        q[None], *caches, cache_seqlens=tokens, causal=True, window_size=(-1, -1), **plain
    ).view(tokens, 64)
    ops.add(residual, out, residual, implementation_index=0)
    return ops.silu_and_mul(residual * 2) + 1


def layer_inputs(tokens, device):
    generator = torch.Generator().manual_seed(tokens)
    shapes = [tokens, 64], [tokens, 64], [192, 64], [64], [40, 32], [1, 40, 2, 32], [1, 40, 2, 32]
    *inputs, keys, values = (
        torch.randn(each, generator=generator).to(device, torch.bfloat16) for each in shapes
    )
    return *inputs, torch.arange(tokens, device=device), [keys, values]


@pytest.mark.parametrize("backend", ["aot_eager", "inductor"])
def test_one_whole_graph_serves_every_size(backend, device):
    torch.compiler.reset()
    compiled = torch.compile(layer, fullgraph=True, dynamic=True, backend=backend)
    for tokens in (5, 9, 23):
        ours, eager = layer_inputs(tokens, device), layer_inputs(tokens, device)
        with torch.compiler.set_stance("default" if tokens == 5 else "fail_on_recompile"):
            torch.testing.assert_close(compiled(*ours), layer(*eager), rtol=0, atol=0)
        torch.testing.assert_close(ours, eager, rtol=0, atol=0)


def test_a_cache_that_is_only_read_is_not_declared_written():
    calls = every_call("cpu")
    for case, count in (("flash_attn_with_kvcache", 2), ("flash_attn_with_kvcache/appending", 4)):
        arguments = traced("flash_attn_with_kvcache", calls[case])[1]._schema.arguments
        assert sum(each.is_write for each in arguments) == count


@needs_aten
def test_aten_functions_and_prepared_operators_compile():
    x, values, ids = torch.randn(3, 8), torch.empty(3, 2), torch.empty(3, 2, dtype=torch.int64)
    multiply = ops.Mul(x, x, torch.empty(3, 8))

    @torch.compile(fullgraph=True, backend="aot_eager")
    def best_squares(x):
        squares = torch.empty_like(x)
        multiply(x, x, squares)
        ops.topk(squares, 2, 1, True, True, values, ids)
        return values + 1

    assert torch.equal(best_squares(x), x.square().topk(2).values + 1)


def test_export():
    class Norm(torch.nn.Module):
        def forward(self, input, weight, eps, out):
            ops.rms_norm(input, weight, eps, out)

    call = every_call("cpu")["rms_norm"]
    expected = cloned(call)
    ops.rms_norm(**expected)
    program = torch.export.export(Norm(), (), cloned(call))
    program.module()(**call)
    assert same_tensors(call, expected)


@pytest.mark.parametrize("imports", ["infini.ops, torch", "torch._dynamo, infini.ops"])
def test_compiling_needs_no_step_in_either_order_of_imports(imports):
    code = f"""
        import {imports}
        double = torch.compile(lambda x: infini.ops.add(x, x), fullgraph=True, backend="eager")
        print(double(torch.ones(2)).tolist())
    """
    assert run_python(code).stdout == "[2.0, 2.0]\n"
