"""CPU decode beside busy processes: all our threads against one. Run it after installing."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager

from infini import ops
from infiniops.bench import models
from infiniops.bench.case import Call
from infiniops.tables import format_table

_ROUNDS = 7
_SECONDS = 1.0
_MODELS = {
    "SmolLM2-135M": {
        "model_type": "llama",
        "vocab_size": 49152,
        "hidden_size": 576,
        "intermediate_size": 1536,
        "num_hidden_layers": 30,
        "num_attention_heads": 9,
        "num_key_value_heads": 3,
        "max_position_embeddings": 8192,
        "tie_word_embeddings": True,
    },
    "Qwen3-0.6B": models.QWEN3_0_6B,
}


@contextmanager
def _busy_processes(count: int) -> Iterator[None]:
    processes = [subprocess.Popen([sys.executable, "-c", "while True: pass"]) for _ in range(count)]
    try:
        yield
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _tokens_per_second(step: Call, threads: int) -> float:
    """A mean, since stalls are what this looks for."""
    ops.set_num_threads(threads)
    start, tokens = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < _SECONDS:
        step()
        tokens += 1
    return tokens / elapsed


def _figures(step: Call) -> list[str]:
    rounds = [[_tokens_per_second(step, threads) for threads in (1, 0)] for _ in range(_ROUNDS)]
    one, every = map(statistics.median, zip(*rounds, strict=True))
    return [f"{one:.1f}", f"{every:.1f}", f"{every / one:.2f}x"]


def main() -> None:
    rows = []
    for name, architecture in _MODELS.items():
        step = models.our_steps(architecture, [[0]], 512)
        for count in sorted({0, 1, len(os.sched_getaffinity(0))}):
            with _busy_processes(count):
                rows.append([name, str(count), *_figures(step)])
    print(format_table(["model", "busy processes", "one thread, tokens/s", "all", "ratio"], rows))


if __name__ == "__main__":
    main()
