"""The operators' overloads, and the one signature that `inspect` gives for them all."""

import ast
import inspect
import keyword
import textwrap
from typing import Any, NamedTuple

from infini.ops import _core

TRACED_KEYWORDS = ("stream", "implementation_index")
_KEYWORDS = (*TRACED_KEYWORDS, "workspace")

_HELP_WIDTH = 76


class Parameter(NamedTuple):
    name: str
    type: str  # As in our schemas.
    optional: bool
    written: bool
    output: bool
    output_rule: str | None  # What is allocated if it is left out.
    written_only_with: str | None
    default: Any


def overloads_of(name: str) -> list[list[Parameter]]:
    return [
        [Parameter(*each[:-1], ast.literal_eval(each[-1] or "None")) for each in overload]
        for overload in _core.overloads(name)
    ]


class _WrappedSignature(inspect.Signature):
    def __str__(self) -> str:
        """`help` prints it after the operator's name."""
        text = super().__str__()
        if len(text) <= _HELP_WIDTH // 2:
            return text
        lines = textwrap.wrap(text[1:-1], _HELP_WIDTH, break_on_hyphens=False)
        return "\n    ".join(["(", *lines]) + "\n)"


def signature_of(name: str) -> inspect.Signature:
    """The longest overload's, and by name what only the others take.

    A default of `...` marks a parameter that some calls need, though one before it has a default.
    """
    overloads = overloads_of(name)
    longest = max(reversed(overloads), key=len)
    everywhere = set.intersection(*({each.name for each in overload} for overload in overloads))
    last_unnameable = max(
        (i for i, each in enumerate(longest) if keyword.iskeyword(each.name)), default=-1
    )
    declared: dict[str, inspect.Parameter] = {}
    has_defaults = False
    for i, each in enumerate(longest):
        default = each.default
        if default is None and not (each.optional or each.output_rule):
            is_required = each.name in everywhere and not has_defaults
            default = inspect.Parameter.empty if is_required else ...
        has_defaults = default is not inspect.Parameter.empty
        declared[each.name] = inspect.Parameter(
            f"{each.name}_" if keyword.iskeyword(each.name) else each.name,
            inspect.Parameter.POSITIONAL_ONLY
            if i <= last_unnameable
            else inspect.Parameter.POSITIONAL_OR_KEYWORD,
            default=default,
        )
    others = {each.name: ... for overload in overloads for each in overload}
    for other, default in (others | dict.fromkeys(_KEYWORDS)).items():
        if other not in declared:
            declared[other] = inspect.Parameter(
                other, inspect.Parameter.KEYWORD_ONLY, default=default
            )
    return _WrappedSignature(list(declared.values()))
