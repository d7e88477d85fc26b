"""GGUF files, against transformers on the weights that the `gguf` package dequantizes."""

import itertools
import json
import re
import shutil
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from infiniops.cli import DEFAULT_MODEL, main
from infiniops.decoder import Checkpoint, Model, Shard, memory_on, open_checkpoint
from infiniops.decoder.memory import TorchMemory
from support.builds import run
from support.gguf_files import (
    Type,
    dequantize_into,
    metadata_of,
    tensors_of,
    vocabulary_of,
    write,
)
from support.models import (
    TINY,
    YARN,
    decoder_logits,
    random_model,
    random_sequences,
    reference_logits,
    shards_in_threads,
)
from support.quantized import GGUF_SCALES
from support.vocabularies import byte_fallback, byte_level

SIZES = TINY | dict(hidden_size=256, intermediate_size=512, initializer_range=0.04)
SEQUENCES = random_sequences([9, 40], TINY["vocab_size"])
LLAMA3 = dict(
    rope_type="llama3",
    factor=8.0,
    low_freq_factor=1.0,
    high_freq_factor=4.0,
    original_max_position_embeddings=32,
)
TEMPLATE = "{{ bos_token }}{% for each in messages %}{{ each.content }}{{ eos_token }}{% endfor %}"


def in_turn(*types):
    cycle = itertools.cycle(types)
    return lambda _: next(cycle)


def save(folder, model, type_of, metadata=(), tensors=()):
    """A value of None drops its key or tensor."""
    metadata = metadata_of(model.config) | dict(metadata)
    tensors = {key: x for key, x in (tensors_of(model, type_of) | dict(tensors)).items() if x}
    return write(folder / "model.gguf", model.config.model_type, metadata, tensors)


def assert_same_logits(path, reference, device="cpu", count=1):
    dtype, tolerance = ("float32", 1e-4) if device == "cpu" else ("float16", 3e-2)
    dequantize_into(reference, path)
    expected = reference_logits(reference, SEQUENCES, 3)
    memory = memory_on(device) if count == 1 else TorchMemory(device)
    shards = [Shard()] if count == 1 else shards_in_threads(count)
    models = [Model.load(open_checkpoint(str(path)), memory, dtype, each) for each in shards]
    with ThreadPoolExecutor(count) as pool:
        for logits in pool.map(lambda model: decoder_logits(model, SEQUENCES, 3), models):
            torch.testing.assert_close(logits, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    ("family", "types", "options"),
    [
        ("llama", ["Q4_0"], dict(tie_word_embeddings=True)),
        ("llama", [*GGUF_SCALES], dict(attention_bias=True, mlp_bias=True)),
        ("llama", ["F16", "BF16", "F32"], {}),
        ("qwen2", ["Q8_0", "F16", "Q5_1"], dict(tie_word_embeddings=True)),
        ("qwen3", ["Q6_K", "Q4_K", "Q4_K"], dict(head_dim=128, tie_word_embeddings=True)),
    ],
)
def test_logits(family, types, options, device, tmp_path):
    model = random_model(family, **SIZES | options)
    assert_same_logits(save(tmp_path, model, in_turn(*types)), model, device)


@pytest.mark.parametrize("rope", [dict(rope_type="linear", factor=2.0), YARN, LLAMA3])
def test_rope_scaling(rope, tmp_path):
    model = random_model("llama", **SIZES, rope_parameters=rope)
    metadata, tensors = {}, {}
    if rope is LLAMA3:
        speeds = 10000 ** -np.linspace(0, 1, 32, endpoint=False, dtype=np.float32)
        tensors["rope_freqs.weight"] = speeds / model.model.rotary_emb.inv_freq.numpy(), Type.F32
    else:
        values = rope["rope_type"], rope["factor"], rope.get("original_max_position_embeddings")
        keys = (f"llama.rope.scaling.{x}" for x in ("type", "factor", "original_context_length"))
        metadata = dict(zip(keys, values, strict=True))
    assert_same_logits(save(tmp_path, model, in_turn("Q8_0"), metadata, tensors), model)


