"""What the user asks for, through the options and `ops.json`."""

import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from . import aten, ops_json
from .errors import ConfigurationError, quoted, suggestion
from .ops_json import Wish
from .original import ORIGINAL

_TORCH_OPS, _LINKED_OPS = "INFINI_OPS_TORCH_OPS", "INFINI_OPS_LINKED_OPS"


@dataclass(frozen=True)
class Request:
    source: str  # For messages.
    file: Path | None
    wishes: dict[str, Wish] | None  # None asks for everything.
    torch_operators: Sequence[str] | None
    linked_operators: Sequence[str] | None

    def words(self) -> list[str]:
        """Each name, as it was typed."""
        lists = (self.wishes, self.torch_operators, self.linked_operators)
        return [word for each in lists for word in each or ()]

    def among(self, known: Collection[str]) -> "Request":
        """With our names for ATen's, such as `_softmax` and `lerp_`. All must be `known`."""

        def name(word: str, source: str) -> str:
            for spelling in (word, aten.public_name(word)):
                if spelling in known:
                    return spelling
            hint = suggestion(word, known)
            raise ConfigurationError(f"{source}: unknown operator {quoted(word)}.{hint}")

        def names(words: Iterable[str] | None, source: str) -> list[str] | None:
            return list(dict.fromkeys(name(word, source) for word in words or ())) or None

        wishes = {name(word, self.source): wish for word, wish in (self.wishes or {}).items()}
        return replace(
            self,
            wishes=wishes or None,
            torch_operators=names(self.torch_operators, _TORCH_OPS),
            linked_operators=names(self.linked_operators, _LINKED_OPS),
        )


def read_request(root: Path, ops: str, torch_ops: str, linked_ops: str, smoke: bool) -> Request:
    """An empty option counts as unset."""
    file = _file(root, ops.strip())
    source, wishes = "INFINI_OPS_OPS", None
    if file:
        source, wishes = str(file), ops_json.read(file, root)
    elif words := _words(ops, source):
        wishes = dict.fromkeys(words, Wish())
    elif smoke:
        source, wishes = "INFINI_OPS_SMOKE_BUILD", dict.fromkeys(ORIGINAL.smoke, Wish())
    return Request(
        source, file, wishes, _words(torch_ops, _TORCH_OPS), _words(linked_ops, _LINKED_OPS)
    )


def _file(root: Path, option: str) -> Path | None:
    if not option:
        default = root / "ops.json"
        return default if default.exists() or default.is_symlink() else None
    return root / Path(option).expanduser() if re.search(r"[./]", option) else None


def _words(option: str, source: str) -> list[str] | None:
    words = re.findall(r"[^\s,;]+", option)
    if option.strip() and not words:
        raise ConfigurationError(f"{source}: {quoted(option)} names no operator.")
    return words or None
