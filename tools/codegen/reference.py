"""Writes docs/reference.md: run `python -m codegen.reference` in `tools`."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import aten
from .emit import docstrings
from .implementations import Implementation, load_implementations
from .providers import manifests
from .schema import Operator, load_operators

_WIDTH = 100
_FAMILIES = {
    "elementwise": "Elementwise",
    "indexing": "Indexing",
    "norm": "Norms and softmax",
    "matmul": "Matrix products",
    "quantization": "Quantized weights",
    "convolution": "Convolutions",
    "attention": "Attention",
    "recurrent": "Linear attention",
    "sampling": "Sampling",
    "moe": "Mixture of experts",
    "legacy": "Legacy names",
}

_INTRODUCTION = """\
# Operator reference

Generated from [`schema`](../schema) by `python -m codegen.reference`, run in `tools`.
[Operators](operators.md) has the calling conventions. The slots are a full build's;
`infiniops info --all` shows yours. In C++, `rms_norm` is `RmsNorm::Call`, with the same arguments.
The examples follow `import numpy as np` and `from infini import ops`.
"""


def _in_place(operator: Operator) -> Iterator[str]:
    aliasing = operator.forms[0].aliasing
    if aliasing == "any":
        yield "In place: its tensors may overlap."
    elif aliasing:
        pairs = (f"`{name}` may be `{'` or `'.join(inputs)}`" for name, inputs in aliasing.items())
        yield textwrap.fill(f"In place: {'; '.join(pairs)}.", _WIDTH)


def _entry(operator: Operator, implementations: Sequence[Implementation]) -> Iterator[str]:
    def slots(platform: str) -> str:
        own = (each for each in implementations if each.operator == operator.name)
        return ", ".join(map(str, sorted(each.slot for each in own if each.platform == platform)))

    yield f"### {operator.name}"
    yield f"```\n{docstrings.signatures(operator, _WIDTH)}\n```"
    yield operator.doc.replace("*", "\\*")
    yield from _in_place(operator)
    if operator.example:
        yield f"```\n{operator.example}\n```"
    yield f"Slots: {slots('cpu')} on the CPU; {slots('nvidia')} on NVIDIA."


def render(root: Path) -> str:
    hand_written = load_operators(root)
    catalog = aten.load_catalog(root, hand_written)
    operators = hand_written | catalog.operators
    implementations = load_implementations(root, operators, catalog)
    implementations += manifests.load_implementations([root / "src" / "linked"], operators)
    parts = [_INTRODUCTION.rstrip()]
    families = {path.parent.name for path in root.glob("schema/*/*.yaml")}
    for family in sorted(families, key=list(_FAMILIES).index):
        parts.append(f"## {_FAMILIES[family]}")
        for path in sorted(root.glob(f"schema/{family}/*.yaml")):
            parts += _entry(operators[path.stem], implementations)
    derived = ", ".join(f"`{name}`" for name in sorted(operators.keys() - hand_written.keys()))
    parts += ["## From ATen", "These have [slot 8](aten.md) alone.", textwrap.fill(derived, _WIDTH)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    _ROOT = Path(__file__).parents[2]
    (_ROOT / "docs" / "reference.md").write_text(render(_ROOT))
