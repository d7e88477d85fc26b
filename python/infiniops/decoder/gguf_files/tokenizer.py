"""The tokenizer and chat template in a GGUF file's metadata."""

from collections.abc import Sequence
from typing import Any

import tokenizers
from gguf import TokenType
from tokenizers import AddedToken, Regex, decoders, models, normalizers, pre_tokenizers, processors

from infiniops.decoder.options import Options
from infiniops.decoder.tokenizer import TextCodec
from infiniops.decoder.tokenizer_classes import QWEN2_WORDS, SPACE
from infiniops.errors import UsageError

_KEY = "tokenizer.ggml"
_LLAMA3_WORDS = QWEN2_WORDS.replace(r"|\p{N}|", r"|\p{N}{1,3}|")
_LLAMA3, _QWEN2 = ("llama-bpe", "llama3", "llama-v3"), ("qwen2", "deepseek-r1-qwen")
_ROLES = {"bos": "bos", "eos": "eos", "unk": "unknown", "pad": "padding"}
# A file names one EOS, and these end a turn or a text too.
_ENDINGS = "<|endoftext|>", "<|end_of_text|>", "<|im_end|>", "<|eot_id|>", "<|eom_id|>"


def _take_list(metadata: Options, name: str, kind: type, count: int | None = None) -> list[Any]:
    values = metadata.take_list(f"{_KEY}.{name}")
    if not values or type(values[0]) is not kind or count not in (None, len(values)):
        raise metadata.error(f"{_KEY}.{name}", f"a list of {count or 'some'} {kind.__name__}")
    return values


def _byte_level(metadata: Options, ids: dict[str, int]) -> tokenizers.Tokenizer:
    metadata.take(f"{_KEY}.pre", str)
    style = metadata.take_choice(f"{_KEY}.pre", *_LLAMA3, *_QWEN2, "smollm", "gpt-2")
    merges = [tuple(each.split(" ")) for each in _take_list(metadata, "merges", str)]
    try:
        tokenizer = tokenizers.Tokenizer(models.BPE(ids, merges, ignore_merges=style in _LLAMA3))
    except Exception as error:  # The library raises nothing narrower.
        raise UsageError(f"cannot use {_KEY}.merges in {metadata.where}: {error}") from None
    words = _LLAMA3_WORDS if style in _LLAMA3 else QWEN2_WORDS if style in _QWEN2 else None
    # Its own pattern is GPT-2's.
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=words is None)
    first = r"\p{N}" if style == "smollm" else words
    splits = [pre_tokenizers.Split(Regex(first), "isolated")] if first else []
    if style in _QWEN2:
        tokenizer.normalizer = normalizers.NFC()
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*splits, as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def _sentencepiece(
    metadata: Options, ids: dict[str, int], scores: Sequence[float]
) -> tokenizers.Tokenizer:
    """SentencePiece joins the neighbours whose token has the best score."""
    merges = [
        (token[:cut], token[cut:])
        for token in sorted(ids, key=lambda token: -scores[ids[token]])
        for cut in range(1, len(token))
        if token[:cut] in ids and token[cut:] in ids
    ]
    tokenizer = tokenizers.Tokenizer(models.BPE(ids, merges, byte_fallback=True))
    before: list[normalizers.Normalizer] = [normalizers.Replace(" ", SPACE)]
    after = [decoders.Replace(SPACE, " "), decoders.ByteFallback(), decoders.Fuse()]
    if metadata.take(f"{_KEY}.add_space_prefix", bool, True):
        before.append(normalizers.Prepend(SPACE))
        after.append(decoders.Strip(" ", left=1))
    tokenizer.normalizer = normalizers.Sequence(before)
    tokenizer.decoder = decoders.Sequence(after)
    return tokenizer


class GgufTokenizer(TextCodec):
    def __init__(self, metadata: Options) -> None:
        self._metadata = metadata
        metadata.take(f"{_KEY}.model", str)
        is_byte_level = metadata.take_choice(f"{_KEY}.model", "gpt2", "llama") == "gpt2"
        self._tokens = tokens = _take_list(metadata, "tokens", str)
        ids = {token: index for index, token in enumerate(tokens)}
        tokenizer = (
            _byte_level(metadata, ids)
            if is_byte_level
            else _sentencepiece(metadata, ids, _take_list(metadata, "scores", float, len(tokens)))
        )
        kinds = _take_list(metadata, "token_type", int, len(tokens))
        added = [
            AddedToken(token, special=kind != TokenType.USER_DEFINED, normalized=False)
            for token, kind in zip(tokens, kinds, strict=True)
            if kind in (TokenType.UNKNOWN, TokenType.CONTROL, TokenType.USER_DEFINED)
        ]
        tokenizer.add_tokens(added)
        self._endings = {ids[token.content] for token in added if token.content in _ENDINGS}

        adds_bos = not is_byte_level or metadata.take_any(f"{_KEY}.pre") in _LLAMA3
        before, after = self._added("bos", adds_bos), self._added("eos", False)
        tokenizer.post_processor = processors.TemplateProcessing(
            [*before, "$A", *after], special_tokens=list((before | after).items())
        )
        roles = {f"{role}_token": self._id_of(key) for role, key in _ROLES.items()}
        super().__init__(tokenizer, {key: tokens[i] for key, i in roles.items() if i is not None})

    def stop_tokens(self) -> set[int]:
        named = (self._id_of(role) for role in ("eos", "eot", "eom"))
        return self._endings | {token for token in named if token is not None}

    def _added(self, role: str, default: bool) -> dict[str, int]:
        """The role and its token, if raw text gets that."""
        if not self._metadata.take(f"{_KEY}.add_{role}_token", bool, default):
            return {}
        if (token := self._id_of(role)) is None:
            raise UsageError(f"{self._metadata.where} has no {_KEY}.{role}_token_id")
        return {role: token}

    def _id_of(self, role: str) -> int | None:
        key = f"{_KEY}.{role}_token_id"
        token: int | None = self._metadata.take_any(key)
        if token in (None, -1, 2**32 - 1):  # Older converters wrote -1 for none.
            return None
        if type(token) is not int or not 0 <= token < len(self._tokens):
            raise self._metadata.error(key, f"from 0 to {len(self._tokens) - 1}")
        return token

    def _template(self) -> tuple[str, str]:
        key, where = "tokenizer.chat_template", self._metadata.where
        if self._metadata.take_any(key) is None:
            raise UsageError(f"{where} has no {key}; pass --raw")
        return self._metadata.take(key, str), f"{key} in {where}"