def test_two_ranks_cut_between_blocks(tmp_path):
    model = random_model("llama", **SIZES | dict(intermediate_size=768))
    path = save(tmp_path, model, lambda name: "Q4_K" if "ffn" in name else "Q5_0")
    assert_same_logits(path, model, count=2)
    uncut = open_checkpoint(str(save(tmp_path, model, in_turn("Q6_K"))))
    with pytest.raises(ValueError, match="cut at channels 0 and 128, since its blocks hold 256"):
        Model.load(uncut, TorchMemory("cpu"), "float32", Shard(0, 2))


@pytest.fixture(scope="module", params=[(byte_level, "smollm"), (byte_fallback, None)])
def tokenizers(request, tmp_path_factory):
    """The original, and the one from its file."""
    kind, style = request.param
    metadata = vocabulary_of(kind(), style) | {"tokenizer.chat_template": TEMPLATE}
    metadata["tokenizer.ggml.add_bos_token"] = True
    folder = tmp_path_factory.mktemp("gguf")
    path = save(folder, random_model("llama", **TINY), in_turn("F32"), metadata)
    return kind(), open_checkpoint(str(path)).open_tokenizer()


@given(st.lists(st.sampled_from([*"ab \né🙂", " the", "345", "don't", "</s>"])).map("".join))
def test_tokens_and_their_text(tokenizers, text):
    original, ours = tokenizers
    tokens = ours.encode(text, as_chat=False)
    assert tokens == original.encode(text).ids
    stream = ours.stream([])
    assert "".join(map(stream, tokens)) + stream.flush() == original.decode(tokens)


def test_the_chat_template_and_stop_tokens(tokenizers):
    original, ours = tokenizers
    assert ours.encode("a b", as_chat=True) == original.encode("a b</s>").ids
    assert ours.stop_tokens() == {2}


@pytest.mark.parametrize(
    ("style", "words"),
    [
        ("llama-bpe", ["I", "'M", "Ġ", "123", "45", ".Ċ"]),
        ("qwen2", ["I", "'M", "Ġ", "1", "2", "3", "4", "5", ".Ċ"]),
        ("smollm", ["I", "'", "M", "Ġ", "1", "2", "3", "4", "5", ".", "Ċ"]),
        ("gpt-2", ["I", "'", "M", "Ġ12345", ".", "Ċ"]),
    ],
)
def test_each_style_of_splitting(style, words, tmp_path):
    # Every piece of the text is a token, so only the splitting keeps them apart.
    text = "I'MĠ12345.Ċ"
    pieces = [text[i : i + n] for n in range(1, len(text) + 1) for i in range(len(text) - n + 1)]
    merges = [f"{each[:i]} {each[i:]}" for each in pieces for i in range(1, len(each))]
    values = dict(model="gpt2", pre=style, tokens=pieces, merges=merges, add_bos_token=False)
    values["token_type"] = [1] * len(pieces)
    metadata = {f"tokenizer.ggml.{key}": value for key, value in values.items()}
    path = save(tmp_path, random_model("llama", **TINY), in_turn("F32"), metadata)
    tokens = open_checkpoint(str(path)).open_tokenizer().encode("I'M 12345.\n", as_chat=False)
    assert [pieces[each] for each in tokens] == words


def small_file(folder, metadata=(), tensors=()):
    model = random_model("llama", **TINY | {"vocab_size": byte_fallback().get_vocab_size()})
    metadata = vocabulary_of(byte_fallback()) | {
        "tokenizer.chat_template": TEMPLATE,
        **dict(metadata),
    }
    return save(folder, model, in_turn("Q4_0"), metadata, tensors)


def refusal(path, *flags):
    with pytest.raises(SystemExit) as stop:
        main(["generate", "--device=cpu", f"--model={path}", *flags, "a b"])
    assert "\n" not in stop.value.code
    return stop.value.code


