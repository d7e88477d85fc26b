"""What one build holds. Every generated file is made from this one value."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from . import aten
from .errors import ConfigurationError, quoted
from .implementations import Implementation
from .ops_json import Header, Wish
from .platforms import CUDA
from .request import Request
from .schema import Operator

# In the header-list form, `<folder>/.../<operator>/*.h` stands for that back end's kernels.
_FOLDERS = {
    r"native/cpu|cpu": ("cpu",),
    r"native/cuda|cuda": CUDA,
    r"native/nvidia|nvidia": ("nvidia",),
    r"torch": ("torch",),
    r"linked": ("linked",),
}


@dataclass(frozen=True)
class SelectedOperator:
    operator: Operator
    implementations: tuple[Implementation, ...]  # By ascending slot.
    headers: tuple[Header, ...] = ()  # The user's own implementations.
    is_named: bool = False  # Whether the user asked for it by name.


@dataclass
class Selection:
    operators: list[SelectedOperator] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)  # For the log.

    def implementations(self) -> list[Implementation]:
        return [each for selected in self.operators for each in selected.implementations]


def select(
    root: Path,
    operators: Mapping[str, Operator],
    implementations: Sequence[Implementation],
    request: Request,
    options: Collection[str],
) -> Selection:
    """`options` are the `WITH_` options that are on."""
    everything = request.wishes is None
    selection = Selection(notes=[f"Operator selection: {'all' if everything else request.source}"])
    by_operator: dict[str, list[Implementation]] = {name: [] for name in operators}
    for each in sorted(implementations, key=lambda each: (each.slot, each.platform)):
        by_operator[each.operator].append(each)

    for name, wish in sorted((request.wishes or dict.fromkeys(operators, Wish())).items()):
        where = f"{request.source}: {quoted(name)}"
        groups, headers = _groups(root, by_operator[name], wish, where)
        available: list[Implementation] = []
        for wanted, group in groups.items():
            found = [each for each in group if set(each.options) <= set(options)]
            if not found and not everything:
                raise ConfigurationError(f"{where}: {wanted} needs {_missing(group, options)}.")
            available += found
        kept = [each for each in by_operator[name] if each in available and _allows(request, each)]
        if kept or headers:
            selected = SelectedOperator(operators[name], tuple(kept), headers, not everything)
            selection.operators.append(selected)
        elif not everything:
            narrowing = "INFINI_OPS_TORCH_OPS or INFINI_OPS_LINKED_OPS"
            selection.notes.append(f"{name} is left out: {narrowing} removes all its slots.")
    if not selection.operators:
        raise ConfigurationError(f"{request.source}: no operator is left to build.")
    return selection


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
    return any(
        implementation.options[0].removeprefix("WITH_").lower() in back_ends
        and re.fullmatch(
            rf"{re.escape(str(root))}/src/({folder})/(.*/)?{name}(/\w+)?\.h", str(path)
        )
        for folder, back_ends in _FOLDERS.items()
    )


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
