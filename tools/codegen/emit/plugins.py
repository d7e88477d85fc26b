"""The libraries that are loaded on first use, and the kernels that each holds."""

from dataclasses import dataclass, field
from pathlib import Path

from ..aten import AtenCall
from ..build import Build
from ..errors import ConfigurationError
from ..implementations import Implementation
from ..schema import Form, Operator, pascal_case
from . import cpp, custom


@dataclass
class Plugin:
    name: str
    packages: list[str]  # As C++.
    uses_torch: bool
    uses_cuda: bool = False
    operators: dict[str, Operator] = field(default_factory=dict)
    definitions: dict[str, str] = field(default_factory=dict)  # By the kernel's expression.
    sources: set[Path] = field(default_factory=set)
    headers: set[Path] = field(default_factory=set)

    @property
    def variable(self) -> str:
        return f"plugins::{self.name}_plugin"

    @property
    def table_file(self) -> str:
        return f"src/plugins/{self.name}.cc"


class Plugins:
    """Collects kernels as the dispatch table asks for them."""

    def __init__(self, build: Build) -> None:
        self._build = build
        self.by_name: dict[str, Plugin] = {}

    def kernel(self, implementation: Implementation, operator: Operator, form: Form) -> str:
        """The expression by which the dispatch table reaches it."""
        plugin = self._plugin_of(implementation)
        args, symbol = operator.args_struct(form), implementation.symbol
        if implementation.aten_calls:
            symbol = f"aten::Derived{args}"
            definition = _derived_kernel(symbol, args, implementation.aten_calls[form.number])
        elif implementation.header:
            definition = custom.linked_kernel(implementation, operator, form)
            plugin.headers.add(implementation.header)
        else:
            definition = cpp.declare(symbol, f"void {{}}(const Context&, const {args}&)")
        if implementation.platform == "nvidia" and not plugin.uses_torch:
            symbol, plugin.uses_cuda = f"cuda::OnDevice<{args}, {symbol}>", True
        kernel = f"EraseKernel<{args}, {symbol}>"
        kernel = f"aten::InTorch<{kernel}>" if plugin.uses_torch else kernel
        index = (
            list(plugin.definitions).index(kernel)
            if kernel in plugin.definitions
            else len(plugin.definitions)
        )
        plugin.definitions[kernel] = definition
        plugin.operators[operator.name] = operator
        plugin.sources.update(implementation.sources)
        return f"InPlugin<{plugin.variable}, {index}>"

    def emit(self) -> dict[str, str]:
        plugins = self.by_name.values()
        body = cpp.in_namespace("infini::ops::plugins", "\n".join(map(_description, plugins)))
        header = f'{cpp.BANNER}#pragma once\n\n#include "core/plugin.h"\n\n{body}'
        return {"src/plugins.h": header} | {each.table_file: _table(each) for each in plugins}

    def _plugin_of(self, implementation: Implementation) -> Plugin:
        name = implementation.contract.library if implementation.contract else "torch"
        packages = [
            _package(
                each.package,
                each.version,
                each.site,
                each.file.relative_to(each.site),
                each.file.stat().st_size,
            )
            for each in self._build.providers.get(name, ())
            if each.package != "torch"
        ]
        if implementation.uses_torch and (torch := self._build.torch):
            packages.append(
                _package("torch", torch.version, torch.folder.parent, "torch/lib/libc10.so", 0)
            )
        plugin = self.by_name.setdefault(name, Plugin(name, packages, implementation.uses_torch))
        if plugin.uses_torch != implementation.uses_torch:
            raise ConfigurationError(
                f"{implementation.operator}: the library {name} is used through two transports."
            )
        return plugin


def _package(*members: object) -> str:
    return cpp.literal(list(members))


def _description(plugin: Plugin) -> str:
    packages = f"k{pascal_case(plugin.name)}Packages"
    return f"""\
inline constexpr Package {packages}[] = {{{", ".join(plugin.packages)}}};
inline Plugin {plugin.name}_plugin("libinfiniops_{plugin.name}.so", {packages});
"""


def _table(plugin: Plugin) -> str:
    headers = ["core/dispatch.h", *map(cpp.header_of, plugin.operators.values())]
    headers += ["torch/aten/arguments.h", "torch/bridge/entry.h"] if plugin.uses_torch else []
    headers += ["native/cuda/device_guard.h"] if plugin.uses_cuda else []
    headers += ["core/custom.h", *sorted(map(str, plugin.headers))] if plugin.headers else []
    rows = "".join(f"    {kernel},\n" for kernel in plugin.definitions)
    body = f"""\
{"".join(plugin.definitions.values())}
extern "C" INFINI_OPS_API const ErasedKernel infini_ops_kernels[] = {{
{rows}}};
"""
    return cpp.source_file(headers, body)


def _derived_kernel(symbol: str, args: str, call: AtenCall) -> str:
    name, _, overload = (call.by_result or call.function.name).partition(".")
    arguments = ", ".join(f'{{"{key}", {value}}}' for key, value in call.arguments.items())
    statement = f"function.Call({{{arguments}}})"
    if call.on_a_copy:
        statement = f"function.CallOnCopy(args.out, {{{arguments}}})"
    elif call.by_result:
        outputs = cpp.literal([each.name for each in call.function.outputs])
        statement = f"function.CallForResults({outputs}, {{{arguments}}})"
    elif call.weighted:
        statement = f"CallWeighted(function, args.weight, {call.weighted}, {{{arguments}}})"
    return f"""\
namespace aten {{
static void {symbol.rpartition("::")[2]}(const Context& /*context*/, const {args}& args) {{
  static Function function("aten::{name}", "{overload}");
  {statement};
}}
}}  // namespace aten
"""
