"""The source lists, for CMake to include."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from ..build import Build
from ..platforms import PLATFORMS
from ..providers.device_layout import TRANSPORTS
from ..providers.installed import Installed, python_library
from . import custom
from .plugins import Plugin, Plugins


def emit(build: Build, plugins: Plugins, output: Path) -> dict[str, str]:
    operators = build.selection.operators
    native = [each for each in build.selection.implementations() if each.backend == "native"]
    native += [helper for _, helper in build.helpers]
    ruled = [*(each.operator for each in operators), *(operator for operator, _ in build.helpers)]
    sources = [path for each in native for path in each.sources]
    sources += [output / custom.file_of(each) for each in operators if each.headers]
    lists: dict[str, Iterable[object]] = {
        "SELECTED_RULE_SOURCES": [path for each in ruled for path in each.rule_sources],
        "SELECTED_SOURCES": sources,
        "SELECTED_SIMD_SOURCES": [path for each in native for path in each.simd_sources],
        "SELECTED_SM90A_SOURCES": [path for each in native for path in each.sm90a_sources],
        "SELECTED_ATEN_FUNCTIONS": [
            any(each.aten_calls for each in build.selection.implementations())
        ],
        "HAS_USERS_KERNELS": [any(each.headers for each in operators)],
        "PLUGINS_WITH_HEADERS": [name for name, each in plugins.by_name.items() if each.headers],
        "CONFIGURE_INPUTS": build.inputs,
        "TORCH_PLUGINS": [name for name, each in plugins.by_name.items() if each.uses_torch],
        "TVM_FFI_PLUGINS": [name for name, each in plugins.by_name.items() if not each.uses_torch],
    }
    # As the original's build names them.
    for transport in TRANSPORTS:
        lists[f"LINKED_{transport.upper()}_SOURCES"] = [
            path
            for each in build.selection.implementations()
            if each.contract and each.contract.transport == transport
            for path in each.sources
        ]
    lists["LINKED_INCLUDE_DIRS"] = [
        each.include for group in build.providers.values() for each in group if each.include
    ]
    for name, plugin in plugins.by_name.items():
        described = _plugin(plugin, build.providers.get(name, []))
        lists |= {f"PLUGIN_{name}_{key}": items for key, items in described.items()}
    if torch := build.torch:
        lists["TORCH_FOLDER"] = [torch.folder]
        lists["TORCH_PLATFORMS"] = [each for each in PLATFORMS if torch.runs_on(each)]
        lists |= {f"{name.upper()}_FOLDER": [path] for name, path in torch.extensions.items()}
        lists["TORCH_CXX11_ABI"] = [int(torch.cxx11_abi)]
    text = "".join(_set(f"INFINI_OPS_{name}", items) for name, items in lists.items())
    text += "".join(f"message(STATUS {_quote(note)})\n" for note in build.selection.notes)
    text += "".join(f"message(WARNING {_quote(f' {each}')})\n" for each in build.selection.warnings)
    return {"manifest.cmake": f"# Generated from the schemas and manifests. Do not edit.\n{text}"}


def _plugin(plugin: Plugin, libraries: Sequence[Installed]) -> dict[str, Iterable[object]]:
    files = [each.file for each in libraries]
    if any(each.library.needs_python for each in libraries):
        files += filter(None, [python_library()])
    return {
        "SOURCES": plugin.sources,
        "LIBRARIES": files,
        "FOLDERS_IN_SITE": [each.file.parent.relative_to(each.site) for each in libraries],
        "INCLUDES": [each.include for each in libraries if each.include],
        "USES_CUDA": [plugin.uses_cuda],
    }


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
