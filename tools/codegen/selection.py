"""What one build holds. Every generated file is made from this one value."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import aten
from .errors import ConfigurationError, quoted
from .implementations import Implementation
from .inventory import Inventory
from .ops_json import Header, Wish
from .original import ORIGINAL
from .platforms import CUDA
from .request import Request
from .schema import Operator


@dataclass(frozen=True)
class SelectedOperator:
    operator: Operator
    implementations: tuple[Implementation, ...]  # By ascending slot.
    headers: tuple[Header, ...] = ()  # The user's own implementations.
    is_named: bool = False  # Whether the user asked for it by name.
    demanded_slots: frozenset[int] = frozenset()  # By number or by path: these must be served.
    is_api_only: bool = False
    is_own: bool = False  # Whether the headers declare its class too.

    @property
    def is_served(self) -> bool:
        return bool(self.implementations or self.headers or self.is_api_only)


@dataclass
class Selection:
    operators: list[SelectedOperator] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # For the log.
    warnings: list[str] = field(default_factory=list)

    def implementations(self) -> list[Implementation]:
        return [each for selected in self.operators for each in selected.implementations]

    def leave_out(self, name: str, cause: str) -> None:
        self.warnings.append(f"Left out {quoted(name)}: {cause}.")

    def keep(self, narrowed: Iterable[SelectedOperator], cause: str) -> None:
        """Replaces the operators, and warns of each named one that has nothing left."""
        candidates = list(narrowed)
        self.operators = [each for each in candidates if each.is_served]
        for each in candidates:
            if each.is_named and not each.is_served:
                self.leave_out(each.operator.name, cause)


def select(
    root: Path,
    inventory: Inventory,
    implementations: Sequence[Implementation],
    request: Request,
    options: Collection[str],
) -> Selection:
    """`options` are the `WITH_` options that are on."""
    is_named = request.wishes is not None
    selection = Selection(notes=_allowlists(request, options))
    by_operator: dict[str, list[Implementation]] = {name: [] for name in inventory.operators}
    for each in sorted(implementations, key=lambda each: (each.slot, each.platform)):
        by_operator[each.operator].append(each)

    wishes = request.wishes or dict.fromkeys([*inventory.operators, *inventory.unserved], Wish())
    for name, wish in sorted(wishes.items()):
        if name in inventory.unserved:
            selection.leave_out(name, inventory.unserved[name])
            continue
        where, is_own = f"{request.source}: {quoted(name)}", name in inventory.own
        if _wants_the_original_s_library(name, wish, by_operator[name]):
            selection.warnings.append(
                f"Gave {quoted(name)} slot 0, as no provider has its slot 16."
            )
            wish = replace(wish, slots=wish.slots - {16} | {0})
        groups, headers = (
            ({}, wish.headers) if is_own else _groups(root, by_operator[name], wish, where)
        )
        available, cause = [], "INFINI_OPS_TORCH_OPS or INFINI_OPS_LINKED_OPS removes all its slots"
        for wanted, group in groups.items():
            available += (found := [each for each in group if set(each.options) <= set(options)])
            if not found:
                cause = f"{wanted} needs {_missing(group, options)}"
                if wish.slots:
                    raise ConfigurationError(f"{where}: {cause}.")
        kept = [each for each in by_operator[name] if each in available and _allows(request, each)]
        demanded = frozenset(each.slot for each in kept if wish != Wish())
        selected = SelectedOperator(
            inventory.operators[name],
            tuple(kept),
            headers,
            is_named,
            demanded,
            wish.api_only,
            is_own,
        )
        if selected.is_served:
            selection.operators.append(selected)
        elif is_named:
            selection.leave_out(name, cause)
    return selection


def _wants_the_original_s_library(name: str, wish: Wish, known: list[Implementation]) -> bool:
    return name in ORIGINAL.linked and 16 in wish.slots - {each.slot for each in known}


def _allowlists(request: Request, options: Collection[str]) -> list[str]:
    def spelled(names: Iterable[str] | None) -> str:
        return ",".join(names or request.wishes or ["every operator"])

    lines = [
        f"Operator selection: {request.source if request.wishes else 'all'}",
        f"Wrapper op allowlist: {spelled(None)}",
    ]
    if "WITH_TORCH" in options:
        lines.append(f"Torch op allowlist: {spelled(request.torch_operators)}")
    if "WITH_LINKED" in options:
        lines.append(f"Linked op allowlist: {spelled(request.linked_operators)}")
    return lines


def _groups(
    root: Path, known: list[Implementation], wish: Wish, where: str
) -> tuple[dict[str, list[Implementation]], tuple[Header, ...]]:
    """The implementations behind each part of a wish, and the headers that are the user's."""
    if wish == Wish():
        return {"the operator": known}, ()
    groups = {}
    for slot in sorted(wish.slots):
        groups[f"slot {slot}"] = [each for each in known if each.slot == slot]
        if not groups[f"slot {slot}"]:
            slots = ", ".join(map(str, sorted({each.slot for each in known})))
            raise ConfigurationError(
                f"{where}: slot {slot} is not implemented; these are: {slots}."
            )
    headers = []
    for header in wish.headers:
        if supplied := [each for each in known if _supplies(root, header.path, each)]:
            groups[str(header.path)] = supplied
        elif not os.path.isfile(header.path):  # noqa: PTH113 (`Path` raises on a long name)
            raise ConfigurationError(f"{where}: the header {header.path} does not exist.")
        elif header.path.is_relative_to(root / "src"):
            raise ConfigurationError(f"{where}: {header.path} does not implement this operator.")
        else:
            headers.append(header)
    return groups, tuple(headers)


def _supplies(root: Path, path: Path, implementation: Implementation) -> bool:
    if path in (*implementation.sources, *implementation.simd_sources):
        return True
    name = implementation.operator
    if ORIGINAL.slots.get(f"{name}/{path.name}", implementation.slot) != implementation.slot:
        return False
    return any(
        _is_one_of(implementation, back_ends)
        and re.fullmatch(
            rf"{re.escape(str(root))}/src/({folder})/(.*/)?{name}(/\w+)?\.(h|cuh)", str(path)
        )
        for folder, back_ends in ORIGINAL.folders.items()
    )


def _is_one_of(implementation: Implementation, back_ends: Collection[str]) -> bool:
    """On a platform that has no kernels of ours, ATen's stand in for them."""
    is_own = implementation.backend == "native" or implementation.platform not in ("cpu", *CUDA)
    return implementation.backend in back_ends or (is_own and implementation.platform in back_ends)


def _missing(group: Sequence[Implementation], options: Collection[str]) -> str:
    lacking = [[option for option in each.options if option not in options] for each in group]
    fewest = min(map(len, lacking))
    ways = (" and ".join(f"{name}=ON" for name in each) for each in lacking if len(each) == fewest)
    return " or ".join(dict.fromkeys(ways))


def _allows(request: Request, implementation: Implementation) -> bool:
    allowed = None
    if implementation.backend == "linked":
        allowed = request.linked_operators
    elif implementation.slot == aten.SLOT:
        allowed = request.torch_operators
    return allowed is None or implementation.operator in allowed
