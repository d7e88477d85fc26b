"""The source lists, for CMake to include."""

from collections.abc import Iterable
from pathlib import Path

from ..build import Build
from . import custom
from .plugins import Plugins


def emit(build: Build, plugins: Plugins, output: Path) -> dict[str, str]:
    operators = build.selection.operators
    native = [each for each in build.selection.implementations() if each.backend == "native"]
    sources = [path for each in native for path in each.sources]
    sources += [output / custom.file_of(each) for each in operators if each.headers]
    lists: dict[str, Iterable[object]] = {
        "SELECTED_RULE_SOURCES": [
            path for each in operators for path in each.operator.rule_sources
        ],
        "SELECTED_SOURCES": sources,
        "SELECTED_SIMD_SOURCES": [path for each in native for path in each.simd_sources],
        "SELECTED_ATEN_FUNCTIONS": [
            any(each.aten_calls for each in build.selection.implementations())
        ],
        "CONFIGURE_INPUTS": build.inputs,
        "TORCH_PLUGINS": [name for name, each in plugins.by_name.items() if each.uses_torch],
    }
    for name, plugin in plugins.by_name.items():
        lists[f"PLUGIN_{name}_SOURCES"] = plugin.sources
    if torch := build.torch:
        lists["TORCH_FOLDER"] = [torch.folder]
        lists["TORCH_CXX11_ABI"] = [int(torch.cxx11_abi)]
    text = "".join(_set(f"INFINI_OPS_{name}", items) for name, items in lists.items())
    text += "".join(f"message(STATUS {_quote(note)})\n" for note in build.selection.notes)
    return {"manifest.cmake": f"# Generated from the schemas and manifests. Do not edit.\n{text}"}


def _set(name: str, items: Iterable[object]) -> str:
    texts = sorted({str(item).replace(";", "\\;") for item in items})
    lines = "".join(f"\n  {_quote(text)}" for text in texts)
    return f"set({name}{lines})\n"


def _quote(text: str) -> str:
    """A bracket argument, in which CMake expands nothing."""
    fence = "="
    while f"]{fence}" in f"{text}]":
        fence += "="
    return f"[{fence}[{text}]{fence}]"
