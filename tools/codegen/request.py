"""What the user asks for, through the options and `ops.json`."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path

from . import aten, ops_json
from .errors import ConfigurationError, quoted, suggestion
from .ops_json import Wish


@dataclass(frozen=True)
class Request:
    source: str  # For messages.
    file: Path | None
    wishes: dict[str, Wish] | None  # None asks for everything.
    torch_operators: frozenset[str] | None
    linked_operators: frozenset[str] | None


def read_request(
    root: Path, known: Collection[str], ops: str, torch_ops: str, linked_ops: str
) -> Request:
    """An empty option counts as unset."""
    file = _file(root, ops.strip())
    if file:
        source, wishes = str(file), ops_json.read(file, root)
        _require_known(wishes, known, source)
    else:
        source = "INFINI_OPS_OPS"
        wishes = dict.fromkeys(_names(ops, known, source) or (), Wish())
    return Request(
        source,
        file,
        wishes or None,
        _names(torch_ops, known, "INFINI_OPS_TORCH_OPS"),
        _names(linked_ops, known, "INFINI_OPS_LINKED_OPS"),
    )


def _file(root: Path, option: str) -> Path | None:
    if not option:
        default = root / "ops.json"
        return default if default.exists() or default.is_symlink() else None
    return root / Path(option).expanduser() if re.search(r"[./]", option) else None


def _names(option: str, known: Collection[str], source: str) -> frozenset[str] | None:
    """ATen's spellings, such as `_softmax` and `lerp_`, also serve."""
    words = re.findall(r"[^\s,;]+", option)
    if option.strip() and not words:
        raise ConfigurationError(f"{source}: {quoted(option)} names no operator.")
    names = [aten.public_name(word) if aten.public_name(word) in known else word for word in words]
    _require_known(names, known, source)
    return frozenset(names) or None


def _require_known(names: Collection[str], known: Collection[str], source: str) -> None:
    for name in names:
        if name not in known:
            hint = suggestion(name, known)
            raise ConfigurationError(f"{source}: unknown operator {quoted(name)}.{hint}")
