"""Whole engines, against transformers."""

import collections
import re

import pytest
import torch
import transformers
from engines import (
    ATTENTION,
    DENSE,
    IS_0_24,
    LLAMA,
    RUNNERS,
    assert_greedy,
    generate,
    greedy,
    logits_of,
)
from safetensors.torch import save_file

from infiniops.cli import DEFAULT_MODEL
from support.compressed import linear_modules
from support.models import DEEPSEEK, GPT_OSS, TINY, random_model, random_sequences
from support.quantized import Integers

PROMPTS = random_sequences([50, 3, 21], TINY["vocab_size"])
BATCHES = [[greedy(prompt) for prompt in PROMPTS]]
EXPERTS = {"num_experts": 6, "num_experts_per_tok": 2, "moe_intermediate_size": 32, "head_dim": 16}


def saved(folder, family, **options):
    model = random_model(family, **TINY | {"eos_token_id": None} | options)
    model.save_pretrained(folder)
    return model


def saved_in_gptq(folder, is_reordered=False):
    """Gives the dequantized model. Only its feed-forwards are quantized."""
    model = saved(folder, "mistral", hidden_size=128, intermediate_size=256, initializer_range=0.05)
    tensors, names = model.state_dict(), [f"mlp.{x}_proj" for x in ("gate", "up", "down")]
    for index, (name, module) in enumerate(linear_modules(model).items()):
        if ".mlp." not in name:
            continue
        (n, k), generator = module.weight.shape, torch.Generator().manual_seed(index)
        layer = Integers.random(generator, n, k, k // 32, 4, torch.float16, True, spread=0.08)
        if is_reordered:  # A gate and its up projection have one order.
            layer.group_of = torch.randperm(k, generator=generator.manual_seed(0)) // 32
        tensors.pop(f"{name}.weight").copy_(layer.weight())
        tensors |= {f"{name}.{key}": each for key, each in layer.gptq(version=1).items()}
    save_file(tensors, folder / "model.safetensors")
    model.config.quantization_config = dict(
        quant_method="gptq",
        bits=4,
        group_size=32,
        sym=True,
        desc_act=is_reordered,
        modules_in_block_to_quantize=names,
    )
    model.config.save_pretrained(folder)
    return model


@pytest.mark.parametrize("runner", RUNNERS)
def test_a_real_model_with_chunked_prefill_and_a_cached_prefix(runner):
    tokenizer = transformers.AutoTokenizer.from_pretrained(DEFAULT_MODEL)
    model = transformers.AutoModelForCausalLM.from_pretrained(DEFAULT_MODEL, dtype=torch.float32)
    story = "The river ran past the mill, under the old bridge, and on to the sea. " * 3
    texts = [f"{story}In spring, the", "The capital of France is", f"{story}A boat came"]
    requests = [greedy(tokenizer(text).input_ids, 12, ignore_eos=True) for text in texts]

    run = generate(DEFAULT_MODEL, [requests[:2], requests[2:]], runner=runner)

    assert_greedy(run, model)
    assert len(requests[0]["prompt"]) > 48  # A step takes at most 32.
    assert [result["cached"] for result in run.results] == [0, 0, 48]
    assert run.operators() == LLAMA | {"SampleTokens"}
    assert ("[cpu_model_runner.py" in run.log) == (runner == "v1")
    assert re.findall("InfiniOps .* is in use for: (.*)", run.log) == [
        "attention, latent, delta, norms, activations, rotary, linear, packed, fp8, experts, "
        "sampler, fusions."
    ]


def test_parts_that_are_off_stay_with_vllm(tmp_path):
    model = saved(tmp_path, "llama")
    run = generate(tmp_path, BATCHES, switch="attention", runner="v2")
    assert_greedy(run, model)
    assert run.operators() == ATTENTION
    assert "is in use for: attention." in run.log


def test_compiled_graphs_and_their_cache(tmp_path):
    model = saved_in_gptq(tmp_path)
    apart = DENSE | {"PackCompressed", "QuantizedLinear", "SampleTokens"}
    # A dummy step has no cache to write, and so still rotates apart.
    taken = {"FusedAddRmsNorm", "SiluAndMul", "ReshapeAndCacheFlash"}
    fused = apart - taken | {"FusedLinear", "RotaryAndCache"}
    for switch, is_cached, operators in [
        ("all", False, fused),
        ("all", True, fused),
        ("all,-fusions", False, apart),
    ]:
        run = generate(tmp_path, BATCHES, switch=switch, runner="v2", enforce_eager=False)
        assert_greedy(run, model)
        assert run.operators() == operators
        assert ("Directly load AOT compilation" in run.log) == is_cached


def test_compiled_experts_and_head_norms(tmp_path):
    model = saved(tmp_path, "qwen3_moe", **EXPERTS)
    run = generate(tmp_path, BATCHES, enforce_eager=False)
    assert_greedy(run, model)
    assert run.operators() >= {"FusedLinear", "RotaryAndCache", "FusedMoe"}
    assert "saved AOT compiled function" in run.log


# vLLM 0.24 cannot load unquantized gpt-oss, which adds sinks, biases and YaRN.
@pytest.mark.parametrize("family", ["mixtral"] if IS_0_24 else ["mixtral", "gpt_oss"])
def test_experts_and_sliding_windows(family, tmp_path):
    model = saved(tmp_path, family, **GPT_OSS)
    run = generate(tmp_path, BATCHES)
    assert_greedy(run, model)
    assert run.operators() >= DENSE - {"SiluAndMul"} | {"FusedMoe"}


def test_gemma_s_gate_and_norms(tmp_path):
    model = saved(tmp_path, "gemma2", head_dim=16, attn_implementation="eager")
    run = generate(tmp_path, BATCHES)
    assert_greedy(run, model)
    assert run.operators() >= LLAMA - {"SiluAndMul"} | {"GeluAndMul"}


def test_latent_decode(tmp_path):
    """Its experts have a grouped router, and shared ones beside them."""
    options = dict(
        kv_lora_rank=512, qk_rope_head_dim=64, topk_method="noaux_tc", scoring_func="sigmoid"
    )
    model = saved(tmp_path, "deepseek_v3", **DEEPSEEK | options)
    run = generate(tmp_path, [[greedy([7], 20), greedy([9], 3), greedy([11], 8)]])
    assert_greedy(run, model)
    assert run.operators() >= {"FlashMlaWithKvcache", "ConcatAndCacheMla", "FusedMoe"}


def test_two_ranks_of_tensors(tmp_path):
    model = saved_in_gptq(tmp_path, is_reordered=IS_0_24)  # Later releases refuse that.
    run = generate(tmp_path, BATCHES, tensor_parallel_size=2)
    assert_greedy(run, model)
    assert run.operators() >= DENSE | {"QuantizedLinear"}
    assert "world_size=2 rank=1" in run.log


def test_two_ranks_of_experts(tmp_path):
    model = saved(tmp_path, "qwen3_moe", **EXPERTS)
    run = generate(tmp_path, BATCHES, tensor_parallel_size=2, enable_expert_parallel=True)
    assert_greedy(run, model)
    assert "FusedMoe" in run.operators()
    assert "Local/global number of experts: 3/6" in run.log


def test_two_ranks_of_a_pipeline(tmp_path):
    model = saved(tmp_path, "llama")
    run = generate(tmp_path, BATCHES, pipeline_parallel_size=2)
    assert_greedy(run, model)
    assert run.operators() >= LLAMA
    assert "world_size=2 rank=1" in run.log


def assert_drawn_from(chances, drawn):
    draws = len(drawn)
    counts = collections.Counter(result["tokens"][0] for result in drawn)
    for token, chance in enumerate(chances.tolist()):
        assert abs(counts[token] - draws * chance) <= 4 * (draws * chance * (1 - chance)) ** 0.5


@pytest.mark.parametrize("runner", RUNNERS)
def test_sampling(runner, tmp_path):
    model = saved(tmp_path, "llama")
    filtered = dict(prompt=[5, 6], max_tokens=1, temperature=0.4, top_k=6, top_p=0.8, logprobs=2)
    seeded = dict(prompt=[5, 6], max_tokens=10, temperature=1.5, seed=3)
    draws = 300
    mixed = [filtered, greedy([5, 6]), seeded, seeded | {"seed": 4}]
    batches = [[seeded], mixed, [filtered] * draws]

    run = generate(
        tmp_path, batches, runner=runner, logprobs_mode="processed_logprobs", max_num_seqs=16
    )

    alone, _, best, in_company, reseeded, *drawn = run.results
    assert {"SampleTokens", "FilterLogits"} <= run.operators()
    assert alone["tokens"] == in_company["tokens"] != reseeded["tokens"]
    assert best["tokens"] == logits_of(model, mixed[1], best).argmax(-1).tolist()
    scores = logits_of(model, filtered, drawn[0]) / 0.4
    for warper in transformers.TopKLogitsWarper(6), transformers.TopPLogitsWarper(0.8):
        scores = warper(None, scores)
    chances = scores[0].softmax(-1)
    assert 1 < chances.count_nonzero() < 6
    assert_drawn_from(chances, drawn)
    for token, logprob in drawn[0]["logprobs"][0].items():
        assert logprob == pytest.approx(chances[int(token)].log().item(), abs=2e-4)


def test_sampling_from_logits_as_they_are(tmp_path):
    """With raw log-probabilities, only a request that adjusts its logits needs a copy."""
    model = saved(tmp_path, "llama")
    filtered = dict(prompt=[5, 6], max_tokens=1, temperature=0.6, min_p=0.2, top_p=0.9)
    seeded = dict(prompt=[5, 6], max_tokens=10, temperature=1.5, min_p=0.01, seed=3)
    biased = greedy([5, 6], allowed_token_ids=[7])
    draws = 300
    batches = [[seeded], [seeded, biased], [greedy([5, 6]), seeded], [filtered] * draws]

    run = generate(tmp_path, batches, runner="v2", max_num_seqs=16)

    alone, beside_a_bias, led, best, beside_greedy, *drawn = run.results
    assert alone["tokens"] == beside_a_bias["tokens"] == beside_greedy["tokens"]
    assert led["tokens"] == [7] * 6
    assert best["tokens"] == logits_of(model, seeded, best).argmax(-1).tolist()
    scores = logits_of(model, filtered, drawn[0]) / 0.6
    for warper in transformers.MinPLogitsWarper(0.2), transformers.TopPLogitsWarper(0.9):
        scores = warper(None, scores)
    assert_drawn_from(scores[0].softmax(-1), drawn)
