"""Tokens and streamed text, against transformers."""

import random
import re

import pytest
import torch
import transformers
from transformers.models.auto.tokenization_auto import TOKENIZER_MAPPING_NAMES

from infiniops.decoder import Tokenizer
from support.vocabularies import byte_fallback, byte_level, save

CONFIG, MAP = "tokenizer_config.json", "special_tokens_map.json"
TEXTS = [
    "the user said   12 and  345, DON'T stop.\n\n",
    " a</s>b <s> the\n<unk>",
    "cafe\N{COMBINING ACUTE ACCENT} 日本 हिन्दी 🙂",
    "a <x> b<y>the <|endoftext|> [z] a",
]
NOT_FOR_CHECKPOINTS = {
    f"{stem}Tokenizer"
    for stem in ("Auto", "Basic", "Character", "Mecab", "PreTrained", "Wordpiece")
}
REMOTE = {"auto_map": {"AutoTokenizer": ["own.OwnTokenizer", None]}}
ROLES = "{{ bos_token }}|{{ messages[0].content }}|{{ eos_token }}{{ pad_token }}{{ image_token }}"


def added(content, **flags):
    plain = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    return {"content": content, **plain, **flags}


def listing(kind, *tokens):
    tokenizer = kind()
    stored = tokenizer.get_added_tokens_decoder()
    listed = {index: added(token.content, special=True) for index, token in stored.items()}
    return listed | dict(reversed(list(enumerate(tokens, tokenizer.get_vocab_size()))))


def both(folder):
    return Tokenizer(folder), transformers.AutoTokenizer.from_pretrained(folder)


def streamed(tokenizer, tokens, context=()):
    stream = tokenizer.stream(context)
    return "".join(map(stream, tokens)) + stream.flush()


def assert_same_as_transformers(folder):
    ours, theirs = both(folder)
    for text in TEXTS:
        tokens = theirs.encode(text)
        assert ours.encode(text, as_chat=False) == tokens
        assert streamed(ours, tokens) == theirs.decode(tokens, skip_special_tokens=True)
    chat = [{"role": "user", "content": TEXTS[0]}]
    prompt = theirs.apply_chat_template(chat, add_generation_prompt=True)["input_ids"]
    assert ours.encode(TEXTS[0], as_chat=True) == prompt
    assert ours.stop_tokens() == {theirs.eos_token_id} - {None}


@pytest.mark.parametrize(
    ("kind", "family", "name", "options"),
    [
        (byte_fallback, "llama", None, {}),
        (byte_fallback, "llama", "LlamaTokenizer", {"add_bos_token": False}),
        (byte_fallback, "llama", "LlamaTokenizerFast", {"legacy": True, "add_eos_token": True}),
        (byte_fallback, "llama", "LlamaTokenizer", {"add_prefix_space": False, "bos_token": None}),
        (byte_fallback, "llama", "CodeLlamaTokenizer", {"legacy": None}),
        (byte_level, "llama", "PreTrainedTokenizerFast", {"clean_up_tokenization_spaces": True}),
        (byte_level, "llama", "TokenizersBackend", {"split_special_tokens": True}),
        (byte_level, "llama", "LlamaTokenizerFast", {}),
        (byte_level, "llama", "GPT2Tokenizer", {}),
        (byte_level, "llama", "GPT2Tokenizer", {"add_prefix_space": True}),
        (byte_level, "qwen2", "LlamaTokenizerFast", {}),
        (byte_level, "qwen2", "Qwen2Tokenizer", {"unk_token": None, "eos_token": "</s>"}),
        (byte_fallback, "mistral", "LlamaTokenizer", {"legacy": False, "add_prefix_space": True}),
        (byte_fallback, "ministral", "LlamaTokenizer", {"add_bos_token": False}),
        (byte_level, "mistral", "LlamaTokenizerFast", {"add_prefix_space": True}),
        (byte_fallback, "phi3", "LlamaTokenizer", {"legacy": False, "add_bos_token": False}),
        (byte_level, "phi3", "GPT2Tokenizer", {"add_prefix_space": True}),
        (byte_level, "phi3", None, {}),
        (byte_level, "llama", "GPTNeoXTokenizer", {"add_bos_token": True}),
        (byte_level, "qwen3", "GPTNeoXTokenizerFast", {"add_prefix_space": True}),
        (byte_fallback, "llama", "GemmaTokenizer", {}),
        (byte_fallback, "gemma2", None, {}),
        (byte_fallback, "gemma3", "GemmaTokenizer", {}),
        (byte_level, "qwen3_next", None, {}),
        (byte_level, "qwen3_5", "Qwen2Tokenizer", {}),
        (byte_level, "qwen3_5_text", None, {}),
        (byte_level, "qwen3_5_text", "Qwen2Tokenizer", {}),
        (byte_level, "qwen3_5_moe_text", "Qwen2Tokenizer", {"add_prefix_space": True}),
        (byte_fallback, "mistral", "T5Tokenizer", {}),
        (byte_level, "llama", "UnheardOfTokenizer", {}),
        (byte_fallback, "mistral", "LlamaTokenizer", REMOTE),
        (byte_level, "phi3", "GPT2Tokenizer", REMOTE),
        (byte_level, "qwen2", "PreTrainedTokenizerFast", REMOTE),
        (byte_level, "qwen3", None, REMOTE),
        (byte_level, "qwen3", None, {}),
        (byte_level, "qwen3", "PreTrainedTokenizerFast", {}),
    ],
)
def test_tokenizer_classes(kind, family, name, options, tmp_path):
    config = {"tokenizer_class": name, "chat_template": ROLES, **options}
    save(tmp_path, kind, {CONFIG: config, "config.json": {"model_type": family}})
    assert_same_as_transformers(tmp_path)


