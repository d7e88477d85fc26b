"""Small tokenizers of the two kinds that Llama and Qwen checkpoints have."""

import json

from tokenizers import (
    Tokenizer,
    decoders,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

CORPUS = ["a b the user said   12 and  345, don't stop.\n\nthe café's end"]
SPECIALS = ["<unk>", "<s>", "</s>"]


def _with_bos(tokenizer):
    tokenizer.add_special_tokens(SPECIALS)
    tokenizer.post_processor = processors.TemplateProcessing(
        single="<s> $A", special_tokens=[("<s>", tokenizer.token_to_id("<s>"))]
    )
    return tokenizer


def byte_level():
    """As SmolLM2's, whose file splits digits in a way that its class does not."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainer = trainers.BpeTrainer(
        special_tokens=SPECIALS, initial_alphabet=as_bytes.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator(CORPUS, trainer)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([pre_tokenizers.Digits(True), as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    return _with_bos(tokenizer)


def byte_fallback():
    """As Llama 2's."""
    merges = [("▁", "a"), ("▁", "b"), ("t", "h"), ("th", "e"), ("▁", "the"), ("▁", "▁")]
    pieces = [*SPECIALS, *(f"<0x{byte:02X}>" for byte in range(256)), *"▁abehrstu"]
    pieces += map("".join, merges)
    vocabulary = {piece: index for index, piece in enumerate(pieces)}
    tokenizer = Tokenizer(models.BPE(vocabulary, merges, unk_token="<unk>", byte_fallback=True))
    tokenizer.normalizer = normalizers.Sequence(
        [normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")]
    )
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence([*steps, decoders.Strip(" ", left=1)])
    return _with_bos(tokenizer)


def write_files(folder, files):
    """Text is written as it is, and anything else as JSON."""
    for name, content in files.items():
        (folder / name).parent.mkdir(exist_ok=True)
        (folder / name).write_text(content if isinstance(content, str) else json.dumps(content))


def save(folder, kind, files):
    kind().save(str(folder / "tokenizer.json"))
    write_files(folder, {"config.json": {"model_type": "llama"}} | files)
    return folder
