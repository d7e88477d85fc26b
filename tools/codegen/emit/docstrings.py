"""What `help` and the reference say of an operator."""

import textwrap

from ..schema import Operator
from ..signature import Parameter, Signature

_HELP_WIDTH = 76  # `help` indents by 4.


def docstring(operator: Operator) -> str:
    parts = [
        signatures(operator, _HELP_WIDTH),
        textwrap.fill(operator.doc, _HELP_WIDTH, break_on_hyphens=False),
        operator.example,
    ]
    return "\n\n".join(filter(None, parts))


def signatures(operator: Operator, width: int) -> str:
    return "\n".join(_describe(overload.signature, width) for _, overload in operator.overloads())


def _describe(signature: Signature, width: int) -> str:
    """Breaks lines only between parameters."""
    unbreakable = (_declare(each).replace(" ", "\0") for each in signature.parameters)
    text = f"{signature.name}({', '.join(unbreakable)})"
    lines = textwrap.wrap(
        text, width, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False
    )
    return "\n".join(lines).replace("\0", " ")


def _declare(parameter: Parameter) -> str:
    declared = f"{parameter.name}: {parameter.kind.hint}"
    if parameter.optional:
        return f"{declared} | None = {parameter.default!r}"
    return declared if parameter.default is None else f"{declared} = {parameter.default!r}"