@pytest.mark.parametrize("kind", [byte_level, byte_fallback])
def test_other_classes_of_transformers_are_refused(kind, tmp_path):
    names = {*dir(transformers), *TOKENIZER_MAPPING_NAMES.values()} - NOT_FOR_CHECKPOINTS
    for name in filter(re.compile(r"\w+Tokenizer").fullmatch, map(str, names)):
        save(tmp_path, kind, {CONFIG: {"tokenizer_class": name, "chat_template": ROLES}})
        try:
            Tokenizer(tmp_path)
        except ValueError as error:
            assert str(error).startswith(f'tokenizer_class = "{name}" in {CONFIG}')
        else:
            assert name.startswith(("CodeLlama", "Llama", "Qwen", "GPT2", "GPTNeoXT", "GemmaT"))


def test_a_class_that_does_not_suit_the_vocabulary_is_ignored(tmp_path):
    tokenizer = Tokenizer(save(tmp_path, byte_fallback, {"config.json": {"model_type": "qwen2"}}))
    assert tokenizer.encode(TEXTS[0], as_chat=False) == byte_fallback().encode(TEXTS[0]).ids


def forms(kind):
    size = kind().get_vocab_size()
    typed = added("<x>", lstrip=True) | {"__type": "AddedToken"}
    return {
        "only in the map": {MAP: {"bos_token": "<s>", "eos_token": added("</s>")}},
        "the map wins": {CONFIG: {"eos_token": "<s>"}, MAP: {"eos_token": added("<y>")}},
        "a list voids the map": {
            CONFIG: {"eos_token": "<s>", "added_tokens_decoder": listing(kind)},
            MAP: {"eos_token": "</s>", "pad_token": "<x>"},
        },
        "new tokens with roles": {CONFIG: {"pad_token": "<y>", "eos_token": typed}},
        "a role of its own": {CONFIG: {"image_token": "<x>", "add_bos_token": True}},
        "named extras": {CONFIG: {"extra_special_tokens": {"image_token": "<y>"}}},
        "extras": {CONFIG: {"extra_special_tokens": ["<y>", typed]}},
        "older extras": {
            CONFIG: {"additional_special_tokens": ["<y>"], "extra_special_tokens": {}},
            MAP: {"additional_special_tokens": ["<x>"]},
        },
        "extras in the map": {MAP: {"additional_special_tokens": ["<y>", "<x>"]}},
        "only in the config's list": {
            CONFIG: {
                "pad_token": "<y>",
                "added_tokens_decoder": listing(
                    kind,
                    added("<x>", special=True, rstrip=True),
                    added("<y>", special=False, lstrip=True),
                    added("[z]", special=False, normalized=True),
                ),
            }
        },
        "added_tokens.json": {
            "added_tokens.json": {"<x>": size + 1, "<y>": size},
            MAP: {"pad_token": "<y>"},
        },
    }


@pytest.mark.parametrize("form", forms(byte_fallback))
@pytest.mark.parametrize(
    ("kind", "name"),
    [
        (byte_fallback, "LlamaTokenizer"),
        (byte_level, "Qwen2Tokenizer"),
        (byte_level, "PreTrainedTokenizerFast"),
    ],
)
def test_special_and_added_tokens(kind, name, form, tmp_path):
    files = forms(kind)[form]
    files[CONFIG] = {"tokenizer_class": name, "chat_template": ROLES, **files.get(CONFIG, {})}
    assert_same_as_transformers(save(tmp_path, kind, files))


