"""Reading a checkpoint's JSON, with errors that name the file and the key."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar

from infiniops.errors import UsageError

T = TypeVar("T", int, float, bool, str)

_WANTED = {
    int: "a positive whole number below 2**31",
    float: "a positive number that float32 can hold",
    bool: "true or false",
    str: "text",
}
_RANGES = {int: (1, 2**31 - 1), float: (1.2e-38, 3.4e38)}


def read_text(path: Path) -> str:
    try:
        return path.read_text("utf-8")
    except (OSError, ValueError) as error:
        raise UsageError(f"cannot read {path}: {error}") from None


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


def _brief(value: object) -> str:
    text = json.dumps(value, default=repr)
    return text if len(text) <= 60 else f"{text[:57]}..."


def _is_valid(value: Any, kind: type) -> bool:
    is_kind = type(value) is kind or (kind is float and type(value) is int)
    return is_kind and (kind not in _RANGES or _RANGES[kind][0] <= value <= _RANGES[kind][1])


class Options:
    """A JSON object, of which only the keys that are asked for matter. Null counts as absent."""

    def __init__(self, values: object, where: str) -> None:
        if not isinstance(values, Mapping):
            raise UsageError(f"{where} must be an object, got {_brief(values)}")
        self._values = values
        self.where = where

    @staticmethod
    def of_file(path: Path) -> "Options":
        """A file that does not exist has no keys."""
        return Options(read_json(path, required=False), path.name)

    def with_defaults(self, **defaults: object) -> "Options":
        """They fill keys that are missing, but not those that are null."""
        return Options({**defaults, **self._values}, self.where)

    def with_values(self, **values: object) -> "Options":
        return Options({**self._values, **values}, self.where)

    def names(self) -> list[str]:
        """Those of null values too."""
        return list(self._values)

    def error(self, name: str, wanted: str) -> UsageError:
        key = name if name.isprintable() else _brief(name)
        got = _brief(self._values.get(name))
        return UsageError(f"{key} in {self.where} must be {wanted}, got {got}")

    def take_any(self, name: str, default: Any = None) -> Any:
        value = self._values.get(name)
        return default if value is None else value

    def take_object(self, name: str) -> "Options":
        return Options(self.take_any(name, {}), f"{name} in {self.where}")

    def take_list(self, name: str) -> list[Any]:
        if not isinstance(value := self.take_any(name, []), list):
            raise self.error(name, "a list")
        return value

    def take(self, name: str, kind: type[T], default: T | None = None) -> T:
        value = self.take_any(name, default)
        if value is None:
            raise UsageError(f"{self.where} has no {name}")
        if not _is_valid(value, kind):
            raise self.error(name, _WANTED[kind])
        return kind(value)

    def take_at_most(self, name: str, limit: int, default: int | None = None) -> int:
        if (value := self.take(name, int, default)) > limit:
            raise self.error(name, f"at most {limit}")
        return value

    def take_count(self, name: str) -> int:
        """A whole number that may be 0."""
        if type(value := self.take_any(name)) is not int or not 0 <= value < 2**31:
            raise self.error(name, "a whole number, 0 or more")
        return value

    def take_numbers(self, name: str, count: int) -> tuple[float, ...]:
        values = self.take_list(name)
        if len(values) != count or not all(_is_valid(each, float) for each in values):
            raise self.error(name, f"a list of {count} positive numbers")
        return tuple(values)

    def take_choice(self, name: str, *supported: Any) -> Any:
        """The first choice is the default."""
        value = self.take_any(name, supported[0])
        if value not in supported:
            raise self.unsupported(name, f"it must be {' or '.join(map(json.dumps, supported))}")
        return value

    def unsupported(self, name: str, cause: str) -> UsageError:
        value = _brief(self._values.get(name))
        return UsageError(f"{name} = {value} in {self.where} is not supported; {cause}")
