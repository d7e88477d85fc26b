"""What users do with a model, such as hooking, copying and tracing it, survives `patch`."""

import copy
import functools
import gc
import inspect
import pickle
import types
import weakref

import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.autograd import forward_ad
from torch.utils.flop_counter import FlopCounterMode
from transformers.masking_utils import create_causal_mask
from transformers.modeling_utils import ALL_ATTENTION_FUNCTIONS
from transformers.models.gemma.modeling_gemma import GemmaRMSNorm

from infiniops.transformers import patch
from support.patching import LEFT_PADDED, SLIDING, TOKENS, assert_same_outcome, both, logits
from support.processes import run_python


@pytest.mark.parametrize("is_patched_first", [False, True])
def test_a_quantizer_s_forward_pass_is_kept(is_patched_first):
    def quantized(model):
        def forward(layer, x):
            return type(layer).forward(layer, x.round())

        assert callable(model.lm_head.forward.__func__)
        model.lm_head.forward = types.MethodType(forward, model.lm_head)
        return model

    plain, patched = both(linear=is_patched_first)
    assert_same_outcome(logits, quantized(plain), patch(quantized(patched), linear=True))


def test_hooks_and_replaced_activations():
    def outcome(model):
        first, second = (layer.mlp for layer in model.model.layers)
        first.act_fn.register_forward_hook(lambda _, __, result: 2 * result)
        first.up_proj.register_forward_pre_hook(lambda _, inputs: -inputs[0])
        second.act_fn = torch.nn.ReLU()
        return logits(model)

    assert_same_outcome(outcome)


def test_a_hook_on_phi3_s_activation():
    def outcome(model):
        model.model.layers[0].mlp.activation_fn.register_forward_hook(lambda _, __, x: 2 * x)
        return logits(model)

    assert_same_outcome(outcome, *both("phi3"))


def test_copies_and_replicas_use_their_own_weights(called):
    def outcome(model):
        replica = model.lm_head._replicate_for_data_parallel()
        replica.weight, replica.bias = -model.lm_head.weight, None
        twin = copy.deepcopy(model)
        twin.model.norm.weight *= 2
        return replica(torch.ones(64)), logits(twin), logits(model)

    assert_same_outcome(outcome)
    assert "linear" in called


def hide_a_key(module, arguments, keywords, *, in_place):
    mask = keywords["attention_mask"] if in_place else keywords["attention_mask"].clone()
    mask[..., 6] = False
    return arguments, keywords | {"attention_mask": mask}


@pytest.mark.parametrize("cache", ["dynamic", "static"])
@pytest.mark.parametrize("options", [{}, SLIDING], ids=["full", "sliding"])
def test_hooks_see_the_same_masks(cache, options):
    def outcome(model):
        masks = []
        for module in (model.model.layers[0], model.model.layers[1].self_attn):
            module.register_forward_pre_hook(
                lambda _, __, keywords: masks.append(keywords["attention_mask"]), with_kwargs=True
            )
        inputs = dict(attention_mask=LEFT_PADDED.long(), cache_implementation=cache)
        model.generate(TOKENS, **inputs, max_new_tokens=2, pad_token_id=0, disable_compile=True)
        return masks

    assert_same_outcome(outcome, *both(**options))


@pytest.mark.parametrize("in_place", [False, True])
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_hook_changes_the_mask(in_place, mode):
    def outcome(model):
        hook = functools.partial(hide_a_key, in_place=in_place)
        model.model.layers[0].register_forward_pre_hook(hook, with_kwargs=True)
        with mode():
            return model(TOKENS, LEFT_PADDED).logits[LEFT_PADDED]

    assert_same_outcome(outcome)


@pytest.mark.parametrize("has_hook", [False, True])
@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_a_graph_keeps_flash_attention_until_the_mask_changes(has_hook, mode):
    graphs = []

    def outcome(model):
        if has_hook:
            hook = functools.partial(hide_a_key, in_place=True)
            model.model.layers[0].register_forward_pre_hook(hook, with_kwargs=True)
        run = model
        if model is patched:
            run = torch.compile(model, fullgraph=True, backend=lambda x, _: graphs.append(x) or x)
        with mode():
            # As `generate` does for a static cache, it makes the mask outside the graph.
            x = model.model.embed_tokens(TOKENS)
            mask = create_causal_mask(model.config, x, LEFT_PADDED, None)
            return run(TOKENS, mask, use_cache=False).logits[LEFT_PADDED]

    torch.compiler.reset()
    plain, patched = both("llama")
    assert_same_outcome(outcome, plain, patched)
    assert "rms_norm" in graphs[0].code
    assert ("flash_attn" in graphs[0].code) != has_hook


def doubled(function):
    @functools.wraps(function)
    def wrapper(*arguments, **keywords):
        result = function(*arguments, **keywords)
        return (2 * result[0], None) if isinstance(result, tuple) else 2 * result

    return wrapper


@pytest.mark.parametrize("is_patched_first", [False, True])
@pytest.mark.parametrize("where", ["class", "subclass", "instance"])
@pytest.mark.parametrize("name", ["input_layernorm", "mlp", "mlp.act_fn", "mlp.up_proj"])
def test_a_replaced_forward_pass_runs(name, where, is_patched_first, monkeypatch):
    plain, patched = both(linear=True)
    other = patched if is_patched_first else copy.deepcopy(plain)
    modules = [each.model.layers[0].get_submodule(name) for each in (plain, other)]
    kind = type(modules[0])
    if where == "class":
        monkeypatch.setattr(kind, "forward", doubled(kind.forward))
    for module in modules:
        if where == "subclass":
            module.__class__ = type("Doubled", (kind,), {"forward": doubled(kind.forward)})
        if where == "instance":
            module.forward = doubled(module.forward)
    if not is_patched_first:
        patch(other, linear=True)
    assert_same_outcome(logits, plain, other)
    assert_same_outcome(lambda model: logits(copy.deepcopy(model)), plain, other)


