"""`infiniops generate`."""

import argparse
import sys
import time

from infiniops.decoder import Checkpoint, Model, Sampler, Tokenizer, generate, memory_on
from infiniops.devices import choose_device
from infiniops.errors import UsageError


def _choose_dtype(requested: str | None, stored: str, device: str) -> str:
    if device == "cpu":
        return requested or stored
    if requested == "float32":
        raise UsageError("attention on a GPU takes float16 or bfloat16, not --dtype float32")
    return requested or stored.replace("float32", "bfloat16")


def run(options: argparse.Namespace) -> None:
    device = choose_device(options.device)
    checkpoint = Checkpoint(options.model)
    dtype = _choose_dtype(options.dtype, checkpoint.config.dtype, device)
    tokenizer = Tokenizer(checkpoint.folder)
    prompt = tokenizer.encode(options.prompt, as_chat=not options.raw)
    model = Model.load(checkpoint, memory_on(device), dtype)
    sampler = Sampler(options.temperature, options.top_k, options.top_p, options.seed)
    stop_tokens = checkpoint.stop_tokens() | tokenizer.stop_tokens()

    decode = tokenizer.stream(prompt if options.raw else [])
    times = [time.perf_counter()]
    for step in generate(model, [prompt], options.max_new_tokens, sampler, stop_tokens):
        times.append(time.perf_counter())
        print(decode(step[0]), end="", flush=True)
    print(flush=True)

    report = f"{device}, {dtype}: {len(prompt)} prompt tokens"
    if len(times) > 1:
        report += f" at {len(prompt) / (times[1] - times[0]):.1f} tokens/s"
    report += f", {len(times) - 1} new tokens"
    if len(times) > 2:
        report += f" at {(len(times) - 2) / (times[-1] - times[1]):.1f} tokens/s"
    print(report, file=sys.stderr)
