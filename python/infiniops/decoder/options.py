"""Reading a checkpoint's JSON so that no option can go unnoticed."""

import json
import math
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from infiniops.errors import UsageError

T = TypeVar("T", int, float, bool, str)

_WANTED = {int: "a positive whole number", float: "a positive number", bool: "true or false"}


def read_json(path: Path, *, required: bool = True) -> dict[str, Any]:
    if not required and not path.exists():
        return {}
    try:
        content = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError) as error:
        raise UsageError(f"cannot read {path}: {error}") from None
    if not isinstance(content, dict):
        raise UsageError(f"{path} must hold a JSON object")
    return content


class Options:
    """Each option is taken once; `finish` refuses whatever is left. Null counts as absent."""

    def __init__(self, values: object, where: str) -> None:
        if not isinstance(values, Mapping):
            raise UsageError(f"{where} must be an object, got {values!r}")
        self._values = {key: value for key, value in values.items() if value is not None}
        self._where = where

    def take_any(self, name: str, default: Any = None) -> Any:
        return self._values.pop(name, default)

    def take(self, name: str, kind: type[T], default: T | None = None) -> T:
        value: Any = self._values.pop(name, default)
        if value is None:
            raise UsageError(f"{self._where} has no {name}")
        if kind is float and type(value) is int:
            value = float(value)
        is_number = type(value) in (int, float)
        if (is_number and not 0 < value < math.inf) or type(value) is not kind:
            wanted = _WANTED.get(kind, "text")
            raise UsageError(f"{name} in {self._where} must be {wanted}, got {value!r}")
        checked: T = value
        return checked

    def take_choice(self, name: str, *supported: Any) -> Any:
        """The first choice is the default."""
        value = self._values.pop(name, supported[0])
        if value not in supported:
            raise UsageError(
                f"{name} = {json.dumps(value)} in {self._where} is not supported; "
                f"it must be {' or '.join(map(json.dumps, supported))}"
            )
        return value

    def finish(self, harmless: str = "") -> None:
        """`harmless` matches the names that do not affect inference."""
        if unknown := [name for name in self._values if not re.fullmatch(harmless, name)]:
            raise UsageError(f"unsupported option in {self._where}: {', '.join(unknown)}")
