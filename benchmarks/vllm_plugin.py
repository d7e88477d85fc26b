"""Stock vLLM against vLLM with our plug-in, on a seeded random model. Nothing is downloaded.

Each side is a bfloat16 engine with vLLM's defaults, in a process of its own. Its error is that of
some log-probabilities, against stock vLLM in float16, which rounds 8 times finer. The exit status
is 1 if ours is more than twice stock's.
"""

import argparse
import json
import multiprocessing
import os
import random
import statistics
import sys
import tempfile
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from pathlib import Path
from typing import Any

import torch
from vllm import LLM, SamplingParams
from vllm.model_executor.model_loader import register_model_loader
from vllm.model_executor.model_loader.dummy_loader import DummyModelLoader

from infiniops.bench.models import LLAMA_3_1_8B, QWEN3_30B_A3B
from infiniops.tables import format_table
from infiniops.vllm import SWITCH
from infiniops.vllm.switch import chosen_parts

_LLAMA = {**LLAMA_3_1_8B, "architectures": ["LlamaForCausalLM"]}
_PROJECTIONS = ["q_proj", "k_proj", "v_proj", "o_proj", "gate_proj", "up_proj", "down_proj"]
_GPTQ = dict(quant_method="gptq", bits=4, group_size=128, sym=True, desc_act=False)
_MODELS: dict[str, dict[str, Any]] = {
    "llama": _LLAMA,
    "llama-gptq": {
        **_LLAMA,
        "quantization_config": _GPTQ | {"modules_in_block_to_quantize": _PROJECTIONS},
    },
    "llama-fp8": {
        **_LLAMA,
        "quantization_config": dict(quant_method="fp8", activation_scheme="dynamic"),
    },
    "qwen3-moe": {**QWEN3_30B_A3B, "architectures": ["Qwen3MoeForCausalLM"]},
}
_PROMPT = 128
_DECODE_STEPS = 128
_SCORED_SEQUENCES, _SCORED_STEPS = 32, 16

# Log-probabilities; and the two rates, and the tokens that the cache holds.
Measures = tuple[list[list[float]], list[float]]


class SeededLoader(DummyModelLoader):
    """vLLM's dummy weights are so small that all logits agree, and its codes are not set at all."""

    def load_weights(self, model: torch.nn.Module, model_config: Any) -> None:
        hidden_size = model_config.get_hidden_size()
        for name, parameter in model.named_parameters():
            tensor = parameter.data
            generator = torch.Generator(tensor.device).manual_seed(zlib.crc32(name.encode()))
            if name.endswith("qweight"):
                # No code is 0, so the weights have no mean, which would swamp the logits.
                pairs = tensor.view(torch.uint8).random_(1, 16, generator=generator)
                pairs += 16 * torch.empty_like(pairs).random_(1, 16, generator=generator)
                continue
            values = torch.zeros_like(tensor, dtype=torch.bfloat16)  # The same in a float16 model.
            if name.endswith("scales"):
                values.uniform_(0.1, 0.3, generator=generator).mul_(hidden_size**-0.5)
            elif tensor.is_floating_point():
                is_factor = tensor.ndim < 2 or "weight_scale" in name
                mean, spread = (1, 0.1) if is_factor else (0, tensor.shape[-1] ** -0.5)
                values.normal_(mean, spread, generator=generator)
            tensor.copy_(values)


register_model_loader("seeded")(SeededLoader)  # In every process that imports this file.


