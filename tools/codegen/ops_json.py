"""Reads an `ops.json` strictly."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import yaml_files
from .errors import ConfigurationError, quoted
from .implementations import SLOT_COUNT

_MOST_BYTES = 1 << 20


@dataclass(frozen=True)
class Header:
    path: Path
    backend: str | None = None


@dataclass(frozen=True)
class Wish:
    """What the user wants of one operator. With neither slots nor headers, all there is."""

    slots: frozenset[int] = frozenset()
    headers: tuple[Header, ...] = ()
    api_only: bool = False  # Its class and function, with no slot.


def read(path: Path, root: Path) -> dict[str, Wish]:
    entries = _parse(path)
    if not isinstance(entries, dict) or not entries:
        example = '{"add": {"implementations": [0]}}'
        raise ConfigurationError(f"{path}: expected an object of operators, such as {example}.")
    return {name: _wish(entry, f"{path}: {quoted(name)}", root) for name, entry in entries.items()}


def _parse(path: Path) -> Any:
    def unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        members: dict[str, Any] = {}
        for key, value in pairs:
            if key in members:
                raise ConfigurationError(f"{path}: the key {quoted(key)} appears twice.")
            members[key] = value
        return members

    try:
        with path.open("rb") as file:
            content = file.read(_MOST_BYTES + 1)
        if len(content) > _MOST_BYTES:
            raise ConfigurationError(f"{path}: the file is larger than the limit of 1 MiB.")
        return json.loads(content, object_pairs_hook=unique)  # It detects BOMs and UTF-16.
    except OSError as error:
        cause = f"cannot read the file: {error.strerror}"
    except json.JSONDecodeError as error:
        cause = f"line {error.lineno}, column {error.colno}: broken JSON: {error.msg}"
    except UnicodeError:
        cause = "the file is neither UTF-8 nor UTF-16"
    except RecursionError:
        cause = "the JSON is nested too deeply"
    except ValueError:
        cause = "a number has too many digits"
    raise ConfigurationError(f"{path}: {cause}.")


def _wish(entry: object, where: str, root: Path) -> Wish:
    if isinstance(entry, dict) and "public_api_only" in entry:
        if len(entry) > 1 or entry["public_api_only"] is not True:
            raise ConfigurationError(f'{where}: "public_api_only" must be true, and stand alone.')
        return Wish(api_only=True)
    if isinstance(entry, dict) and "path" not in entry:
        slots = yaml_files.fields(entry, where, ["implementations"])["implementations"]
        return Wish() if slots == "all" else Wish(slots=_slots(slots, where))
    items = entry if isinstance(entry, list) and entry else [entry]
    return Wish(headers=tuple(dict.fromkeys(_header(item, where, root) for item in items)))


def _slots(slots: object, where: str) -> frozenset[int]:
    if not isinstance(slots, list) or not slots:
        raise ConfigurationError(
            f'{where}: "implementations" must be "all" or an array of slots, got {quoted(slots)}.'
        )
    for slot in slots:
        if type(slot) is not int or slot not in range(SLOT_COUNT):
            raise ConfigurationError(
                f"{where}: a slot is a whole number from 0 to {SLOT_COUNT - 1}, got {quoted(slot)}."
            )
    return frozenset(slots)


def _header(item: object, where: str, root: Path) -> Header:
    entry = yaml_files.fields(item, where, ["path"], ["backend"]) if isinstance(item, dict) else {}
    path, backend = entry.get("path", item), entry.get("backend")
    if not isinstance(path, str) or not Path(path).suffix or not isinstance(backend, str | None):
        raise ConfigurationError(
            f'{where}: expected {{"implementations": ...}} or the paths of headers, '
            f"got {quoted(item)}."
        )
    full = root / path.replace("\\", "/")
    if '"' in str(full) or not str(full).isprintable():
        raise ConfigurationError(f"{where}: no #include can name the header {quoted(path)}.")
    return Header(full, backend)
