"""Whole models with random bf16 weights: the reference decoder beside transformers."""

import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import torch

from infiniops.bench import llama_cpp
from infiniops.bench.case import DEVICE, OURS, Call, Case, Contenders, installed, on_gpu, random
from infiniops.decoder import Config, Model, generate, memory_on, open_checkpoint
from infiniops.decoder.memory import TorchMemory
from infiniops.decoder.quantization import Target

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
QWEN3_30B_A3B: Mapping[str, Any] = {
    **QWEN3_0_6B,
    "model_type": "qwen3_moe",
    "hidden_size": 2048,
    "intermediate_size": 6144,
    "num_hidden_layers": 48,
    "num_attention_heads": 32,
    "num_key_value_heads": 4,
    "num_experts": 128,
    "num_experts_per_tok": 8,
    "moe_intermediate_size": 768,
    "norm_topk_prob": True,
    "tie_word_embeddings": False,
}

_DECODE_PROMPT = 128
_DECODE_STEPS = 384  # Then the prompt starts again, in a round that the median drops.


def _layer_weights(config: Config, tokens: float = 1) -> float:
    """Those that so many tokens use. A mixture is in every layer, and routes at random."""
    attention = 2 * (config.heads + config.kv_heads) * config.head_size
    feed_forward: float = 3 * config.mlp_size
    if mixture := config.mixture:
        used = 1 - (1 - mixture.chosen / mixture.experts) ** tokens
        feed_forward = mixture.experts * (1 + 3 * mixture.size * used)
    return config.layers * config.hidden_size * (attention + feed_forward)


def _least_memory(config: Config, tokens: int) -> float:
    """The weights and the cache, and a tenth more for loading and for activations."""
    tables = (1 if config.tied_embedding else 2) * config.vocabulary * config.hidden_size
    cache = 2 * tokens * config.layers * config.kv_heads * config.head_size
    return 1.1 * 2 * (_layer_weights(config, math.inf) + tables + cache)


def _decode_bytes(config: Config, batch: int, target: Target | None = None) -> float:
    """Of the weights that a step reads. The output table is never rounded."""
    # A group of 128 has a 16-bit scale, and in int4 a zero point of a byte.
    sizes = {None: 2, "int4": 0.5 + 3 / 128, "int8": 1 + 2 / 128, "fp8": 1}
    return (
        sizes[target] * _layer_weights(config, batch) + 2 * config.vocabulary * config.hidden_size
    )


def _steps_of(model: Model, prompts: list[list[int]], steps: int) -> Call:
    runs = (generate(model, prompts, steps) for _ in itertools.count())
    return itertools.chain.from_iterable(runs).__next__


def our_steps(
    architecture: Mapping[str, Any],
    prompts: list[list[int]],
    steps: int,
    quantize: Target | None = None,
) -> Call:
    config = Config.from_json(architecture)

    def draw(name: str, shape: Sequence[int]) -> torch.Tensor:
        # Over a small embedding, attention makes a text's tokens alike, and so their experts.
        is_large = config.mixture is not None and "embed_tokens" in name
        return random(*shape).mul_(1 if is_large else 0.02)

    model = Model(config, draw, TorchMemory(DEVICE.get()), "bfloat16", quantize=quantize)
    return _steps_of(model, prompts, steps)


def _transformers_steps(model: Any, prompts: torch.Tensor, steps: int, *, compiled: bool) -> Call:
    """Compiled, it has a static cache and CUDA graphs, and only the timed step is compiled."""
    transformers = __import__("transformers")
    fast = (
        torch.compile(model.forward, mode="reduce-overhead", dynamic=False) if compiled else model
    )

    def run(cache: Any) -> Iterator[object]:
        tokens = prompts
        for step in range(steps):
            forward = fast if step > 0 or steps == 1 else model
            result = forward(tokens, past_key_values=cache, use_cache=steps > 1, logits_to_keep=1)
            tokens, cache = result.logits.argmax(-1), result.past_key_values
            yield tokens.tolist()

    def runs() -> Iterator[object]:
        is_static = compiled and steps > 1
        cache = (
            transformers.StaticCache(model.config, prompts.shape[1] + steps) if is_static else None
        )
        while True:
            yield from run(cache)
            if cache is not None:
                cache.reset()

    return runs().__next__


def _transformers_model(architecture: Mapping[str, Any]) -> Any:
    transformers = __import__("transformers")
    config = transformers.AutoConfig.for_model(**architecture)
    return transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()


