"""From text to tokens and back, with the checkpoint's chat template."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from pathlib import Path

import tokenizers

from infiniops.decoder.chat import find_template, render_chat
from infiniops.decoder.options import Options
from infiniops.decoder.special_tokens import add_tokens
from infiniops.decoder.text_stream import TextStream
from infiniops.decoder.tokenizer_classes import load_pipeline
from infiniops.errors import UsageError


class TextCodec(ABC):
    """`special_tokens` are those with a role, such as `bos_token`."""

    def __init__(self, tokenizer: tokenizers.Tokenizer, special_tokens: Mapping[str, str]) -> None:
        self._tokenizer, self._special_tokens = tokenizer, special_tokens

    def stop_tokens(self) -> set[int]:
        token = self._tokenizer.token_to_id(self._special_tokens.get("eos_token", ""))
        return set() if token is None else {token}

    def encode(self, text: str, *, as_chat: bool) -> list[int]:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise UsageError("the prompt is not valid UTF-8") from None
        if as_chat:
            text = render_chat(*self._template(), text, self._special_tokens)
        try:
            return list(self._tokenizer.encode(text, add_special_tokens=not as_chat).ids)
        except Exception as error:  # The library raises nothing narrower.
            raise UsageError(f"tokenizer.json cannot encode the prompt: {error}") from None

    def stream(self, context: Sequence[int]) -> TextStream:
        """Returns a function from each next token to the text that it completes."""
        return TextStream(self._tokenizer.decode, context)

    @abstractmethod
    def _template(self) -> tuple[str, str]:
        """The chat template, and where it is."""


class Tokenizer(TextCodec):
    """From the files that transformers saves."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._config = Options.of_file(folder / "tokenizer_config.json")
        pipeline = load_pipeline(folder, self._config)
        super().__init__(pipeline.tokenizer, add_tokens(pipeline, folder, self._config))

    def encode(self, text: str, *, as_chat: bool) -> list[int]:
        if self._config.take_any("sanitize_control_tokens"):
            added = self._tokenizer.get_added_tokens_decoder().values()
            if found := [token.content for token in added if token.content in text]:
                raise self._config.unsupported(
                    "sanitize_control_tokens", f"the prompt must not hold {found[0]!r}"
                )
        return super().encode(text, as_chat=as_chat)

    def _template(self) -> tuple[str, str]:
        return find_template(self._folder, self._config)
