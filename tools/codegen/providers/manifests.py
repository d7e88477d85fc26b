"""The YAML files that declare libraries, and the implementations that they serve."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .. import yaml_files
from ..errors import ConfigurationError, quoted, suggestion
from ..implementations import Contract, Implementation, check_entry
from ..platforms import PLATFORMS

_TRANSPORTS = ("torch", "tvm_ffi")


@dataclass(frozen=True)
class Library:
    name: str
    package: str
    library_glob: str
    version: str = ""
    include_glob: str = ""
    link_libraries: tuple[str, ...] = ()
    needs_python: bool = False
    # Gives the version of a library that the user has built and points to.
    built_from: str = ""


def load_libraries(folders: Iterable[Path]) -> dict[str, Library]:
    libraries: dict[str, Library] = {}
    for path in (path for folder in folders for path in sorted(folder.glob("libraries/*.yaml"))):
        if not re.fullmatch(r"[a-z][a-z0-9_]*", path.stem) or path.stem in (*libraries, "torch"):
            raise ConfigurationError(f"{path}: a library needs a name of its own, in snake_case.")
        entry = yaml_files.fields(
            yaml_files.load(path),
            path,
            ["python_distribution_package", "library_glob"],
            ["version", "include_glob", "link_libraries", "needs_python", "built_from"],
        )
        libraries[path.stem] = Library(
            path.stem,
            _text(entry, "python_distribution_package", path),
            _text(entry, "library_glob", path),
            _text(entry, "version", path),
            _text(entry, "include_glob", path),
            _texts(entry, "link_libraries", path),
            entry.get("needs_python") is True,
            _text(entry, "built_from", path),
        )
    return libraries


def load_implementations(
    folders: Iterable[Path], operators: Collection[str]
) -> Iterator[Implementation]:
    for path in (path for folder in folders for path in sorted(folder.rglob("impl.yaml"))):
        manifest = yaml_files.fields(
            yaml_files.load(path), path, ["transport", "implementations"], ["platforms"]
        )
        _require_among(manifest["transport"], _TRANSPORTS, "transport", path)
        if not isinstance(manifest["implementations"], list):
            raise ConfigurationError(f'{path}: "implementations" must be a list.')
        for item in manifest["implementations"]:
            yield from _read_entry(item, manifest, path, operators)


def with_dependencies(
    name: str, libraries: Mapping[str, Library], path: tuple[str, ...] = ()
) -> list[Library]:
    """The library, and then all that it needs."""
    if name in path:
        raise ConfigurationError(f"libraries depend on each other: {' -> '.join([*path, name])}.")
    if name not in libraries:
        user = f"the library {path[-1]} needs the " if path else ""
        raise ConfigurationError(
            f"{user}unknown library {quoted(name)}.{suggestion(name, libraries)}"
        )
    needs = (
        with_dependencies(each, libraries, (*path, name)) for each in libraries[name].link_libraries
    )
    return list(dict.fromkeys([libraries[name], *(each for group in needs for each in group)]))


def _read_entry(
    item: object, manifest: dict[str, Any], path: Path, operators: Collection[str]
) -> Iterator[Implementation]:
    entry = yaml_files.fields(
        item,
        path,
        ["operator", "slot", "library", "symbol", "sources"],
        ["platforms", "required_symbols", "operator_schema", "dispatch_key"],
    )
    name, slot = entry["operator"], entry["slot"]
    check_entry(name, slot, path, operators)
    where = f"{path}: {name}"
    symbol = _text(entry, "symbol", where)
    if not re.fullmatch(r"[A-Za-z_]\w*(::[A-Za-z_]\w*)+", symbol, re.ASCII):
        raise ConfigurationError(
            f'{where}: "symbol" must be a qualified C++ name, got {quoted(symbol)}.'
        )
    if isinstance(entry.get("operator_schema"), list):
        schemas = _texts(entry, "operator_schema", where)
    else:
        schemas = tuple(filter(None, [_text(entry, "operator_schema", where)]))
    contract = Contract(
        manifest["transport"],
        _text(entry, "library", where),
        _texts(entry, "required_symbols", where),
        schemas,
        _text(entry, "dispatch_key", where),
    )
    by_schema = bool(schemas and contract.dispatch_key and contract.transport == "torch")
    if bool(contract.symbols) == by_schema or (
        contract.symbols and (schemas or contract.dispatch_key)
    ):
        raise ConfigurationError(
            f'{where}: give exactly one contract: "required_symbols", or, with the torch '
            'transport, "operator_schema" and "dispatch_key".'
        )
    sources = tuple((path.parent / each).resolve() for each in _texts(entry, "sources", where))
    platforms = _texts(manifest | entry, "platforms", where)
    if not sources or not platforms:
        raise ConfigurationError(f'{where}: "sources" and "platforms" must not be empty.')
    for platform in platforms:
        _require_among(platform, PLATFORMS, "platform", where)
        yield Implementation(name, platform, slot, symbol, "linked", sources, contract=contract)


def _require_among(value: object, choices: Collection[str], kind: str, where: object) -> None:
    if value not in choices:
        raise ConfigurationError(
            f"{where}: unknown {kind} {quoted(value)}; these are: {', '.join(choices)}."
        )


def _text(entry: Mapping[str, object], key: str, where: object) -> str:
    value = entry.get(key, "")
    if not isinstance(value, str) or (key in entry and not value.strip()):
        raise ConfigurationError(f'{where}: "{key}" must be text, got {quoted(value)}.')
    return value


def _texts(entry: Mapping[str, object], key: str, where: object) -> tuple[str, ...]:
    values = entry.get(key, [])
    if not isinstance(values, list):
        raise ConfigurationError(f'{where}: "{key}" must be a list, got {quoted(values)}.')
    return tuple(_text({key: value}, key, where) for value in values)
