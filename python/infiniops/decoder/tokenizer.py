"""From text to tokens and back, with the checkpoint's chat template."""

import json
from collections.abc import Callable, Sequence
from datetime import datetime
from pathlib import Path
from typing import NoReturn

import jinja2
import jinja2.sandbox
import tokenizers
from tokenizers.decoders import DecodeStream

from infiniops.decoder.options import read_json
from infiniops.errors import UsageError


def _raise_exception(message: str) -> NoReturn:
    raise jinja2.TemplateError(message)


class Tokenizer:
    def __init__(self, folder: Path) -> None:
        path = folder / "tokenizer.json"
        try:
            self._tokenizer = tokenizers.Tokenizer.from_file(str(path))
        except Exception as error:  # The library raises nothing narrower.
            raise UsageError(f"cannot read {path}: {error}") from None
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        config = read_json(folder / "tokenizer_config.json", required=False)
        self._special_tokens = {
            name: value["content"] if isinstance(value, dict) else value
            for name, value in config.items()
            if name.endswith("_token") and isinstance(value, str | dict)
        }
        path = folder / "chat_template.jinja"
        template = path.read_text("utf-8") if path.exists() else config.get("chat_template")
        if isinstance(template, list):
            template = {each["name"]: each["template"] for each in template}.get("default")
        self._template: str | None = template

    def stop_tokens(self) -> set[int]:
        token = self._tokenizer.token_to_id(self._special_tokens.get("eos_token", ""))
        return set() if token is None else {token}

    def encode(self, text: str, *, as_chat: bool) -> list[int]:
        try:
            text.encode()
        except UnicodeEncodeError:
            raise UsageError("the prompt is not valid UTF-8") from None
        if as_chat:
            text = self._render_chat(text)
        return list(self._tokenizer.encode(text, add_special_tokens=not as_chat).ids)

    def stream(self, context: Sequence[int]) -> Callable[[int], str]:
        """Returns a function from each next token to the text that it completes."""
        stream = DecodeStream(skip_special_tokens=True)

        def decode(token: int) -> str:
            return stream.step(self._tokenizer, token) or ""

        for token in context:  # Whether a token starts with a space can depend on these.
            decode(token)
        return decode

    def _render_chat(self, text: str) -> str:
        if self._template is None:
            raise UsageError("the checkpoint has no chat template; pass --raw")
        # A checkpoint's template is a stranger's code.
        environment = jinja2.sandbox.ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        environment.filters["tojson"] = lambda value, **options: json.dumps(value, **options)
        try:
            return environment.from_string(self._template).render(
                messages=[{"role": "user", "content": text}],
                add_generation_prompt=True,
                raise_exception=_raise_exception,
                strftime_now=datetime.now().strftime,
                **self._special_tokens,
            )
        except jinja2.TemplateError as error:
            raise UsageError(f"the chat template failed: {error}") from None
