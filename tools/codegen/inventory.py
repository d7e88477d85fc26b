"""The operators that a request can choose from: ours, and those that it brings itself."""

import os
from dataclasses import dataclass
from pathlib import Path

from . import aten, aten_lookup, own_operators
from .errors import ConfigurationError, quoted, suggestion
from .original import ORIGINAL
from .request import Request
from .schema import Operator, load_operators


@dataclass(frozen=True)
class Inventory:
    operators: dict[str, Operator]
    catalog: aten.Catalog
    own: dict[str, Path]  # Those that the user's headers declare, and where.
    unserved: dict[str, str]  # Names that are no mistake but have no operator, with the cause.


def take_inventory(root: Path, request: Request, has_torch: bool) -> Inventory:
    hand_written = load_operators(root)
    catalog = aten.load_catalog(root, hand_written)
    ours = hand_written.keys() | catalog.operators.keys()
    unknown = [word for word in request.words() if aten.public_name(word) not in ours]

    declared = {
        name: found
        for name, wish in (request.wishes or {}).items()
        if name not in hand_written and (found := own_operators.find(name, wish.headers, root))
    }
    own = {name: operator for name, (operator, _) in declared.items()}
    unknown = [word.partition(".")[0] for word in unknown if word not in own]

    unserved = {name: "only the original has it" for name in unknown if name in ORIGINAL.lacking}
    unknown = [name for name in unknown if name not in unserved]
    if unknown and has_torch:
        looked_up = aten_lookup.look_up(unknown)
        more = [text for overloads in looked_up.values() for text in overloads]
        catalog = aten.load_catalog(root, hand_written, list(dict.fromkeys(more)))
        names = set(map(aten.public_name, looked_up)) - catalog.operators.keys()
        unserved |= dict.fromkeys(names, "none of its out forms fits our types")
    elif unknown:
        names = set(map(aten.public_name, request.torch_operators or ())) - ours
        unserved |= dict.fromkeys(names, "the operator needs WITH_TORCH=ON")
    for name in own:
        catalog.calls.pop(name, None)
    files = {name: path for name, (_, path) in declared.items()}
    inventory = Inventory(hand_written | catalog.operators | own, catalog, files, unserved)
    _explain_missing_classes(request, inventory)
    return inventory


def _explain_missing_classes(request: Request, inventory: Inventory) -> None:
    for name, wish in (request.wishes or {}).items():
        if not wish.headers or name in inventory.operators or name in inventory.unserved:
            continue
        cause = f"no header of it defines the class {quoted(own_operators.class_of(name))}"
        for header in wish.headers:
            if not os.path.isfile(header.path):  # noqa: PTH113 (`Path` raises on a long name)
                cause = f"the header {header.path} does not exist"
        hint = suggestion(name, inventory.operators)
        raise ConfigurationError(
            f"{request.source}: unknown operator {quoted(name)}, and {cause}.{hint}"
        )
