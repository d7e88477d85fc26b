"""The decoder against transformers."""

import functools

import pytest
import torch
import transformers

from infini import ops
from infiniops.bench.models import QWEN3_0_6B
from infiniops.cli import DEFAULT_MODEL
from infiniops.decoder import Checkpoint, Config, Model, Sampler, Tokenizer, generate, memory_on
from infiniops.decoder.cache import PagedCache
from infiniops.decoder.layers.state import Paged, Pools
from support.calls import SERVING
from support.models import (
    TINY,
    YARN,
    as_lists,
    decoder_logits,
    longrope,
    random_model,
    random_sequences,
    reference_logits,
)
from support.targets import each_target, needs_aten

LLAMA3_ROPE = {
    "rope_type": "llama3",
    "rope_theta": 500.0,
    "factor": 8.0,
    "low_freq_factor": 1.0,
    "high_freq_factor": 4.0,
    "original_max_position_embeddings": 32,
}
VARIANTS = {
    "llama": ("llama", {}),
    "llama 3 rope": ("llama", {"rope_parameters": LLAMA3_ROPE}),
    "linear rope": ("llama", {"rope_parameters": {"rope_type": "linear", "factor": 4.0}}),
    "llama biases": ("llama", {"attention_bias": True, "mlp_bias": True}),
    "qwen2": ("qwen2", {"tie_word_embeddings": True}),
    "qwen3": ("qwen3", {"head_dim": 32, "rms_norm_eps": 1e-3}),
    "qwen2 window": (
        "qwen2",
        {"use_sliding_window": True, "sliding_window": 6, "max_window_layers": 1},
    ),
    "qwen3 yarn": ("qwen3", {"head_dim": 32, "rope_parameters": YARN}),
    "mistral": ("mistral", {"head_dim": 32, "sliding_window": 17}),
    "ministral": (
        "ministral",
        {
            "head_dim": 16,
            "sliding_window": 3,
            "layer_types": ["sliding_attention", "full_attention"],
        },
    ),
    "phi3": ("phi3", {"sliding_window": 9, "partial_rotary_factor": 0.5}),
    # Of the batch, one sequence is long, and one ends on the last short position.
    "phi3 longrope": ("phi3", longrope(6, 19)),
}


def error_of(logits, reference):
    return ((logits - reference).norm(dim=-1) / reference.norm(dim=-1)).max().item()


@pytest.mark.parametrize(("model_type", "options"), VARIANTS.values(), ids=VARIANTS)
def test_logits_of_ragged_batches(model_type, options, device, tmp_path):
    reference = random_model(model_type, **TINY, **options)
    reference.save_pretrained(tmp_path, max_shard_size="200KB")
    dtype, tolerance = ("float32", 1e-5) if device == "cpu" else ("float16", 1e-2)
    model = Model.load(Checkpoint(str(tmp_path)), memory_on(device), dtype)
    sequences = random_sequences([70, 4, 19], TINY["vocab_size"])
    logits = decoder_logits(model, sequences, steps=3, page_size=5)
    assert error_of(logits, reference_logits(reference, sequences, steps=3)) < tolerance


@needs_aten
def test_the_decoder_runs_on_aten_alone(device, tmp_path, monkeypatch):
    reference = random_model("qwen3", **TINY, head_dim=32)
    reference.save_pretrained(tmp_path)
    for name in SERVING:
        monkeypatch.setattr(
            ops, name, functools.partial(getattr(ops, name), implementation_index=8)
        )
    dtype, tolerance = ("float32", 1e-5) if device == "cpu" else ("float16", 1e-2)
    model = Model.load(Checkpoint(str(tmp_path)), memory_on(device), dtype)
    sequences = random_sequences([70, 4, 19], TINY["vocab_size"])
    logits = decoder_logits(model, sequences, steps=3)
    assert error_of(logits, reference_logits(reference, sequences, steps=3)) < tolerance


@each_target("flash_attn_with_kvcache", devices=["cuda"], slots=[0, 16])
def test_qwen3_in_bfloat16_is_as_accurate_as_transformers(op, monkeypatch):
    for name in ("flash_attn_varlen_func", "flash_attn_with_kvcache"):
        monkeypatch.setattr(
            ops, name, functools.partial(getattr(ops, name), implementation_index=op.slot)
        )
    with torch.device("cuda"):
        reference = random_model(**QWEN3_0_6B)
    weights = {name: value.bfloat16() for name, value in reference.state_dict().items()}
    reference.load_state_dict(weights)
    model = Model(
        Config.from_json(QWEN3_0_6B), lambda name, _: weights[name], memory_on("cuda"), "bfloat16"
    )
    sequences = random_sequences([600, 9, 136], QWEN3_0_6B["vocab_size"])
    truth = reference_logits(reference.double(), sequences, steps=8)
    for parameter in reference.parameters():  # Not the buffer of rotary speeds.
        parameter.data = parameter.data.bfloat16()
    theirs = error_of(reference_logits(reference, sequences, steps=8), truth)
    ours = error_of(
        decoder_logits(model, sequences, steps=8, page_size=256 if op.slot else 16), truth
    )
    print(f"relative error of logits: ours {ours:.4f}, transformers {theirs:.4f}")
    assert ours < 1.1 * theirs < 0.1