def q4_0(rows, blocks, byte=0):
    return np.full((rows, 18 * blocks), byte, np.uint8), Type.Q4_0


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ({"general.architecture": "gemma3"}, 'general.architecture = "gemma3" in model.gguf'),
        ({"llama.expert_count": 8}, "llama.expert_count = 8 in model.gguf is not supported"),
        ({"llama.block_count": None}, "model.gguf has no llama.block_count"),
        ({"llama.block_count": 3}, "no tensor model.layers.2.* in model.gguf, but the metadata"),
        ({"llama.feed_forward_length": 64}, r"blk.0.ffn_gate.weight in model.gguf has shape \[96"),
        ({"llama.attention.head_count_kv": [2, 1]}, "head_count_kv in model.gguf must be a posit"),
        ({"llama.rope.dimension_count": 8}, "llama.rope.dimension_count = 8 in model.gguf"),
        ({"llama.rope.scaling.type": "longrope"}, 'llama.rope.scaling.type = "longrope"'),
        ({"split.count": 2}, "split.count = 2 in model.gguf is not supported; join"),
        ({"tokenizer.ggml.model": "t5"}, 'tokenizer.ggml.model = "t5" in model.gguf'),
        ({"tokenizer.ggml.model": "gpt2", "tokenizer.ggml.pre": "tekken"}, 'pre = "tekken"'),
        ({"tokenizer.ggml.scores": [0.0]}, "tokenizer.ggml.scores in model.gguf must be a list of"),
        ({"tokenizer.ggml.eos_token_id": 9999}, "eos_token_id in model.gguf must be from 0 to"),
        ({"tokenizer.chat_template": None}, "has no tokenizer.chat_template; pass --raw"),
        ({"tokenizer.chat_template": "{% if"}, "failed: tokenizer.chat_template in model.gguf"),
    ],
)
def test_metadata_is_refused_by_name(metadata, message, tmp_path):
    assert re.search(message, refusal(small_file(tmp_path, metadata)))


@pytest.mark.parametrize(
    ("name", "tensor", "message"),
    [
        ("blk.1.attn_v", (q4_0(32, 2)[0], Type.IQ4_NL), "attn_v.weight in .* type IQ4_NL; these"),
        ("blk.1.attn_v", q4_0(32, 2, 0xFF), "v_proj.* cannot be packed: .* finite scales"),
        ("blk.1.attn_v", None, "no tensor model.layers.1.self_attn.v_proj.weight in model.gguf"),
        ("blk.1.attn_q", q4_0(63, 2), r"blk.1.attn_q.weight in model.gguf has shape \[63, 64\]"),
        ("blk.1.attn_norm", (q4_0(1, 2)[0][0], Type.Q4_0), "attn_norm.* unsupported dtype Q4_0"),
        ("blk.1.ffn_gate_inp", q4_0(8, 2), "no use for the tensor blk.1.ffn_gate_inp.weight"),
        ("blk.1.attn_q_norm", (np.ones(16, np.float32), Type.F32), "no use .*blk.1.attn_q_norm"),
        ("rope_freqs", (np.zeros(8, np.float32), Type.F32), "must be 8 positive numbers"),
        ("token_embd", None, "model.gguf has no tensor token_embd.weight"),
    ],
)
def test_tensors_are_refused_by_name(name, tensor, message, tmp_path):
    assert re.search(message, refusal(small_file(tmp_path, {}, {f"{name}.weight": tensor})))


def test_truncated_and_foreign_files_are_refused(tmp_path):
    path = small_file(tmp_path)
    assert "quantized already, by gguf" in refusal(path, "--quantize=int4")
    whole = path.read_bytes()
    for length in np.geomspace(1, len(whole) - 32, 25).astype(int):
        path.write_bytes(whole[:length])
        assert f"{path}: it is truncated: it has {length} bytes" in refusal(path)
    for content in (b"", b"<html>Not found</html>", b"GGUF\0\0\0\3" + whole[8:]):
        path.write_bytes(content)
        assert f"cannot read the GGUF file {path}" in refusal(path)
    assert "No such file" in refusal(tmp_path / "absent.gguf")


def test_a_corrupt_length_is_refused_before_the_array_is_walked(tmp_path):
    path, key = small_file(tmp_path), b"tokenizer.ggml.token_type"
    content = bytearray(path.read_bytes())
    content[content.index(key) + len(key) + 8 + 5] = 1
    path.write_bytes(content)
    assert f"an array has {2**40 + byte_fallback().get_vocab_size()} items" in refusal(path)


