"""The YAML files that declare libraries, and the implementations that they serve."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from .. import yaml_files
from ..errors import ConfigurationError, quoted, suggestion
from ..implementations import Contract, Implementation, check_entry
from ..platforms import PLATFORMS
from . import device_layout
from .device_layout import TRANSPORTS

_LIBRARY_OPTIONS = (
    "version",
    "python_distribution_version",
    "include_glob",
    "link_libraries",
    "needs_python",
    "built_from",
    "has_variants",
    "python_jit_factory",
    "library_glob",
)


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
    # The glob may match a build for each GPU architecture.
    has_variants: bool = False
    # The `module:function` with which the user builds it.
    jit_factory: str = ""


def load_libraries(folders: Sequence[Path]) -> dict[str, Library]:
    names = _library_names(folders)
    libraries = {name: _read_library(name, path, names) for path, name in names.items()}
    for path in device_layout.operator_files(folders):
        # A library has one plugin, which links all that its operators ask for.
        entry = device_layout.read_operator(path)
        name = _name_beside(_text(entry, "library", path), path.parents[2], names)
        needs = _needs(entry, path, path.parents[2], names)
        if library := libraries.get(name):
            merged = dict.fromkeys([*library.link_libraries, *needs])
            libraries[name] = replace(library, link_libraries=tuple(merged))
    return libraries


def load_implementations(
    folders: Sequence[Path], operators: Collection[str]
) -> Iterator[Implementation]:
    for path in device_layout.operator_files(folders):
        manifest, entry = device_layout.as_manifest_and_entry(path)
        library = _text(entry, "library", path)
        entry["library"] = _name_beside(library, path.parents[2], _library_names(folders))
        for each in _read_entry(entry, manifest, path, operators):
            yield replace(each, header=device_layout.specializing_header(path))
    for path in (path for folder in folders for path in sorted(folder.rglob("impl.yaml"))):
        manifest = yaml_files.fields(
            yaml_files.load(path), path, ["transport", "implementations"], ["platforms"]
        )
        _require_among(manifest["transport"], TRANSPORTS, "transport", path)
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


def _library_names(folders: Sequence[Path]) -> dict[Path, str]:
    """A name is the file's stem. Under a device, one that is taken gets the device's name too."""
    names: dict[Path, str] = {}
    by_device = device_layout.library_files(folders)
    shared = [path for folder in folders for path in sorted(folder.glob("libraries/*.yaml"))]
    for path in shared + by_device:
        name, taken = path.stem, (*names.values(), "torch")
        if name in taken and path in by_device:
            name += f"_{path.parent.name}"
        if not re.fullmatch(r"[a-z][a-z0-9_]*", name) or name in taken:
            raise ConfigurationError(f"{path}: a library needs a name of its own, in snake_case.")
        names[path] = name
    return names


def _name_beside(stem: str, folder: Path, names: Mapping[Path, str]) -> str:
    return names.get(folder / f"{stem}.yaml", stem)


def _needs(
    entry: Mapping[str, object], path: Path, folder: Path, names: Mapping[Path, str]
) -> tuple[str, ...]:
    return tuple(
        _name_beside(each, folder, names) for each in _texts(entry, "link_libraries", path)
    )


def _read_library(name: str, path: Path, names: Mapping[Path, str]) -> Library:
    entry = yaml_files.fields(
        yaml_files.load(path), path, ["python_distribution_package"], _LIBRARY_OPTIONS
    )
    if not entry.keys() & {"library_glob", "python_jit_factory"}:
        raise ConfigurationError(f'{path}: the key "library_glob" is missing.')
    if "version" in entry and "python_distribution_version" in entry:
        raise ConfigurationError(
            f'{path}: give "version" or "python_distribution_version", not both.'
        )
    return Library(
        name,
        _text(entry, "python_distribution_package", path),
        _text(entry, "library_glob", path),
        _text(entry, "version", path) or _text(entry, "python_distribution_version", path),
        _text(entry, "include_glob", path),
        _needs(entry, path, path.parent, names),
        entry.get("needs_python") is True,
        _text(entry, "built_from", path),
        entry.get("has_variants") is True,
        _text(entry, "python_jit_factory", path),
    )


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