def test_a_vocabulary_and_merges_without_tokenizer_json(tmp_path):
    files = {CONFIG: {"chat_template": ROLES}, "config.json": {"model_type": "qwen2"}}
    save(tmp_path, byte_level, files | forms(byte_level)["added_tokens.json"])
    (tmp_path / "tokenizer.json").unlink()
    byte_level().model.save(str(tmp_path))
    assert_same_as_transformers(tmp_path)


@pytest.mark.parametrize(
    ("files", "named"),
    [
        ({CONFIG: {"eos_token": {}}}, "eos_token in tokenizer_config.json must be text"),
        ({CONFIG: {"bos_token": 1}}, "bos_token in tokenizer_config.json must be text"),
        ({CONFIG: {"bos_token": "\udc80"}}, "bos_token in tokenizer_config.json must be text"),
        ({MAP: {"eos_token": added("x", lstrip="no")}}, "eos_token in special_tokens_map.json"),
        ({MAP: {"additional_special_tokens": "x"}}, "special_tokens_map.json must be a list"),
        ({CONFIG: {"added_tokens_decoder": []}}, "added_tokens_decoder in .* must be an object"),
        ({CONFIG: {"added_tokens_decoder": {"x": added("x")}}}, "listed under its id"),
        ({"added_tokens.json": {"x": "3"}}, "x in added_tokens.json must be the token's id"),
        ({CONFIG: {"sanitize_control_tokens": True}}, "sanitize_control_tokens = true .*<s>"),
        ({CONFIG: "[]"}, "tokenizer_config.json must hold a JSON object"),
        ({"tokenizer.json": "{"}, "cannot read .*tokenizer.json"),
    ],
)
def test_malformed_files(files, named, tmp_path):
    with pytest.raises(ValueError, match=named):
        Tokenizer(save(tmp_path, byte_fallback, files)).encode("<s>", as_chat=False)


def test_a_stray_byte_does_not_end_the_stream(tmp_path, capsys):
    ours, theirs = both(save(tmp_path, byte_fallback, {}))
    tokens = theirs.convert_tokens_to_ids(["<0x0A>", "<0xF0>", "▁b"])
    streamer = transformers.TextStreamer(theirs)
    for token in tokens:
        streamer.put(torch.tensor([token]))
    streamer.end()
    assert streamed(ours, tokens) + "\n" == capsys.readouterr().out == "\n\ufffd b\n"


@pytest.mark.parametrize("kind", [byte_level, byte_fallback])
def test_text_streams_from_wherever_the_prompt_ends(kind, tmp_path):
    ours, theirs = both(save(tmp_path, kind, {}))
    pieces = ["a", " b", "\n", "🙂", " the", "日本", "\ufffd", " a", "\ufffd"]
    tokens = theirs.encode("".join(pieces))
    for cut in range(len(pieces)):
        context = theirs.encode("".join(pieces[:cut]))
        assert streamed(ours, tokens[len(context) :], context) == "".join(pieces[cut:])


def test_any_byte_level_tokens_stream_as_they_decode(tmp_path):
    ours, theirs = both(save(tmp_path, byte_level, {}))
    generator = random.Random(0)
    for _ in range(300):
        # Models have more rows than their tokenizers have tokens.
        tokens = generator.choices(range(len(theirs) + 9), k=12)
        assert streamed(ours, tokens) == theirs.decode(tokens, skip_special_tokens=True)


def test_stray_bytes_cost_no_other_piece(tmp_path):
    ours, theirs = both(save(tmp_path, byte_fallback, {}))
    generator = random.Random(0)
    pieces = ["<0x0A>", "<0xF0>", "<0xC3>", "<0xA9>", "</s>", "▁a", "▁b", "the"]
    for _ in range(300):
        tokens = theirs.convert_tokens_to_ids(generator.choices(pieces, k=8))
        # `decode` gives U+FFFD for every byte of a spoiled run, even those already shown.
        as_bytes = str.maketrans({"\n": "\ufffd", "é": "\ufffd\ufffd"})
        expected = theirs.decode(tokens, skip_special_tokens=True)
        assert streamed(ours, tokens).translate(as_bytes) == expected.translate(as_bytes)
