"""The decoder's min-p and repetition penalty, and the sampling that a checkpoint asks for."""

import json

import pytest
import torch
import transformers

from infiniops.cli import main
from infiniops.commands import generate as command
from infiniops.decoder import Checkpoint, Model, Sampler, generate, memory_on
from infiniops.decoder.generation_config import read_sampling
from support.models import (
    TINY,
    as_lists,
    longrope,
    random_model,
    random_sequences,
    reference_logits,
)
from support.vocabularies import byte_level, save

QWEN = dict(temperature=0.6, top_k=20, top_p=0.95, min_p=0.05, repetition_penalty=1.1)
USUAL = dict(temperature=0.7, top_k=50, top_p=0.9, min_p=0, repetition_penalty=1)


def loaded(reference, folder, device):
    reference.save_pretrained(folder)
    dtype = "float32" if device == "cpu" else "float16"
    return Model.load(Checkpoint(str(folder)), memory_on(device), dtype)


@pytest.fixture(scope="module")
def model(device, tmp_path_factory):
    return loaded(random_model("llama", **TINY), tmp_path_factory.mktemp("tiny"), device)


@pytest.mark.parametrize("penalty", [0.7, 3.0])
def test_the_penalty_is_transformers_as_the_batch_changes(penalty, device, tmp_path):
    """One sequence ends with the context, and the others are prefilled again for LongRoPE."""
    reference = random_model("phi3", **TINY, **longrope(6, 16))
    model = loaded(reference, tmp_path, device)
    prompts = random_sequences([2, 124, 11], TINY["vocab_size"])
    replies = as_lists(generate(model, prompts, 24, Sampler(repetition_penalty=penalty)), 3)
    assert list(map(len, replies)) == [24, 5, 24]
    assert replies != as_lists(generate(model, prompts, 24), 3)
    penalize = transformers.RepetitionPenaltyLogitsProcessor(penalty)
    for prompt, reply in zip(prompts, replies, strict=True):
        texts = [prompt + reply[:n] for n in range(len(reply))]
        for text, token, row in zip(
            texts, reply, reference_logits(reference, texts, 0), strict=True
        ):
            logits = penalize(torch.tensor([text]), row)[0]
            assert logits.max() - logits[token] < (1e-4 if device == "cpu" else 5e-2)


def test_min_p_narrows_the_same_draws(model):
    def run(*settings, **more):
        return list(generate(model, [[1, 2], [3]], 12, Sampler(*settings, seed=1, **more)))

    assert run(1.0, min_p=1e-30) == run(1.0) != run(1.0, min_p=0.3)
    for penalty in (1, 2):
        best = run(1.0, min_p=1, repetition_penalty=penalty)
        assert best == run(9.0, min_p=1, repetition_penalty=penalty)
        if model.dtype == "float32":  # In float16 the best may tie, and min-p keeps both.
            assert best == run(0, repetition_penalty=penalty)


def test_a_plain_function_serves_as_a_sampler(model):
    steps = generate(model, [[1, 2]], 4, lambda logits, draw, out: Sampler()(logits, draw, out))
    assert list(steps) == list(generate(model, [[1, 2]], 4))


def test_logits_that_allow_no_token_are_an_error(model):
    class Broken(Sampler):
        def __call__(self, logits, *rest):
            logits[...] = float("nan")
            super().__call__(logits, *rest)

    with pytest.raises(ValueError, match="no token can be drawn"):
        next(generate(model, [[1, 2]], 4, Broken(1.0, min_p=0.1)))


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = save(tmp_path_factory.mktemp("chat"), byte_level, {})
    size = len(byte_level().get_vocab())
    random_model("llama", **TINY | {"vocab_size": size}).save_pretrained(folder)
    return folder


def write_config(folder, values):
    (folder / "generation_config.json").write_text(json.dumps(values))


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        ("", USUAL),
        ("--min-p=0.2 --repetition-penalty=2", USUAL | dict(min_p=0.2, repetition_penalty=2)),
        ("--generation-config", QWEN),
        ("--generation-config --top-k=0 --min-p=0", QWEN | dict(top_k=0, min_p=0)),
    ],
)
def test_the_checkpoint_s_sampling_counts_only_when_asked(flags, expected, folder, monkeypatch):
    write_config(folder, QWEN | {"do_sample": True})
    given = []
    monkeypatch.setattr(command, "Sampler", lambda **each: given.append(each) or Sampler(**each))
    fixed = ["generate", f"--model={folder}", "--device=cpu", "--max-new-tokens=2", "--seed=3"]
    main([*fixed, *flags.split(), "--r", "the"])
    assert given == [expected | {"seed": 3}]


def test_missing_keys_have_transformers_defaults(tmp_path):
    defaults = transformers.GenerationConfig._get_default_generation_params()
    theirs = {name: defaults.get(name) or 0 for name in USUAL}
    write_config(tmp_path, {"do_sample": True, "top_k": None})
    assert read_sampling(tmp_path) == theirs
    write_config(tmp_path, {"temperature": 0.6})
    assert not defaults["do_sample"]
    assert read_sampling(tmp_path) == theirs | {"temperature": 0}


@pytest.mark.parametrize(
    ("values", "top_k"), [({"top_p": 0}, 1), ({"top_k": -1}, 0), ({"top_k": 20.0}, 20)]
)
def test_other_spellings_of_a_top_k(values, top_k, tmp_path):
    write_config(tmp_path, {"do_sample": True, **values})
    assert read_sampling(tmp_path)["top_k"] == top_k


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("temperature", "0.7"),
        ("temperature", float("nan")),
        ("top_k", 2.5),
        ("top_k", True),
        ("top_p", 95),
        ("min_p", -1),
        ("repetition_penalty", 0),
        ("do_sample", "yes"),
    ],
)
def test_a_bad_setting_is_named(name, value, tmp_path):
    write_config(tmp_path, {name: value})
    with pytest.raises(ValueError, match=rf"^{name} in generation_config\.json must be"):
        read_sampling(tmp_path)


def test_a_missing_generation_config_is_named(tmp_path):
    with pytest.raises(ValueError, match=r"cannot read .*generation_config\.json"):
        read_sampling(tmp_path)
