"""Implementations, as the `impl.yaml` files under `src` declare them."""

from collections.abc import Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import yaml_files
from .errors import ConfigurationError, suggestion

SLOT_COUNT = 32
PLATFORMS = (
    "cpu",
    "nvidia",
    "cambricon",
    "ascend",
    "metax",
    "moore",
    "iluvatar",
    "hygon",
    "thead",
    "mars",
)


@dataclass(frozen=True)
class Implementation:
    operator: str
    platform: str
    slot: int
    # Below `infini::ops`. With `{isa}`, there is one for each instruction set.
    symbol: str
    sources: tuple[Path, ...] = ()
    # Compiled once for each CPU instruction set.
    simd_sources: tuple[Path, ...] = ()


def load_implementations(root: Path, operators: Collection[str]) -> list[Implementation]:
    found: list[Implementation] = []
    for path in sorted(root.glob("src/**/impl.yaml")):
        manifest = yaml_files.fields(
            yaml_files.load(path), path, ("platforms", "implementations"), ("shared_sources",)
        )
        for entry in manifest["implementations"]:
            found += _read_entry(entry, path, manifest, operators)
    return found


def _read_entry(
    item: object, path: Path, manifest: dict[str, Any], operators: Collection[str]
) -> list[Implementation]:
    entry = yaml_files.fields(
        item, path, ("operator", "slot", "symbol"), ("sources", "simd_sources")
    )
    name, slot = entry["operator"], entry["slot"]
    if name not in operators:
        raise ConfigurationError(f'{path}: unknown operator "{name}".{suggestion(name, operators)}')
    if slot not in range(SLOT_COUNT):
        raise ConfigurationError(f"{path}: {name}: slots run from 0 to {SLOT_COUNT - 1}.")

    def files(names: list[str]) -> tuple[Path, ...]:
        return tuple((path.parent / name).resolve() for name in names)

    sources = files([*entry.get("sources", []), *manifest.get("shared_sources", [])])
    simd_sources = files(entry.get("simd_sources", []))
    return [
        Implementation(name, platform, slot, entry["symbol"], sources, simd_sources)
        for platform in manifest["platforms"]
    ]
