"""`infiniops generate`."""

import argparse
import contextlib
import functools
import io
import os
import secrets
import sys
import time
from typing import Any

import numpy as np
from tqdm import tqdm

from infiniops.cli import DEFAULT_SAMPLING
from infiniops.decoder import Model, Sampler, generate, memory_on, open_checkpoint, shards
from infiniops.decoder.checkpoint import Checkpoint
from infiniops.decoder.generation_config import read_sampling
from infiniops.decoder.memory import Memory, TorchMemory
from infiniops.decoder.sources import AnyCheckpoint
from infiniops.devices import choose_device, is_hopper
from infiniops.errors import UsageError


def _choose_dtype(requested: str | None, stored: str, device: str) -> str:
    if device == "cpu":
        return requested or stored
    if requested == "float32":
        raise UsageError("attention on a GPU takes float16 or bfloat16, not --dtype float32")
    return requested or stored.replace("float32", "bfloat16")


def _choose_sampling(options: argparse.Namespace, checkpoint: AnyCheckpoint) -> dict[str, Any]:
    defaults = DEFAULT_SAMPLING
    if options.generation_config:
        if not isinstance(checkpoint, Checkpoint):
            raise UsageError("--generation-config: a GGUF file has no generation_config.json")
        defaults = read_sampling(checkpoint.folder)
    given = {name: getattr(options, name) for name in defaults}
    return defaults | {name: value for name, value in given.items() if value is not None}


def _common_seed(memory: Memory, shard: shards.Shard) -> int:
    seed = memory.upload(np.array([secrets.randbits(48)]))
    shard.add_up(seed)
    return int(seed[0])


def run(options: argparse.Namespace) -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # A reply may go beyond the locale's characters.
        sys.stdout.reconfigure(errors="backslashreplace")
    device = choose_device(options.device)
    if not shards.is_under_torchrun():
        return _generate(options, device, memory_on(device), shards.WHOLE)
    if device != "cpu":
        device = choose_device(f"{device.partition(':')[0]}:{os.environ['LOCAL_RANK']}")
    # Every rank finds the same tokens, and the first shows them.
    with shards.joined(device) as shard, contextlib.ExitStack() as quiet:
        if shard.rank > 0:
            quiet.enter_context(contextlib.redirect_stdout(io.StringIO()))
            quiet.enter_context(contextlib.redirect_stderr(io.StringIO()))
        _generate(options, device, TorchMemory(device), shard)


def _generate(
    options: argparse.Namespace, device: str, memory: Memory, shard: shards.Shard
) -> None:
    checkpoint = open_checkpoint(options.model)
    dtype = _choose_dtype(options.dtype, checkpoint.config.dtype, device)
    sampling = _choose_sampling(options, checkpoint)
    tokenizer = checkpoint.open_tokenizer()
    prompt = tokenizer.encode(options.prompt, as_chat=not options.raw)
    stop_tokens = checkpoint.stop_tokens() | tokenizer.stop_tokens()
    progress = functools.partial(tqdm, desc="Loading", unit="layer", leave=False, disable=None)
    stored = checkpoint.config.quantization
    quantization = stored.method if stored else options.quantize
    int8_input = quantization == "gguf" if options.int8_input is None else options.int8_input
    # Other GPUs are faster on packed weights than on quantized inputs.
    suits_inputs = device == "cpu" or is_hopper(device)
    weight_only = not suits_inputs if options.weight_only is None else options.weight_only
    model = Model.load(
        checkpoint, memory, dtype, shard, progress, options.quantize, int8_input, weight_only
    )
    seed = _common_seed(memory, shard) if options.seed is None else options.seed
    sampler = Sampler(**sampling, seed=seed)

    decode = tokenizer.stream(prompt if options.raw else [])
    times = [time.perf_counter()]
    count, cached_as = options.max_new_tokens, options.kv_cache_dtype
    for step in generate(model, [prompt], count, sampler, stop_tokens, kv_cache_dtype=cached_as):
        times.append(time.perf_counter())
        print(decode(step[0]), end="", flush=True)
    print(decode.flush(), flush=True)

    ranks = f", {shard.count} ranks" if shard.count > 1 else ""
    weights = f", {quantization} weights" if quantization else ""
    if model.quantizes_inputs:
        weights += ", 8-bit inputs"
    elif quantization not in (None, "fp8") and int8_input and device == "cpu":
        weights += ", int8 inputs"
    cache = "" if cached_as == "auto" else f", {cached_as} cache"
    report = f"{device}{ranks}, {dtype}{weights}{cache}: {len(prompt)} prompt tokens"
    if len(times) > 1:
        report += f" at {len(prompt) / (times[1] - times[0]):.1f} tokens/s"
    report += f", {len(times) - 1} new tokens"
    if len(times) > 2:
        report += f" at {(len(times) - 2) / (times[-1] - times[1]):.1f} tokens/s"
    print(report, file=sys.stderr)
