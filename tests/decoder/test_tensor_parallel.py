"""Several ranks against one."""

import sys
from concurrent.futures import ThreadPoolExecutor

import pytest
import torch

from infiniops.cli import main
from infiniops.decoder import Checkpoint, Model, Shard, generate
from infiniops.decoder.checkpoint import Weights
from infiniops.decoder.memory import TorchMemory
from support.builds import run
from support.models import (
    TINY,
    YARN,
    decoder_logits,
    longrope,
    random_model,
    random_sequences,
    reference_logits,
    shards_in_threads,
)
from support.targets import GPU, needs_gpu

TORCHRUN = sys.executable, "-m", "torch.distributed.run", "--standalone"


@pytest.mark.parametrize(
    ("count", "family", "options"),
    [
        (2, "llama", dict(attention_bias=True, mlp_bias=True)),
        (2, "qwen2", dict(num_attention_heads=6, num_key_value_heads=3, hidden_size=96)),
        (6, "qwen3", dict(num_attention_heads=8, head_dim=16, tie_word_embeddings=True)),
        (2, "mistral", dict(sliding_window=4, rope_parameters=YARN)),
        (4, "phi3", dict(intermediate_size=160, sliding_window=7, **longrope(6, 12))),
    ],
)
def test_shards_add_up_to_the_model(count, family, options, device, tmp_path, monkeypatch):
    dtype, tolerance = ("float32", 1e-4) if device == "cpu" else ("float16", 3e-2)
    reference = random_model(family, **TINY | options)
    reference.save_pretrained(tmp_path)
    sizes, read = [], Weights.read
    monkeypatch.setattr(Weights, "read", lambda *key: sizes.append((x := read(*key)).size) or x)
    models = [
        Model.load(Checkpoint(str(tmp_path)), TorchMemory(device), dtype, shard)
        for shard in shards_in_threads(count)
    ]
    # Norms are on every rank, and a KV head may be.
    assert sum(sizes) < 1.2 * reference.num_parameters()
    sequences = random_sequences([9, 20], TINY["vocab_size"])
    with ThreadPoolExecutor(count) as pool:
        for logits in pool.map(lambda model: decoder_logits(model, sequences, 3), models):
            expected = reference_logits(reference, sequences, 3)
            torch.testing.assert_close(logits, expected, rtol=0, atol=tolerance)


def test_ranks_that_cannot_share_the_heads_are_refused(tmp_path):
    random_model("llama", **TINY).save_pretrained(tmp_path)
    with pytest.raises(ValueError, match="3 ranks cannot share 4 heads with 2 KV heads"):
        Model.load(Checkpoint(str(tmp_path)), TorchMemory("cpu"), "float32", Shard(0, 3))


def test_two_cpu_ranks_give_the_tokens_of_one(capsys):
    command = ["generate", "--device=cpu", "--dtype=float32", "--seed=1", "--max-new-tokens=24"]
    main([*command, "Tell me a story."])
    result = run(*TORCHRUN, "--nproc-per-node=2", "-m", "infiniops", *command, "Tell me a story.")
    assert result.stdout == capsys.readouterr().out
    assert "cpu, 2 ranks, float32" in result.stderr


@needs_gpu
def test_each_gpu_as_a_rank_under_nccl(tmp_path):
    random_model("llama", **TINY).save_pretrained(tmp_path)
    (tmp_path / "rank.py").write_text(f"""
import os
from infiniops.decoder import Checkpoint, Model, generate, memory_on, shards
device = "cuda:" + os.environ["LOCAL_RANK"]
with shards.joined(device) as shard:
    model = Model.load(Checkpoint({str(tmp_path)!r}), memory_on(device), "float16", shard)
    print(list(generate(model, [[1, 2, 3]], 8)))
""")
    count = min(torch.cuda.device_count(), 2)
    lines = run(*TORCHRUN, f"--nproc-per-node={count}", tmp_path / "rank.py").stdout.splitlines()
    model = Model.load(Checkpoint(str(tmp_path)), TorchMemory(GPU), "float16")
    assert lines.count(str(list(generate(model, [[1, 2, 3]], 8)))) == count