def test_a_real_checkpoint_gives_the_tokens_that_transformers_gives():
    checkpoint = Checkpoint(DEFAULT_MODEL)
    model = Model.load(checkpoint, memory_on("cpu"), "float32")
    texts = [
        "Explain why the sky is blue.",
        "Is   12 even?",
        "Écris un poème sur la mer, s'il te plaît.",
    ]
    prompts = [Tokenizer(checkpoint.folder).encode(text, as_chat=True) for text in texts]
    ours = as_lists(generate(model, prompts, 48, stop_tokens=checkpoint.stop_tokens()), len(texts))

    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    reference = transformers.AutoModelForCausalLM.from_pretrained(
        DEFAULT_MODEL, dtype=torch.float32
    )
    for text, prompt, tokens in zip(texts, prompts, ours, strict=True):
        chat = [{"role": "user", "content": text}]
        inputs = tokenizer.apply_chat_template(
            chat, add_generation_prompt=True, return_tensors="pt"
        )
        theirs = reference.generate(**inputs, max_new_tokens=48, do_sample=False)[0].tolist()
        stop = [tokenizer.eos_token_id] if len(tokens) < 48 else []
        assert prompt + tokens + stop == theirs


@pytest.fixture(scope="module")
def tiny_model(device, tmp_path_factory):
    folder = tmp_path_factory.mktemp("tiny")
    random_model("llama", **TINY).save_pretrained(folder)
    return Model.load(Checkpoint(str(folder)), memory_on(device), "float16")


def test_a_seed_repeats_the_text(tiny_model):
    def run(seed):
        return as_lists(generate(tiny_model, [[1, 2], [3]], 12, Sampler(1.0, 40, 0.9, seed)), 2)

    assert run(1) == run(1) != run(2)


def test_generation_follows_the_logits_as_sequences_leave_the_batch(tiny_model):
    prompts = random_sequences([115, 2, 31], TINY["vocab_size"])
    unstopped = as_lists(generate(tiny_model, prompts, 20), 3)
    stop = unstopped[1][5]
    stopped = as_lists(generate(tiny_model, prompts, 20, stop_tokens=[stop]), 3)
    assert stopped == [each[: [*each, stop].index(stop)] for each in unstopped]
    for prompt, tokens in zip(prompts, unstopped, strict=True):
        logits = decoder_logits(tiny_model, [prompt + tokens[:-1]], steps=len(tokens) - 1)[0]
        best, second = logits.topk(2).values.T
        assert (best - second).min() > 0.01, "another batch's rounding could break a near tie"
        assert logits.argmax(1).tolist() == tokens


@pytest.mark.parametrize("window", [None, 5])
def test_generation_as_sequences_outgrow_longrope(window, device, tmp_path):
    reference = random_model("phi3", **TINY, **longrope(6, 16), sliding_window=window)
    reference.save_pretrained(tmp_path)
    dtype, tolerance = ("float32", 1e-4) if device == "cpu" else ("float16", 5e-2)
    model = Model.load(Checkpoint(str(tmp_path)), memory_on(device), dtype)
    prompts = random_sequences([2, 11, 15, 16, 17], TINY["vocab_size"])
    for prompt, tokens in zip(prompts, as_lists(generate(model, prompts, 9), 5), strict=True):
        assert len(tokens) == 9
        # Each token is the best one after its whole text, run with no cache.
        logits = reference_logits(reference, [prompt + tokens[:n] for n in range(9)], 0)[:, 0]
        assert (logits.amax(1) - logits[range(9), tokens]).max() < tolerance


def test_each_step_has_its_own_draws_across_longrope_s_switch(device, tmp_path):
    def run(original_context):
        reference = random_model("phi3", **TINY, **longrope(8, original_context))
        reference.lm_head.weight.zero_()  # So that the draws alone decide.
        reference.save_pretrained(tmp_path)
        model = Model.load(Checkpoint(str(tmp_path)), memory_on(device), "float16")
        return list(generate(model, [[1, 2], [3]], 8, Sampler(1.0, seed=1)))

    assert run(4) == run(64)


def test_cached_keys_are_not_mixed_across_longrope_s_switch(tmp_path):
    random_model("phi3", **TINY, **longrope(6, 16)).save_pretrained(tmp_path)
    cache = PagedCache(Checkpoint(str(tmp_path)).config, memory_on("cpu"), "float32", 8)
    cache.extend({0: [1] * 15, 1: [1] * 17})
    cache.extend({0: [1], 1: [1]})
    with pytest.raises(ValueError, match="LongRoPE changes its factors after 16 tokens"):
        cache.extend({0: [1]})


def test_a_mixer_gets_whatever_state_it_declares():
    pools = Pools([Paged({"latent": (576,)}).allocate(memory_on("cpu"), "float32", 2, 16)])
    assert pools.layers[0]["latent"].shape == (2, 16, 576)


def test_generation_ends_with_the_context(tiny_model):
    tokens = as_lists(generate(tiny_model, [[5] * 126, [5] * 128], 10**12), 2)
    assert [len(each) for each in tokens] == [3, 1]
    for prompt in ([], [5] * 129):
        with pytest.raises(ValueError, match="a prompt must have from 1 to 128 tokens"):
            next(generate(tiny_model, [prompt], 1))
    with pytest.raises(ValueError, match="token 211 is outside the vocabulary"):
        next(generate(tiny_model, [[211]], 1))
