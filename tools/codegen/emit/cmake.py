"""The source lists, for CMake to include."""

from collections.abc import Iterable

from ..selection import Selection


def emit(selection: Selection) -> dict[str, str]:
    implementations = [each for selected in selection for each in selected.implementations]
    sources = [path for selected in selection for path in selected.operator.rule_sources]
    sources += [path for each in implementations for path in each.sources]
    lists: dict[str, Iterable[object]] = {
        "OPERATORS": [selected.operator.name for selected in selection],
        "SOURCES": sources,
        "SIMD_SOURCES": [path for each in implementations for path in each.simd_sources],
    }
    text = "".join(_set(f"INFINI_OPS_SELECTED_{name}", items) for name, items in lists.items())
    return {"manifest.cmake": f"# Generated from the schemas and manifests. Do not edit.\n{text}"}


def _set(name: str, items: Iterable[object]) -> str:
    lines = "".join(f"\n  {_quote(text)}" for text in sorted(set(map(str, items))))
    return f"set({name}{lines})\n"


def _quote(text: str) -> str:
    """A bracket argument, in which CMake expands nothing."""
    fence = "="
    while f"]{fence}" in text:
        fence += "="
    return f"[{fence}[{text}]{fence}]"
