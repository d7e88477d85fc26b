"""What one build holds. Every generated file is made from this one value."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from .errors import ConfigurationError
from .implementations import Implementation
from .schema import Operator


@dataclass(frozen=True)
class SelectedOperator:
    operator: Operator
    implementations: tuple[Implementation, ...]  # By ascending slot; never empty.


Selection = tuple[SelectedOperator, ...]


def select(
    operators: Mapping[str, Operator],
    implementations: Iterable[Implementation],
    platforms: Collection[str],
) -> Selection:
    kept: dict[str, dict[tuple[int, str], Implementation]] = {}
    for each in implementations:
        if each.platform not in platforms:
            continue
        places = kept.setdefault(each.operator, {})
        if places.setdefault((each.slot, each.platform), each) is not each:
            raise ConfigurationError(
                f"{each.operator}: slot {each.slot} on {each.platform} is used twice."
            )
    return tuple(
        SelectedOperator(operators[name], tuple(places[key] for key in sorted(places)))
        for name, places in sorted(kept.items())
    )