def _contenders(
    architecture: Mapping[str, Any], batch: int, length: int, steps: int, alone: bool
) -> Contenders:
    prompts = torch.randint(architecture["vocab_size"], [batch, length])
    contenders = {OURS: our_steps(architecture, prompts.tolist(), steps)}
    if alone:
        return contenders
    if not on_gpu() and llama_cpp.is_available():
        contenders |= llama_cpp.contenders(
            Config.from_json(architecture), prompts[0].tolist(), steps
        )
    if installed("transformers"):
        model = _transformers_model(architecture)
        contenders["transformers"] = _transformers_steps(model, prompts, steps, compiled=False)
        if on_gpu():
            contenders["transformers compiled"] = _transformers_steps(
                model, prompts, steps, compiled=True
            )
    return contenders


def patched(name: str, architecture: Mapping[str, Any], batch: int, tokens: int | None) -> Case:
    """A prefill of `tokens`, or else a decode step, in transformers with and without `patch`."""

    def prepare() -> Contenders:
        from infiniops.transformers import patch

        prompts = torch.randint(architecture["vocab_size"], [batch, tokens or _DECODE_PROMPT])
        steps = 1 if tokens else _DECODE_STEPS
        models = {
            OURS: patch(_transformers_model(architecture)),
            "ours with linear": patch(_transformers_model(architecture), linear=True),
            "transformers": _transformers_model(architecture),
        }
        return {
            key: _transformers_steps(model, prompts, steps, compiled=False)
            for key, model in models.items()
        }

    work = f"prefill of {tokens}" if tokens else f"decode at batch {batch}"
    return Case(f"patched transformers {name}, {work}", prepare, clock="wall")


def quantized(name: str, architecture: Mapping[str, Any], scheme: str, tokens: int | None) -> Case:
    """A prefill of `tokens`, or else a decode step, beside llama.cpp on the same GGUF file."""

    def prepare() -> Contenders:
        config = Config.from_json(architecture)
        path = llama_cpp.quantized_file(config, scheme)
        prompt = torch.randint(config.vocabulary, [tokens or _DECODE_PROMPT]).tolist()
        steps = 1 if tokens else _DECODE_STEPS
        checkpoint = open_checkpoint(str(path))
        model = Model.load(checkpoint, memory_on("cpu"), "bfloat16", int8_input=True)
        peers = llama_cpp.contenders_on(path, scheme, config.vocabulary, prompt, steps)
        return {OURS: _steps_of(model, [prompt], steps), **peers}

    work = f"prefill of {tokens}" if tokens else "decode"
    return Case(f"GGUF {name} {scheme}, {work}", prepare, clock="wall")


def rounded(
    name: str, architecture: Mapping[str, Any], target: Target, batch: int, tokens: int | None
) -> Case:
    """A prefill of `tokens`, or else a decode step, with and without `--quantize`."""

    def prepare() -> Contenders:
        shape = [batch, tokens or _DECODE_PROMPT]
        prompts = torch.randint(architecture["vocab_size"], shape).tolist()
        steps = 1 if tokens else _DECODE_STEPS
        return {
            OURS: our_steps(architecture, prompts, steps, target),
            "ours in bf16": our_steps(architecture, prompts, steps),
        }

    if tokens:
        return Case(f"model {name} {target}, prefill of {tokens}", prepare, clock="wall")
    amount = _decode_bytes(Config.from_json(architecture), batch, target)
    title = f"model {name} {target}, decode at batch {batch}"
    return Case(title, prepare, "read", amount, clock="wall")


def prefill(
    name: str, architecture: Mapping[str, Any], tokens: int, *, alone: bool = False
) -> Case:
    """`alone` leaves out the peers, each of which needs its own copy of the weights."""
    config = Config.from_json(architecture)
    attention = config.layers * tokens * config.heads * config.head_size
    return Case(
        f"model {name}, prefill of {tokens}",
        lambda: _contenders(architecture, 1, tokens, steps=1, alone=alone),
        "compute",
        2 * tokens * (_layer_weights(config) + attention),
        clock="wall",
        least_memory=_least_memory(config, tokens),
    )


def decode(
    name: str, architecture: Mapping[str, Any], batch: int = 1, *, alone: bool = False
) -> Case:
    """A call is one step, so it makes a token for each of the batch."""
    config = Config.from_json(architecture)
    return Case(
        f"model {name}, decode at batch {batch}",
        lambda: _contenders(architecture, batch, _DECODE_PROMPT, _DECODE_STEPS, alone),
        "read",
        _decode_bytes(config, batch),
        clock="wall",
        least_memory=_least_memory(config, batch * (_DECODE_PROMPT + _DECODE_STEPS)),
    )
