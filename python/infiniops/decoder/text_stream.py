"""Text from tokens as they come."""

from collections.abc import Callable, Sequence

_INCOMPLETE = "\N{REPLACEMENT CHARACTER}"


class TextStream:
    """Call it with each token, and `flush` it after the last.

    The tokenizers library's `DecodeStream` cannot be flushed, and fails at a stray byte.
    """

    def __init__(self, decode: Callable[[list[int]], str], context: Sequence[int]) -> None:
        self._decode = decode
        self._shown = list(context)  # Whether a token starts with a space can depend on these.
        self._held: list[int] = []

    def __call__(self, token: int) -> str:
        """Returns the text that the token completes."""
        self._held.append(token)
        text = self._held_text()
        return "" if text.endswith(_INCOMPLETE) else self._show(text)

    def flush(self) -> str:
        """Returns what was held back because later tokens might have completed a character."""
        return self._show(self._held_text())

    def _held_text(self) -> str:
        before, after = self._decode(self._shown), self._decode(self._shown + self._held)
        for start in (before, before.rstrip(_INCOMPLETE)):  # The context may end in mid-character.
            if after.startswith(start):
                return after[len(start) :]
        # With byte fallback, one stray byte spoils its whole run, whose start is already shown.
        return self._decode(self._held)

    def _show(self, text: str) -> str:
        if text:
            self._shown, self._held = self._held, []
        return text
