"""Running vLLM in a process of its own, and checking what it generates."""

import json
import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import torch

IS_0_24 = version("vllm").startswith("0.24")
RUNNERS = ["v1", "v2"] if IS_0_24 else ["v2"]
DEFAULTS = dict(
    dtype="float32",
    skip_tokenizer_init=True,
    enforce_eager=True,
    compilation_config={"custom_ops": ["none"]},  # Those are CUDA's.
    max_model_len=128,
    max_num_seqs=4,
    max_num_batched_tokens=32,  # So that prompts are cut into chunks.
    block_size=16,
    kv_cache_memory_bytes=1 << 26,
)
ATTENTION = {"FlashAttnVarlenFunc", "ReshapeAndCacheFlash"}
DENSE = ATTENTION | {"RmsNorm", "FusedAddRmsNorm", "SiluAndMul", "RotaryEmbedding", "Linear"}
# Later releases run Llama through transformers' code, which rotates and adds residuals itself.
LLAMA = DENSE if IS_0_24 else DENSE - {"RotaryEmbedding", "FusedAddRmsNorm"}


@dataclass
class Run:
    requests: list[dict]
    results: list[dict]
    log: str

    def operators(self):
        return set(re.findall(r'"operator_name": "(\w+)"', self.log))


def greedy(prompt, tokens=6, **settings):
    return dict(prompt=prompt, max_tokens=tokens, temperature=0, logprobs=5) | settings


def generate(model, batches, *, switch="1", runner=RUNNERS[0], **options):
    options = DEFAULTS | options | {"model": str(model)}
    variables = dict(
        INFINI_OPS_VLLM=switch,
        INFINI_OPS_TRACE_CALLS="1",
        VLLM_USE_V2_MODEL_RUNNER=str(int(runner == "v2")),
        # Even an eager engine compiles a few functions, which takes most of a minute.
        TORCH_COMPILE_DISABLE=str(int(options["enforce_eager"])),
    )
    with tempfile.TemporaryDirectory() as folder:
        job, results = Path(folder, "job.json"), Path(folder, "results.json")
        job.write_text(json.dumps({"options": options, "batches": batches}))
        process = subprocess.run(
            [sys.executable, Path(__file__).with_name("serve.py"), job, results],
            env=os.environ | variables,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=600,
        )
        assert process.returncode == 0, process.stdout[-8000:]
        requests = [request for batch in batches for request in batch]
        return Run(requests, json.loads(results.read_text()), process.stdout)


def logits_of(reference, request, result):
    """Those from which each of the result's tokens should have come."""
    tokens = torch.tensor([request["prompt"] + result["tokens"][:-1]])
    with torch.no_grad():
        return reference(tokens).logits[0, len(request["prompt"]) - 1 :].double()


def assert_greedy(run, reference):
    """The tokens and log-probabilities are those of a model of transformers."""
    for request, result in zip(run.requests, run.results, strict=True):
        expected = logits_of(reference, request, result).log_softmax(-1)
        assert len(expected) == request["max_tokens"]
        assert result["tokens"] == expected.argmax(-1).tolist()
        for row, logprobs in zip(expected, result["logprobs"], strict=True):
            actual = torch.tensor(list(logprobs.values()), dtype=torch.float64)
            torch.testing.assert_close(actual, row[list(map(int, logprobs))], rtol=0, atol=2e-4)