def test_another_family_s_class_runs_in_a_copy():
    def outcome(model):
        model.model.norm.__class__, model.model.norm.eps = GemmaRMSNorm, 1e-6
        return logits(model), logits(copy.deepcopy(model))

    assert_same_outcome(outcome)


@pytest.mark.parametrize("name", ["linear", "silu", "scaled_dot_product_attention", "sdpa"])
def test_a_replaced_function_runs(name, monkeypatch):
    models = both(linear=True)
    functions = (
        ALL_ATTENTION_FUNCTIONS._global_mapping if name == "sdpa" else vars(torch.nn.functional)
    )
    monkeypatch.setitem(functions, name, doubled(functions[name]))
    assert_same_outcome(logits, *models)


@pytest.mark.parametrize(
    "make", [copy.copy, copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_of_a_module_is_its_own(make, called):
    def outcome(model):
        norm, x = make(model.model.norm), model.model.embed_tokens(TOKENS)
        norm.variance_epsilon = 1.0
        result = norm(x)
        assert bool(called) == (model is patched)
        return result, model.model.norm(x)

    plain, patched = both()
    assert_same_outcome(outcome, plain, patched)


@pytest.mark.parametrize("make", [lambda model: model, copy.deepcopy])
def test_a_deleted_model_is_freed_at_once(make):
    plain, model = both(linear=True)
    gc.disable()
    try:
        model = make(model)
        logits(model)
        weights = [weakref.ref(each) for each in model.parameters()]
        forward, x = model.model.norm.forward, torch.ones(64)
        del model
        torch.testing.assert_close(forward(x), plain.model.norm(x))
        del forward
        assert all(each() is None for each in weights)
    finally:
        gc.enable()


def test_a_model_with_the_same_config_is_left_alone(called):
    plain, _ = both()
    other = patch(type(plain)(plain.config).requires_grad_(False))
    logits(plain)
    assert plain.config._attn_implementation == "sdpa"
    assert not called
    logits(other)
    assert "flash_attn_with_kvcache" in called


class Doubling(torch.overrides.TorchFunctionMode):
    def __torch_function__(self, function, _, arguments=(), keywords=None):
        result = function(*arguments, **keywords or {})
        names = ("linear", "rsqrt", "scaled_dot_product_attention", "silu")
        return 2 * result if function.__name__ in names else result


def test_modes_see_every_call(called):
    def outcome(model):
        with FlopCounterMode(display=False) as counter:
            logits(model)
        with FakeTensorMode(allow_non_fake_inputs=True):
            shape = logits(model).shape
        with Doubling():
            return logits(model), counter.get_total_flops(), shape

    assert_same_outcome(outcome)
    assert not called


def test_a_default_device_and_export_keep_our_kernels(called):
    plain, patched = both(linear=True)
    with torch.device("cpu"):
        logits(patched)
    assert called == {"flash_attn_with_kvcache", "linear", "rms_norm", "swiglu"}
    mlp, x = patched.model.layers[0].mlp, plain.model.embed_tokens(TOKENS)
    for strict in (False, True):
        exported = torch.export.export(mlp, (x,), strict=strict)
        assert "infini.swiglu" in str(exported)
        torch.testing.assert_close(exported.module()(x), mlp(x))


@pytest.mark.filterwarnings("ignore::DeprecationWarning", "ignore:.*nested tensors")
@pytest.mark.parametrize("family", ["llama", "phi3"])
@pytest.mark.parametrize("use", ["script", "fx", "nested", "jagged", "signature"])
def test_other_uses_of_a_submodule(family, use):
    def outcome(model):
        layer, x = model.model.layers[0], model.model.embed_tokens(TOKENS)
        block = torch.nn.Sequential(layer.input_layernorm, layer.mlp)
        if use == "script":
            return torch.jit.script(block)(x)
        if use == "fx":
            return torch.fx.symbolic_trace(block)(x)
        if use == "signature":
            return [
                each(**dict.fromkeys(inspect.signature(each.forward).parameters, x))
                for each in block
            ]
        layout = torch.strided if use == "nested" else torch.jagged
        rows = torch.nested.nested_tensor([x[0], x[1, :5]], layout=layout)
        return (layer.self_attn.o_proj if family == "phi3" else layer.mlp)(rows).unbind()

    assert_same_outcome(outcome, *both(family, linear=True))


def test_a_pickle_loads_in_a_new_process(tmp_path):
    plain, patched = both(linear=True)
    torch.save((patched, TOKENS, logits(plain)), tmp_path / "model.pt")
    code = f"""
        import torch
        model, tokens, expected = torch.load("{tmp_path}/model.pt", weights_only=False)
        torch.testing.assert_close(model(tokens).logits, expected, rtol=1e-4, atol=1e-4)
    """
    assert '"RmsNorm"' in run_python(code, INFINI_OPS_TRACE_CALLS="1").stderr


@pytest.mark.filterwarnings("ignore::torch.jit.TracerWarning", "ignore::DeprecationWarning")
@pytest.mark.parametrize("transform", ["vmap", "forward_ad", "jit"])
def test_torch_s_transforms(transform):
    def outcome(model):
        def run(x):
            return model.model.norm(model.model.layers[0].mlp(x))

        x = model.model.embed_tokens(TOKENS)
        if transform == "vmap":
            return torch.vmap(run)(x)
        if transform == "jit":
            return torch.jit.trace(run, -x)(x)
        with forward_ad.dual_level():
            return forward_ad.unpack_dual(run(forward_ad.make_dual(x, x.flip(0)))).tangent

    assert_same_outcome(outcome)