class Engine:
    def __init__(self, config: dict[str, Any], folder: str, options: dict[str, Any]) -> None:
        Path(folder, "config.json").write_text(json.dumps(config | {"dtype": "bfloat16"}))
        self._llm = LLM(folder, load_format="seeded", skip_tokenizer_init=True, **options)
        self._vocabulary = range(config["vocab_size"])
        self._random = random.Random(0)

    def close(self) -> None:
        """Its own process must give back the GPU's memory before the next engine measures it."""
        self._llm.llm_engine.engine_core.shutdown()

    def cache_tokens(self) -> int:
        """What vLLM's memory profiling left room for."""
        cache = self._llm.llm_engine.vllm_config.cache_config
        return int(cache.num_gpu_blocks * cache.block_size)

    def _tokens(self, count: int) -> list[int]:
        """New ones each time, so that no prefix is cached."""
        return self._random.choices(self._vocabulary, k=count)

    def _generate(self, requests: list[tuple[list[int], dict[str, Any]]]) -> Any:
        prompts = [{"prompt_token_ids": prompt} for prompt, _ in requests]
        settings = [SamplingParams(temperature=0, ignore_eos=True, **each) for _, each in requests]
        return self._llm.generate(prompts, settings, use_tqdm=False)

    def _seconds(self, lengths: list[tuple[int, int]]) -> float:
        requests = [(self._tokens(read), {"max_tokens": written}) for read, written in lengths]
        start = time.perf_counter()
        self._generate(requests)
        return time.perf_counter() - start

    def decode_rate(self) -> float:
        """At batch 1, less the time of the prompt."""
        return statistics.median(
            _DECODE_STEPS
            / (self._seconds([(_PROMPT, 1 + _DECODE_STEPS)]) - self._seconds([(_PROMPT, 1)]))
            for _ in range(5)
        )

    def mixed_rate(self, requests: int) -> float:
        draw = self._random.randint
        lengths = [(draw(32, 1024), draw(32, 512)) for _ in range(requests)]
        seconds = min(self._seconds(lengths) for _ in range(2))
        return sum(written for _, written in lengths) / seconds

    def logprobs(self) -> list[list[float]]:
        """Of the same tokens on any engine: a row from decode steps, and a row from prefill."""
        pairs = [(self._tokens(_PROMPT), self._tokens(1)) for _ in range(_SCORED_SEQUENCES)]
        # A request that favours one token repeats it, and reports its unbiased log-probability.
        # On a GPU, the V2 runner of vLLM 0.24 does not always keep to `allowed_token_ids`.
        steps = dict(max_tokens=_SCORED_STEPS, logprobs=0)
        decodes = self._generate([(x, steps | {"logit_bias": {led[0]: 100}}) for x, led in pairs])
        whole = dict(max_tokens=1, prompt_logprobs=0)
        prefills = self._generate([(x + led * _SCORED_STEPS, whole) for x, led in pairs])

        def of_led(rows: list[Any]) -> list[float]:
            scored = zip(rows, pairs, strict=True)
            return [step[led[0]].logprob for row, (_, led) in scored for step in row]

        decoded = of_led([each.outputs[0].logprobs for each in decodes])
        return [decoded, of_led([each.prompt_logprobs[_PROMPT:] for each in prefills])]


def _measure(config: dict[str, Any], options: dict[str, Any], requests: int) -> Measures:
    """Without `requests`, nothing is timed."""
    with (
        tempfile.TemporaryDirectory() as folder,
        closing(Engine(config, folder, options)) as engine,
    ):
        logprobs = engine.logprobs()
        if not requests:
            return logprobs, []
        return logprobs, [engine.decode_rate(), engine.mixed_rate(requests), engine.cache_tokens()]


def _measure_apart(switch: str, *arguments: Any) -> Measures:
    os.environ.update({SWITCH: switch, "VLLM_NO_USAGE_STATS": "1", "VLLM_HOST_IP": "127.0.0.1"})
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(_measure, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", choices=_MODELS)
    parser.add_argument("--parts", nargs="+", default=["1"], help=f"values of {SWITCH} to time")
    parser.add_argument("--baseline", default="0", help="its value for the other side")
    parser.add_argument("--requests", type=int, default=256, help="in the mixed batch")
    parser.add_argument("--config", type=json.loads, default={}, help="changes to the model's")
    parser.add_argument("--options", type=json.loads, default={}, help="for vllm.LLM")
    parser.add_argument("--reference", type=json.loads, default={}, help="more, for float16")
    arguments = parser.parse_args()
    if arguments.requests < 1:
        parser.error("--requests must be at least 1")
    for switch in arguments.parts:
        chosen_parts(switch)  # A mistake should not wait for two engines.
    config = _MODELS[arguments.model] | arguments.config

    finer = arguments.options | dict(dtype="float16", enforce_eager=True) | arguments.reference
    reference = torch.tensor(_measure_apart(arguments.baseline, config, finer, 0)[0])
    switches = [arguments.baseline, *arguments.parts]
    sides = [_measure_apart(x, config, arguments.options, arguments.requests) for x in switches]
    figures = torch.tensor([side[1] for side in sides])
    errors = (torch.tensor([side[0] for side in sides]) - reference).square().mean(-1).sqrt()
    rows = [
        [
            switch,
            *(f"{x:,.0f} ({x / stock:.2f}x)" for x, stock in zip(row, figures[0], strict=True)),
            *(f"{x:.4f}" for x in error),
        ]
        for switch, row, error in zip(switches, figures, errors, strict=True)
    ]
    titles = ["Batch 1, tokens/s", f"{arguments.requests} requests, tokens/s", "Cache, tokens"]
    print(format_table([SWITCH, *titles, "Decode's RMS error", "Prefill's"], rows))
    print(f"The log-probabilities' standard deviation is {reference.std():.2f}.")
    sys.exit(not (errors <= 2 * errors[0]).all())


if __name__ == "__main__":
    main()
