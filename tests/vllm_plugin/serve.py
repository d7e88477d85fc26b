"""Runs one vLLM engine: `python serve.py JOB RESULTS`, which are JSON files."""

import json
import sys
from pathlib import Path

import torch
from vllm import LLM, SamplingParams
from vllm.model_executor.layers.quantization.auto_gptq import AutoGPTQConfig

# vLLM's own kernels lack it. With it, GPTQ can be held to the bounds of plain weights.
AutoGPTQConfig.get_supported_act_dtypes = lambda self: [torch.float32]


def described(result):
    completion = result.outputs[0]
    return {
        "tokens": list(completion.token_ids),
        "cached": result.num_cached_tokens,
        "logprobs": [
            {token: each.logprob for token, each in step.items()}
            for step in completion.logprobs or []
        ],
    }


if __name__ == "__main__":
    job = json.loads(Path(sys.argv[1]).read_text())
    llm = LLM(**job["options"])
    results = []
    for batch in job["batches"]:
        prompts = [{"prompt_token_ids": request.pop("prompt")} for request in batch]
        settings = [SamplingParams(**request) for request in batch]
        results += map(described, llm.generate(prompts, settings, use_tqdm=False))
    Path(sys.argv[2]).write_text(json.dumps(results))
