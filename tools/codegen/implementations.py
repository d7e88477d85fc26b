"""Implementations, as the `impl.yaml` files under `src` and the ATen catalog declare them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from . import yaml_files
from .aten import AtenCall, Catalog
from .errors import ConfigurationError, quoted, suggestion
from .platforms import PLATFORMS, expand
from .schema import Form, Operator

SLOT_COUNT = 32


@dataclass(frozen=True)
class Contract:
    """What a linked implementation asks of its library: exact symbols, or a dispatcher schema."""

    transport: str
    library: str
    symbols: tuple[str, ...]
    schemas: tuple[str, ...]  # One must match.
    dispatch_key: str


@dataclass(frozen=True)
class Implementation:
    operator: str
    platform: str
    slot: int
    # Below `infini::ops`. With `{isa}`, there is one for each instruction set.
    symbol: str = ""
    backend: Literal["native", "torch", "linked"] = "native"
    sources: tuple[Path, ...] = ()
    # Compiled once for each CPU instruction set.
    simd_sources: tuple[Path, ...] = ()
    # Compiled for Hopper alone, if the build is for it.
    sm90a_sources: tuple[Path, ...] = ()
    # Operators whose slot 0 on this platform it calls.
    calls: tuple[str, ...] = ()
    # In place of a symbol, by `Form.number`.
    aten_calls: Mapping[int, AtenCall] | None = field(default=None, hash=False)
    contract: Contract | None = None
    # The header of a linked adapter that specializes `Operator`. `symbol` is then generated.
    header: Path | None = None

    @property
    def uses_torch(self) -> bool:
        return self.contract.transport == "torch" if self.contract else self.backend == "torch"

    def serves(self, form: Form) -> bool:
        return self.aten_calls is None or form.number in self.aten_calls

    @property
    def options(self) -> tuple[str, ...]:
        """The CMake options that it needs."""
        names = [self.platform] if self.backend == "native" else [self.backend, self.platform]
        return tuple(f"WITH_{name.upper()}" for name in names)


def load_implementations(
    root: Path, operators: Mapping[str, Operator], catalog: Catalog
) -> list[Implementation]:
    found = [
        Implementation(name, platform, slot, backend="torch", aten_calls=calls)
        for name, calls in catalog.calls.items()
        for slot in catalog.slots[name]
        for platform in PLATFORMS
    ]
    for path in sorted(
        [*root.glob("src/native/**/impl.yaml"), *root.glob("src/torch/**/impl.yaml")]
    ):
        manifest = yaml_files.fields(
            yaml_files.load(path),
            path,
            ["implementations"],
            ["platforms", "shared_sources", "sm90a_sources"],
        )
        for entry in manifest["implementations"]:
            found += _read_entry(entry, path, manifest, operators, root)
    for operator in operators.values():
        if adapter := operator.forms[0].adapter:
            target = adapter.target.name
            found += [
                replace(each, operator=operator.name, calls=(target,))
                for each in found
                if (each.operator, each.slot) == (target, 0)
            ]
    return found


def require_distinct_slots(implementations: Iterable[Implementation]) -> None:
    taken: dict[tuple[str, str, int], Implementation] = {}
    for each in implementations:
        if (first := taken.setdefault((each.operator, each.platform, each.slot), each)) is not each:
            raise ConfigurationError(
                f"{each.operator}: slot {each.slot} on {each.platform} is used twice, "
                f"by {first.symbol or 'ATen'} and by {each.symbol}."
            )


def check_entry(name: object, slot: object, where: Path, operators: Collection[str]) -> None:
    if not isinstance(name, str) or name not in operators:
        hint = suggestion(str(name), operators)
        raise ConfigurationError(f"{where}: unknown operator {quoted(name)}.{hint}")
    if type(slot) is not int or slot not in range(SLOT_COUNT):
        raise ConfigurationError(f"{where}: {name}: slots run from 0 to {SLOT_COUNT - 1}.")


def _read_entry(
    item: object, path: Path, manifest: dict[str, Any], operators: Collection[str], root: Path
) -> list[Implementation]:
    entry = yaml_files.fields(
        item, path, ["operator", "slot", "symbol"], ["sources", "simd_sources", "calls"]
    )
    name, slot = entry["operator"], entry["slot"]
    check_entry(name, slot, path, operators)

    def files(names: list[str]) -> tuple[Path, ...]:
        return tuple(
            ((root if name.startswith("src/") else path.parent) / name).resolve() for name in names
        )

    sources = files([*entry.get("sources", []), *manifest.get("shared_sources", [])])
    simd_sources = files(entry.get("simd_sources", []))
    calls = tuple(entry.get("calls", []))
    hopper = files(manifest.get("sm90a_sources", []))
    is_torch = path.is_relative_to(root / "src" / "torch")
    backend: Literal["native", "torch"] = "torch" if is_torch else "native"
    return [
        Implementation(
            name, platform, slot, entry["symbol"], backend, sources, simd_sources, hopper, calls
        )
        for platform in expand(manifest.get("platforms", PLATFORMS))
    ]
