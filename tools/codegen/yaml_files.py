"""Reads YAML files strictly."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import yaml

from .errors import ConfigurationError, quoted, suggestion


class _Loader(yaml.SafeLoader):
    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        keys = [key.value for key, _ in node.value]
        if repeated := [key for key in keys if keys.count(key) > 1]:
            raise yaml.YAMLError(f"the key {quoted(repeated[0])} appears twice.")
        return super().construct_mapping(node, deep)


def load(path: Path) -> Any:
    try:
        return yaml.load(path.read_bytes(), _Loader)
    except (OSError, RecursionError, yaml.YAMLError) as error:
        raise ConfigurationError(f"{path}: {' '.join(str(error).split())}") from None


def fields(
    entry: object, where: object, required: Collection[str], optional: Collection[str] = ()
) -> dict[str, Any]:
    """Returns `entry`, which must be a mapping with just these keys."""
    if not isinstance(entry, dict):
        raise ConfigurationError(f"{where}: expected a mapping, got {quoted(entry)}.")
    for key in entry:
        if key not in required and key not in optional:
            hint = suggestion(str(key), [*required, *optional])
            raise ConfigurationError(f"{where}: unknown key {quoted(key)}.{hint}")
    for key in required:
        if key not in entry:
            raise ConfigurationError(f'{where}: the key "{key}" is missing.')
    return entry
