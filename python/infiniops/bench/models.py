"""Whole models with random bf16 weights: the reference decoder beside transformers."""

import itertools
from collections.abc import Mapping
from typing import Any

import torch

from infiniops.bench.case import DEVICE, OURS, Call, Case, Contenders, installed, random
from infiniops.decoder import Config, Model, generate
from infiniops.decoder.memory import TorchMemory

QWEN3_0_6B: Mapping[str, Any] = {
    "model_type": "qwen3",
    "vocab_size": 151936,
    "hidden_size": 1024,
    "intermediate_size": 3072,
    "num_hidden_layers": 28,
    "num_attention_heads": 16,
    "num_key_value_heads": 8,
    "head_dim": 128,
    "max_position_embeddings": 40960,
    "rope_theta": 1e6,
    "tie_word_embeddings": True,
}
QWEN3_0_6B_LAYER = {**QWEN3_0_6B, "num_hidden_layers": 1, "vocab_size": 16}
LLAMA_3_1_8B: Mapping[str, Any] = {
    "model_type": "llama",
    "vocab_size": 128256,
    "hidden_size": 4096,
    "intermediate_size": 14336,
    "num_hidden_layers": 32,
    "num_attention_heads": 32,
    "num_key_value_heads": 8,
    "max_position_embeddings": 131072,
    "rope_theta": 5e5,
}

_DECODE_PROMPT = 128
_DECODE_STEPS = 256  # Then the prompt starts again, in a round that the median drops.


def _layer_weights(config: Config) -> int:
    attention = 2 * (config.heads + config.kv_heads) * config.head_size
    return config.layers * config.hidden_size * (attention + 3 * config.mlp_size)


def _our_steps(architecture: Mapping[str, Any], prompt: list[int], steps: int) -> Call:
    memory = TorchMemory(DEVICE.get())
    config = Config.from_json(architecture)
    model = Model(config, lambda _, shape: random(*shape) * 0.02, memory, "bfloat16")
    runs = (generate(model, [prompt], steps) for _ in itertools.count())
    return itertools.chain.from_iterable(runs).__next__


def _transformers_steps(architecture: Mapping[str, Any], prompt: list[int], steps: int) -> Call:
    transformers = __import__("transformers")
    config = transformers.AutoConfig.for_model(**architecture)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()

    def run() -> Any:
        tokens, cache = torch.tensor([prompt], device=model.device), None
        for _ in range(steps):
            result = model(tokens, past_key_values=cache, use_cache=True, logits_to_keep=1)
            tokens, cache = result.logits.argmax(-1), result.past_key_values
            yield tokens.item()

    return itertools.chain.from_iterable(run() for _ in itertools.count()).__next__


def _contenders(architecture: Mapping[str, Any], prompt_length: int, steps: int) -> Contenders:
    prompt = torch.randint(architecture["vocab_size"], [prompt_length]).tolist()
    contenders = {OURS: _our_steps(architecture, prompt, steps)}
    if installed("transformers"):
        contenders["transformers"] = _transformers_steps(architecture, prompt, steps)
    return contenders


def prefill(name: str, architecture: Mapping[str, Any], tokens: int) -> Case:
    config = Config.from_json(architecture)
    attention = config.layers * tokens * config.heads * config.head_size
    return Case(
        f"model {name}, prefill of {tokens}",
        lambda: _contenders(architecture, tokens, steps=1),
        "compute",
        2 * tokens * (_layer_weights(config) + attention),
        clock="wall",
    )


def decode(name: str, architecture: Mapping[str, Any]) -> Case:
    config = Config.from_json(architecture)
    return Case(
        f"model {name}, decode",
        lambda: _contenders(architecture, _DECODE_PROMPT, _DECODE_STEPS),
        "read",
        2 * (_layer_weights(config) + config.vocabulary * config.hidden_size),
        clock="wall",
    )
