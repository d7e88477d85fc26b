"""A tokenizer's pipeline, as its class in transformers 5 would have it.

Its classes take only the vocabulary, merges and post-processor from `tokenizer.json`, and split
text in their own way. Those that are not rebuilt here are refused.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, pre_tokenizers

from infiniops.decoder.models import FAMILIES
from infiniops.decoder.models.multimodal import TEXT_MODELS
from infiniops.decoder.options import Options
from infiniops.decoder.tokenizer_names import KNOWN_TO_TRANSFORMERS
from infiniops.errors import UsageError

SPACE = "\N{LOWER ONE EIGHTH BLOCK}"
_END_OF_TEXT = "<|endoftext|>"
QWEN2_WORDS = "|".join(
    [
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)",
        r"[^\r\n\p{L}\p{N}]?\p{L}+",
        r"\p{N}",
        r" ?[^\s\p{L}\p{N}]+[\r\n]*",
        r"\s*[\r\n]+",
        r"\s+(?!\S)",
        r"\s+",
    ]
)

# Qwen3.5 counts combining marks as letters.
_QWEN3_5_WORDS = QWEN2_WORDS.replace(r"\p{L}+", r"[\p{L}\p{M}]+").replace(
    r"\s\p{L}", r"\s\p{L}\p{M}"
)


@dataclass
class Pipeline:
    tokenizer: Tokenizer
    # The special tokens that need no file to name them.
    default_tokens: Mapping[str, str] = field(default_factory=dict)
    # Whether special tokens lose flags such as `lstrip`.
    has_plain_specials: bool = False
    # The added tokens of `tokenizer.json`, by id, whether or not `tokenizer` has them yet.
    stored_tokens: Mapping[int, AddedToken] = field(default_factory=dict)


def load_pipeline(folder: Path, config: Options) -> Pipeline:
    model_config = Options.of_file(folder / "config.json")
    file = config if config.take_any("tokenizer_class") else model_config
    name = _class_name(file, model_config, config)
    is_byte_level = name in (
        "Qwen2Tokenizer",
        "Qwen3_5Tokenizer",
        "GPT2Tokenizer",
        "GPTNeoXTokenizer",
    )
    has_only_merges = (folder / "merges.txt").exists() and not (folder / "tokenizer.json").exists()
    stored = _read_merges(folder, config) if is_byte_level and has_only_merges else _read(folder)
    # Checkpoints do name classes that do not suit their vocabularies, and would lose all spaces.
    suits = is_byte_level == ("ByteLevel" in f"{stored.pre_tokenizer!r}{stored.decoder!r}")
    if name in _CLASSES and suits and isinstance(stored.model, models.BPE):
        tokenizer = Tokenizer(stored.model)
        tokenizer.model.dropout = tokenizer.model.unk_token = None
        tokenizer.model.ignore_merges = False
        tokenizer.model.byte_fallback = not is_byte_level
        if stored.post_processor:
            tokenizer.post_processor = stored.post_processor
        pipeline = _CLASSES[name](tokenizer, config)
    elif name in ("GPTNeoXTokenizer", "GemmaTokenizer"):  # Never named by mistake.
        raise file.unsupported("tokenizer_class", "it does not suit the vocabulary")
    else:
        pipeline = Pipeline(stored)
    pipeline.stored_tokens = stored.get_added_tokens_decoder()
    pipeline.tokenizer.encode_special_tokens = config.take("split_special_tokens", bool, False)
    return pipeline


def _class_name(file: Options, model: Options, config: Options) -> str:
    """`file` is the one of the two configs that names it."""
    name = file.take("tokenizer_class", str, "")
    kind = str(model.take_any("model_type"))
    family = FAMILIES.get(TEXT_MODELS.get(kind, kind))
    if family and not (name and _has_remote_code(config)):
        name = family.tokenizer_class(name)
    name = name.removesuffix("Fast")
    if name in KNOWN_TO_TRANSFORMERS and name not in _CLASSES:
        cause = f"it splits text in its own way, and only these are known: {', '.join(_CLASSES)}"
        raise file.unsupported("tokenizer_class", cause)
    return name


def _has_remote_code(config: Options) -> bool:
    """transformers does not run it unasked, but then trusts the class that is named."""
    classes = config.take_any("auto_map")
    return bool(classes.get("AutoTokenizer") if isinstance(classes, dict) else classes)


def _read(folder: Path) -> Tokenizer:
    path = folder / "tokenizer.json"
    if not path.exists():
        raise UsageError(f"cannot read {path}: there is none; transformers can save one")
    try:
        tokenizer = Tokenizer.from_file(str(path))
    except Exception as error:  # The library raises nothing narrower.
        raise UsageError(f"cannot read {path}: {error}") from None
    tokenizer.no_padding()
    tokenizer.no_truncation()
    return tokenizer


def _read_merges(folder: Path, config: Options) -> Tokenizer:
    for switch in ("add_bos_token", "add_eos_token"):
        if config.take_any(switch):
            raise config.unsupported(switch, "it needs a tokenizer.json")
    try:
        model = models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    except Exception as error:  # The library raises nothing narrower.
        raise UsageError(f"cannot read vocab.json and merges.txt in {folder}: {error}") from None
    tokenizer = Tokenizer(model)
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def _llama(tokenizer: Tokenizer, config: Options) -> Pipeline:
    steps = [decoders.Replace(SPACE, " "), decoders.ByteFallback(), decoders.Fuse()]
    scheme = "never"
    if config.take("add_prefix_space", bool, True):
        # The legacy scheme also puts a space after each special token.
        scheme = "always" if config.take("legacy", bool, False) else "first"
        steps.append(decoders.Strip(" ", left=1))
    tokenizer.pre_tokenizer = pre_tokenizers.Metaspace(SPACE, prepend_scheme=scheme, split=False)
    tokenizer.decoder = decoders.Sequence(steps)
    return Pipeline(tokenizer, dict(bos_token="<s>", eos_token="</s>", unk_token="<unk>"))


def _qwen2(tokenizer: Tokenizer, config: Options, pattern: str = QWEN2_WORDS) -> Pipeline:
    has_prefix = config.take("add_prefix_space", bool, False)
    words = pre_tokenizers.Split(Regex(pattern), "isolated")
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=has_prefix, use_regex=False)
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([words, as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    defaults = dict.fromkeys(["eos_token", "unk_token", "pad_token"], _END_OF_TEXT)
    return Pipeline(tokenizer, defaults, has_plain_specials=True)


def _qwen3_5(tokenizer: Tokenizer, config: Options) -> Pipeline:
    return Pipeline(tokenizer, _qwen2(tokenizer, config, _QWEN3_5_WORDS).default_tokens)


def _gpt2(tokenizer: Tokenizer, config: Options) -> Pipeline:
    has_prefix = config.take("add_prefix_space", bool, False)
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=has_prefix)
    tokenizer.decoder = decoders.ByteLevel()
    return Pipeline(tokenizer, dict.fromkeys(["bos_token", "eos_token", "unk_token"], _END_OF_TEXT))


def _gpt_neox(tokenizer: Tokenizer, config: Options) -> Pipeline:
    tokenizer.normalizer = normalizers.NFC()
    tokenizer.post_processor = None
    defaults = _gpt2(tokenizer, config).default_tokens
    return Pipeline(tokenizer, {**defaults, "pad_token": "<|padding|>"})


def _gemma(tokenizer: Tokenizer, _config: Options) -> Pipeline:
    tokenizer.model.unk_token, tokenizer.model.fuse_unk = "<unk>", True
    tokenizer.normalizer = normalizers.Replace(" ", SPACE)
    steps = [decoders.Replace(SPACE, " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(steps)
    roles = ("bos", "eos", "unk", "pad", "mask")
    return Pipeline(tokenizer, {f"{role}_token": f"<{role}>" for role in roles})


_CLASSES: Mapping[str, Callable[[Tokenizer, Options], Pipeline]] = {
    "LlamaTokenizer": _llama,
    "CodeLlamaTokenizer": _llama,
    "Qwen2Tokenizer": _qwen2,
    "Qwen3_5Tokenizer": _qwen3_5,
    "GPT2Tokenizer": _gpt2,
    "GPTNeoXTokenizer": _gpt_neox,
    "GemmaTokenizer": _gemma,
}
