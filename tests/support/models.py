"""Random checkpoints, and the same logits from transformers and from the decoder."""

import copy
import threading
from concurrent.futures import ThreadPoolExecutor

import torch
import transformers

from infiniops.decoder import Checkpoint, Model, PagedCache, Shard, memory_on
from infiniops.decoder.memory import TorchMemory

TINY = {
    "vocab_size": 211,
    "hidden_size": 64,
    "intermediate_size": 96,
    "num_hidden_layers": 2,
    "num_attention_heads": 4,
    "num_key_value_heads": 2,
    "max_position_embeddings": 128,
    "initializer_range": 0.1,
}
MIXTURE = {"num_local_experts": 5, "num_experts_per_tok": 2, "moe_intermediate_size": 32}
GRANITE = {
    "attention_multiplier": 0.1,
    "embedding_multiplier": 12.0,
    "residual_multiplier": 0.22,
    "logits_scaling": 3,
}
DEEPSEEK = {
    "num_key_value_heads": 4,
    "q_lora_rank": 48,
    "kv_lora_rank": 32,
    "qk_nope_head_dim": 16,
    "qk_rope_head_dim": 8,
    "v_head_dim": 12,
    "first_k_dense_replace": 1,
    "n_routed_experts": 12,
    "n_shared_experts": 2,
    "n_group": 4,
    "topk_group": 2,
    "num_experts_per_tok": 3,
    "moe_intermediate_size": 32,
}
GPT_OSS = {"head_dim": 16, "sliding_window": 5, "num_local_experts": 5, "num_experts_per_tok": 2}
GEMMA = {"head_dim": 16, "sliding_window": 5, "query_pre_attn_scalar": 12}
HYBRID = {
    "head_dim": 32,
    "layer_types": ["linear_attention", "full_attention"],
    "linear_num_key_heads": 2,
    "linear_num_value_heads": 6,
    "linear_key_head_dim": 16,
    "linear_value_head_dim": 24,
}
SPARSE_HYBRID = HYBRID | {
    "num_experts": 5,
    "num_experts_per_tok": 2,
    "moe_intermediate_size": 32,
    "shared_expert_intermediate_size": 48,
}
# What a family needs beside `TINY`, to be tiny.
OWN_OPTIONS = {
    "deepseek_v3": DEEPSEEK,
    # Some releases of transformers choose SDPA, which leaves out the cap.
    "gemma2": GEMMA
    | dict(attn_logit_softcapping=1.5, final_logit_softcapping=2.0, attn_implementation="eager"),
    "gemma3_text": GEMMA | {"layer_types": ["sliding_attention", "full_attention"]},
    "gpt_oss": GPT_OSS,
    "qwen3_5_moe_text": SPARSE_HYBRID,
    "qwen3_5_text": HYBRID,
    "qwen3_next": SPARSE_HYBRID,
}
YARN = {"rope_type": "yarn", "factor": 4.0, "original_max_position_embeddings": 32}


def longrope(pairs, original_context):
    """Phi-3's options for heads of 16 channels, of which 2 * `pairs` turn."""
    parameters = {
        "rope_type": "longrope",
        "short_factor": [1 + 0.1 * i for i in range(pairs)],
        "long_factor": [2 + 3.0 * i for i in range(pairs)],
        "partial_rotary_factor": pairs / 8,
    }
    return {"rope_parameters": parameters, "original_max_position_embeddings": original_context}


def random_model(model_type, **options):
    torch.manual_seed(0)
    # Phi-3's own padding token is outside a tiny vocabulary, and configs write into their dicts.
    options = copy.deepcopy({"pad_token_id": None, **options})
    config = transformers.AutoConfig.for_model(model_type, **options)
    model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.float32).eval()
    for name, tensor in model.state_dict().items():
        # Norms start as ones and biases as zeros, which would hide faults.
        if tensor.ndim == 1 or name.endswith("_bias"):
            tensor += 0.1 * torch.randn_like(tensor)
    return model.requires_grad_(False)


def reference_logits(model, sequences, steps):
    """[sequences, steps + 1, vocabulary]: after each prompt, and after each of the last tokens."""
    inputs = [torch.tensor([tokens], device=model.device) for tokens in sequences]
    return (
        torch.cat([model(each, logits_to_keep=steps + 1).logits for each in inputs]).double().cpu()
    )


def decoder_logits(model, sequences, steps, page_size=16):
    """The same, as one ragged prefill and then `steps` decode steps."""
    pages = sum(len(tokens) // page_size + 1 for tokens in sequences)
    cache = PagedCache(model.config, model.memory, model.dtype, pages, page_size)
    feeds = [[tokens[:-steps] for tokens in sequences]]
    feeds += [[[tokens[step]] for tokens in sequences] for step in range(-steps, 0)]
    logits = [model.forward(cache.extend(dict(enumerate(feed))), cache).tolist() for feed in feeds]
    return torch.tensor(logits, dtype=torch.float64).transpose(0, 1)


def as_lists(steps, count):
    steps = list(steps)
    return [[step[index] for step in steps if index in step] for index in range(count)]


def random_sequences(lengths, vocabulary):
    generator = torch.Generator().manual_seed(1)
    return [torch.randint(vocabulary, [n], generator=generator).tolist() for n in lengths]


def shards_in_threads(count):
    barrier, terms = threading.Barrier(count, timeout=60), {}

    def add_up(tensor, rank):
        terms[rank] = tensor.clone()
        barrier.wait()
        tensor.copy_(sum(terms[each] for each in range(count)))
        barrier.wait()

    return [Shard(rank, count, lambda x, rank=rank: add_up(x, rank)) for rank in range(count)]


def logits_of_ranks(folder, sequences, steps, device, ranks, **options):
    dtype = "float32" if device == "cpu" else "float16"
    memory = memory_on(device) if ranks == 1 else TorchMemory(device)
    shards = shards_in_threads(ranks) if ranks > 1 else [Shard()]
    models = [Model.load(Checkpoint(str(folder)), memory, dtype, x, **options) for x in shards]
    with ThreadPoolExecutor(ranks) as pool:
        return list(pool.map(lambda model: decoder_logits(model, sequences, steps), models))


def assert_logits(folder, reference, device="cpu", ranks=1, **options):
    sequences = random_sequences([9, 20], TINY["vocab_size"])
    expected = reference_logits(reference, sequences, 3)
    for logits in logits_of_ranks(folder, sequences, 3, device, ranks, **options):
        torch.testing.assert_close(logits, expected, rtol=0, atol=1e-4 if device == "cpu" else 3e-2)


def assert_logits_of_chunks(folder, reference, device):
    """Steps that mix first chunks, later ones and single tokens."""
    reference.save_pretrained(folder)
    dtype, tolerance = ("float32", 1e-4) if device == "cpu" else ("float16", 3e-2)
    model = Model.load(Checkpoint(str(folder)), memory_on(device), dtype)
    cache = PagedCache(model.config, model.memory, dtype, 12, 5)
    sequences, starts = random_sequences([23, 14], TINY["vocab_size"]), {}
    for ends in ({0: 7}, {0: 8, 1: 11}, {1: 13, 0: 22}, {0: 23, 1: 14}):
        feed = {name: sequences[name][starts.get(name, 0) : end] for name, end in ends.items()}
        logits = torch.tensor(model.forward(cache.extend(feed), cache).tolist()).double()
        expected = reference_logits(reference, [sequences[x][:end] for x, end in ends.items()], 0)
        torch.testing.assert_close(logits, expected[:, 0], rtol=0, atol=tolerance)
        starts |= ends