def test_a_folder_that_holds_the_file_names_it(tmp_path):
    assert f"name a GGUF file itself, as {small_file(tmp_path)}" in refusal(tmp_path)


def test_older_and_rarer_metadata(tmp_path):
    metadata = {
        "llama.rope.scale_linear": 4.0,
        "tokenizer.ggml.padding_token_id": 2**32 - 1,
        "tokenizer.ggml.add_eos_token": True,
    }
    checkpoint = open_checkpoint(str(small_file(tmp_path, metadata)))
    assert checkpoint.config.rope.factor == 4
    tokens = checkpoint.open_tokenizer().encode("a b", as_chat=False)
    assert tokens == [*byte_fallback().encode("a b").ids, 2]


@pytest.mark.parametrize("dtype", ["fp16", "auto", "float64", None, torch.bfloat16])
def test_an_unknown_dtype_is_refused(dtype, tmp_path):
    with pytest.raises(ValueError, match="`dtype` must be float32 or float16 or bfloat16"):
        Model.load(open_checkpoint(str(small_file(tmp_path))), memory_on("cpu"), dtype)


def test_a_file_has_no_generation_config(tmp_path):
    assert "has no generation_config.json" in refusal(small_file(tmp_path), "--generation-config")


@pytest.mark.parametrize(("flags", "rounds"), [([], True), (["--no-int8-input"], False)])
def test_the_command_rounds_inputs_unless_told_not_to(flags, rounds, tmp_path, capsys, monkeypatch):
    asked, load = [], Model.load
    monkeypatch.setattr(Model, "load", lambda *values: asked.append(values[6]) or load(*values))
    main(["generate", "--device=cpu", f"--model={small_file(tmp_path)}", *flags, "a b"])
    assert asked == [rounds]
    assert ("gguf weights, int8 inputs" in capsys.readouterr().err) == rounds


@pytest.mark.skipif(not shutil.which("llama-quantize"), reason="needs llama.cpp's programs")
def test_a_real_model_that_llama_cpp_has_quantized(tmp_path, capsys):
    folder = Checkpoint(DEFAULT_MODEL).folder
    original = transformers.AutoTokenizer.from_pretrained(folder)
    model = transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    model.requires_grad_(False)
    metadata = vocabulary_of(original.backend_tokenizer, "smollm")
    metadata["tokenizer.chat_template"] = original.chat_template
    path = tmp_path / "Q4_K_M.gguf"
    run("llama-quantize", save(tmp_path, model, in_turn("F16"), metadata), path, "Q4_K_M")
    # Rows of 576 hold no super-blocks, so llama.cpp falls back on other types.
    assert dequantize_into(model, path) >= {"Q4_K", "Q6_K", "Q5_0", "Q8_0"}

    checkpoint = open_checkpoint(str(path))
    text = "In 1969, Apollo 11's crew  landed on the Moon.\n\nA, B, C, D, E,"
    tokens = checkpoint.open_tokenizer().encode(text, as_chat=False)
    assert tokens == json.loads(run("llama-tokenize", "-m", path, "--ids", "-p", text).stdout)
    expected = reference_logits(model, [tokens], 8)
    exact, rounded = (
        decoder_logits(
            Model.load(checkpoint, memory_on("cpu"), "float32", int8_input=each), [tokens], 8
        )
        for each in (False, True)
    )
    torch.testing.assert_close(exact, expected, rtol=0, atol=1e-3)
    divergence = expected.softmax(-1) * (expected.log_softmax(-1) - rounded.log_softmax(-1))
    assert 1e-6 < divergence.sum(-1).mean() < 0.02

    # The text goes on in only one way, so rounding cannot part the two.
    command = ["generate", "--device=cpu", f"--model={path}", "--temperature=0"]
    main([*command, "--raw", "--max-new-tokens=6", text])
    assert text + capsys.readouterr().out == run("llama-simple", "-m", path, "-n", 6, text).stdout
    main([*command, "What is the capital of France?"])
    assert "Paris" in capsys.readouterr().out
