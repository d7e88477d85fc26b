"""GGUF files of transformers' models and tokenizers, as llama.cpp's converter lays them out."""

import json

import gguf
import torch

from support.quantized import gguf_blocks

Type = gguf.GGMLQuantizationType
_ARCHITECTURES = {name: each for each, name in gguf.MODEL_ARCH_NAMES.items()}


def metadata_of(config):
    values = {
        "block_count": config.num_hidden_layers,
        "context_length": config.max_position_embeddings,
        "embedding_length": config.hidden_size,
        "feed_forward_length": config.intermediate_size,
        "attention.head_count": config.num_attention_heads,
        "attention.head_count_kv": config.num_key_value_heads,
        "attention.layer_norm_rms_epsilon": config.rms_norm_eps,
        "rope.freq_base": float(config.rope_parameters["rope_theta"]),
    }
    if size := getattr(config, "head_dim", None):
        values |= {"attention.key_length": size, "attention.value_length": size}
    return {f"{config.model_type}.{key}": value for key, value in values.items()}


def vocabulary_of(tokenizer, style=None):
    """Byte-level, if it is given the `style` of splitting, and otherwise SentencePiece."""
    tokens = [tokenizer.id_to_token(i) for i in range(tokenizer.get_vocab_size())]
    special = {i for i, each in tokenizer.get_added_tokens_decoder().items() if each.special}
    merges = json.loads(tokenizer.to_str())["model"]["merges"]
    ranks = {"".join(pair): rank for rank, pair in enumerate(merges)}
    values = {
        "tokens": tokens,
        "token_type": [3 if i in special else 1 for i in range(len(tokens))],
        "bos_token_id": 1,
        "eos_token_id": 2,
    }
    if style:
        values |= dict(model="gpt2", pre=style, merges=[" ".join(pair) for pair in merges])
    else:
        values |= dict(model="llama", scores=[-float(ranks.get(each, 1000)) for each in tokens])
    return {f"tokenizer.ggml.{key}": value for key, value in values.items()}


def _by_gguf_name(model):
    """Each parameter, and the order in which the file has its rows."""
    config = model.config
    names = gguf.get_tensor_name_map(_ARCHITECTURES[config.model_type], config.num_hidden_layers)
    for name, parameter in model.named_parameters():
        order = torch.arange(len(parameter))
        if config.model_type == "llama" and ("q_proj" in name or "k_proj" in name):
            order = order.view(-1, 2, config.head_dim // 2).transpose(1, 2).flatten()
        yield names.get_name(name, (".weight", ".bias")), parameter, order


def tensors_of(model, type_of):
    """With `type_of(name)` for each matrix. The package cannot make K-quants, so they are noise."""
    tensors = {}
    for seed, (name, parameter, order) in enumerate(_by_gguf_name(model)):
        kind = type_of(name) if parameter.ndim == 2 else "F32"
        if kind.endswith("K"):
            data = gguf_blocks(seed, kind, *parameter.shape, spread=0.1)[0].numpy()
        else:
            data = gguf.quantize(parameter[order].numpy(), Type[kind])
        tensors[name] = data, Type[kind]
    return tensors


def write(path, architecture, metadata, tensors):
    writer = gguf.GGUFWriter(path, architecture)
    for key, value in metadata.items():
        if type(value) is int:
            writer.add_uint32(key, value)
        elif value is not None:
            writer.add_key_value(key, value, gguf.GGUFValueType.get_type(value))
    for name, (data, kind) in tensors.items():
        writer.add_tensor(name, data, raw_dtype=kind)
    writer.write_header_to_file()
    writer.write_kv_data_to_file()
    writer.write_tensors_to_file()
    writer.close()
    return path


def dequantize_into(model, path):
    """Gives the model the file's weights, and returns their types."""
    stored = {each.name: each for each in gguf.GGUFReader(path).tensors}
    for name, parameter, order in _by_gguf_name(model):
        parameter[order] = torch.tensor(
            gguf.dequantize(stored[name].data, stored[name].tensor_type)
        )
    return {each.tensor_type.name for each in stored.values()}
