"""The public C++ classes."""

import textwrap

from ..build import Build
from ..schema import Form, Operator, Overload
from ..signature import Parameter
from . import cpp


def emit(build: Build) -> dict[str, str]:
    operators = [selected.operator for selected in build.selection.operators]
    files = {f"include/{cpp.header_of(each)}": _header(each) for each in operators}
    everything = cpp.includes(["infini/ops/operator.h", *map(cpp.header_of, operators)])
    files["include/infini/ops/operators.h"] = f"{cpp.BANNER}#pragma once\n\n{everything}"
    for helper, _ in build.helpers:
        if f"include/{cpp.header_of(helper)}" not in files:
            files[f"src/{cpp.header_of(helper)}"] = _header(helper, has_class=False)
    return files


def _header(operator: Operator, has_class: bool = True) -> str:
    structs = "\n".join(_args_struct(operator, form) for form in operator.forms)
    definition = _class(operator) if has_class else ""
    if operator.namespaces:
        definition = cpp.in_namespace("::".join(operator.namespaces), definition)
    body = cpp.in_namespace("infini::ops", f"{structs}\n{definition}")
    return f'{cpp.BANNER}#pragma once\n\n#include "infini/ops/operator.h"\n\n{body}'


def _args_struct(operator: Operator, form: Form) -> str:
    members = "".join(f"  {each.view_type} {each.name};\n" for each in form.signature.parameters)
    return f"struct {operator.args_struct(form)} {{\n{members}}};\n"


def _class(operator: Operator) -> str:
    name = operator.cpp_class
    overloads = "\n".join(
        _overload(operator, *pair) + _returning(operator, *pair) for pair in operator.overloads()
    )
    entries = "".join(_entry_points(operator, form) for form in operator.forms)
    return f"""\
{textwrap.indent(operator.doc, "// ", lambda _: True)}
class INFINI_OPS_API {name} : public Operator<{name}> {{
 public:
{overloads}
{entries}
  static std::vector<std::size_t> active_implementation_indices(Device::Type platform);

 protected:
  // For users' implementations, whose arguments have been checked already.
  template <typename... Arguments>
  explicit {name}(const Arguments&... /*arguments*/) {{}}

  friend class Operator<{name}>;
}};
"""


def _entry_points(operator: Operator, form: Form) -> str:
    args = operator.args_struct(form)
    run = f"  static void Run(const CallOptions& options, const {args}& args);\n"
    infer = f"  static Outputs Infer(const {args}& args);\n"
    return run + infer if form.infers_outputs else run


def _declare(parameters: tuple[Parameter, ...], owning: bool) -> str:
    """C++ allows defaults only at the end."""
    declarations: list[str] = []
    trailing = True
    for each in reversed(parameters):
        trailing = trailing and each.default is not None
        default = f" = {cpp.literal(each.default)}" if trailing else ""
        declarations.insert(
            0, f"{each.owner_type if owning else each.view_type} {each.name}{default}"
        )
    return ", ".join(declarations)


def _overload(operator: Operator, form: Form, overload: Overload) -> str:
    parameters = overload.signature.parameters
    views, owners = _declare(parameters, owning=False), _declare(parameters, owning=True)
    args = cpp.args_value(operator, form, overload, {each.name: each.name for each in parameters})
    return f"""\
  static void Call({views}) {{
    Run({{}}, {args});
  }}
  static void Call(const Handle& handle, const Config& config, {views}) {{
    Run({{CallOptions::Mode::kCall, config.implementation_index(), &handle}}, {args});
  }}
  static void Invoke(const CallOptions& options, {views}) {{
    Run(options, {args});
  }}
  virtual void operator()({owners}) const {{
    Run(PreparedOptions(handle_), {args});
  }}
  void operator()(const Handle& handle, {views}) const {{
    Run(PreparedOptions(handle), {args});
  }}
"""


def _returning(operator: Operator, form: Form, overload: Overload) -> str:
    """Calls that allocate the one output as the type of the first input."""
    *inputs, output = overload.signature.parameters
    # With a tensor more, it must not pass for a call that is given its output.
    arities = {len(each.signature.parameters) for _, each in operator.overloads()}
    if (
        not form.infers_outputs
        or overload.signature.outputs != (output,)
        or inputs[0].view_type != "const Tensor&"
        or (len(inputs) in arities and inputs[-1].holds_tensors)
    ):
        return ""
    first = inputs[0].name
    declared = ", ".join(
        filter(None, [f"const Owner& {first}", _declare(tuple(inputs[1:]), owning=False)])
    )
    names = ", ".join(each.name for each in inputs)
    given = {each.name: each.name for each in inputs} | {output.name: first}
    template = "template <typename Owner>\n  static detail::IfAllocates<Owner>"
    return f"""\
  {template} MakeReturnValue({declared}) {{
    return detail::Allocate({first}, Infer({cpp.args_value(operator, form, overload, given)}));
  }}
  {template} Call({declared}) {{
    Owner result = MakeReturnValue({names});
    Invoke({{}}, {names}, result);
    return result;
  }}
  {template} Call(const Handle& handle, const Config& config, {declared}) {{
    Owner result = MakeReturnValue({names});
    Invoke({{CallOptions::Mode::kCall, config.implementation_index(), &handle}}, {names}, result);
    return result;
  }}
"""
