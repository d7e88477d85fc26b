"""Writes docs/reference.md: run `python -m codegen.reference` in `tools`."""

import textwrap
from collections.abc import Iterator, Sequence
from pathlib import Path

from . import aten
from .emit import stub
from .implementations import Implementation, load_implementations
from .providers import manifests
from .schema import Operator, load_operators

_FAMILIES = {
    "elementwise": "Elementwise",
    "indexing": "Indexing",
    "norm": "Norms and softmax",
    "matmul": "Matrix products",
    "convolution": "Convolutions",
    "attention": "Attention",
    "sampling": "Sampling",
    "moe": "Mixture of experts",
    "legacy": "Legacy names",
}

_INTRODUCTION = """\
# Operator reference

Generated from [`schema`](../schema) by `python -m codegen.reference`, run in `tools`.
[Operators](operators.md) has the calling conventions. The slots are a full build's;
`infiniops info` shows yours. In C++, `rms_norm` is `RmsNorm::Call`, with the same arguments.
"""


def _wrapped(text: str, indent: str = "") -> str:
    return textwrap.fill(text, 100, subsequent_indent=indent)


def _entry(operator: Operator, implementations: Sequence[Implementation]) -> Iterator[str]:
    def slots(platform: str) -> str:
        own = (each for each in implementations if each.operator == operator.name)
        return ", ".join(map(str, sorted(each.slot for each in own if each.platform == platform)))

    signatures = (stub.describe(overload.signature) for _, overload in operator.overloads())
    yield f"### {operator.name}"
    yield "\n".join(["```", *(_wrapped(each, "    ") for each in signatures), "```"])
    yield operator.doc.replace("*", "\\*")
    yield f"Slots: {slots('cpu')} on the CPU; {slots('nvidia')} on NVIDIA."


def render(root: Path) -> str:
    hand_written = load_operators(root)
    catalog = aten.load_catalog(root, hand_written)
    operators = hand_written | catalog.operators
    implementations = load_implementations(root, operators, catalog)
    implementations += manifests.load_implementations([root / "src" / "linked"], operators)
    parts = [_INTRODUCTION.rstrip()]
    for family, title in _FAMILIES.items():
        parts.append(f"## {title}")
        for path in sorted(root.glob(f"schema/{family}/*.yaml")):
            parts += _entry(operators[path.stem], implementations)
    derived = ", ".join(f"`{name}`" for name in sorted(operators.keys() - hand_written.keys()))
    parts += ["## From ATen", "These have [slot 8](aten.md) alone.", _wrapped(derived)]
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    _ROOT = Path(__file__).parents[2]
    (_ROOT / "docs" / "reference.md").write_text(render(_ROOT))
