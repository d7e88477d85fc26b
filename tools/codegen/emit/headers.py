"""The public C++ classes."""

import textwrap
from collections.abc import Mapping

from ..build import Build
from ..original import ORIGINAL
from ..schema import Form, Operator, Overload
from ..signature import Parameter
from . import cpp

_OPTIONS = "{CallOptions::Mode::kCall, config.implementation_index(), &handle, &config}"
# The base turns the arguments into ours, and calls again.
_FOREIGN_OVERLOADS = """
  template <typename... Arguments, detail::IfAnyForeign<Arguments...> = true>
  static auto Call(const Arguments&... arguments) {
    return Operator::Call(arguments...);
  }
  template <typename... Arguments, detail::IfAnyForeign<Arguments...> = true>
  static auto Call(const Handle& handle, const Config& config, const Arguments&... arguments) {
    return Operator::Call(handle, config, arguments...);
  }
  template <typename... Arguments, detail::IfAnyForeign<Arguments...> = true>
  void operator()(const Arguments&... arguments) const {
    (*this)(detail::ToOurs(arguments)...);
  }
"""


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
    includes = cpp.includes(["infini/ops/operator.h", "infini/ops/scalar.h"])
    return f"{cpp.BANNER}#pragma once\n\n{includes}\n{body}"


def _args_struct(operator: Operator, form: Form) -> str:
    members = "".join(f"  {each.view_type} {each.name};\n" for each in form.signature.parameters)
    return f"struct {operator.args_struct(form)} {{\n{members}}};\n"


def _class(operator: Operator) -> str:
    name = operator.cpp_class
    overloads = "\n".join(
        _overload(operator, form, each) + _exact(operator, each) + _returning(operator, form, each)
        for form, each in operator.overloads()
    )
    entries = "".join(_entry_points(operator, form) for form in operator.forms)
    return f"""\
{textwrap.indent(operator.doc, "// ", lambda _: True)}
class INFINI_OPS_API {name} : public Operator<{name}> {{
 public:
  static constexpr bool kIsInLibrary = true;
  static constexpr bool kAutomaticDefault = {cpp.literal(operator.name in ORIGINAL.automatic)};

{overloads}
{entries}
  static std::vector<std::size_t> active_implementation_indices(Device::Type platform);

#ifdef INFINI_OPS_HAS_FOREIGN_TYPES
  using Operator::active_implementation_indices;
{_FOREIGN_OVERLOADS if _takes_foreign_types(operator) else ""}#endif

 protected:
  // For users' implementations, whose arguments have been checked already.
  template <typename... Arguments>
  explicit {name}(const Arguments&... /*arguments*/) {{}}

  friend class Operator<{name}>;
}};
"""


def _takes_foreign_types(operator: Operator) -> bool:
    """Those that cannot convert by themselves, as a tensor does."""
    types = {each.type for form in operator.forms for each in form.signature.parameters}
    return bool(types & {"ScalarType", "Tensor[]", "Tensor?[]"})


def _entry_points(operator: Operator, form: Form) -> str:
    args = operator.args_struct(form)
    run = f"  static void Run(const CallOptions& options, const {args}& args);\n"
    infer = f"  static Outputs Infer(const {args}& args);\n"
    return run + infer if form.infers_outputs else run


def _declare(
    parameters: tuple[Parameter, ...],
    owning: bool,
    defaults: int,
    types: Mapping[str, str] | None = None,
) -> str:
    """The last `defaults` parameters get theirs. `types` overrides some types, by name."""
    declarations = []
    for place, each in enumerate(parameters, defaults - len(parameters)):
        type_ = (types or {}).get(each.name, each.owner_type if owning else each.view_type)
        default = f" = {cpp.default_of(each)}" if place >= 0 else ""
        declarations.append(f"{type_} {each.name}{default}")
    return ", ".join(declarations)


def _default_count(operator: Operator, overload: Overload, returns: bool = False) -> int:
    """C++ allows defaults only at the end, and a call must not fit another overload too."""

    def taken(each: Overload) -> list[Parameter]:
        return [one for one in each.signature.parameters if not (returns and one.output)]

    parameters = taken(overload)
    arities = {len(taken(each)) for _, each in operator.overloads()}
    count = 0
    while parameters.pop().default is not None and len(parameters) not in arities:
        count += 1
    return count


def _overload(operator: Operator, form: Form, overload: Overload) -> str:
    parameters = overload.signature.parameters
    defaults = _default_count(operator, overload)
    views, owners = _declare(parameters, False, defaults), _declare(parameters, True, defaults)
    args = cpp.args_value(operator, form, overload, {each.name: each.name for each in parameters})
    return f"""\
  static void Call({views}) {{
    Run({{}}, {args});
  }}
  static void Call(const Handle& handle, const Config& config, {views}) {{
    Run({_OPTIONS}, {args});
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


def _exact(operator: Operator, overload: Overload) -> str:
    """Takes the integers that the virtual `operator()`, whose scalars are doubles, would round.

    `Call` takes them as it is, and gets twins for pointers to functions that take doubles.
    """
    parameters = overload.signature.parameters
    scalars = [each for each in parameters if each.type == "Scalar"]
    if not scalars:
        return ""
    types = {each.name: f"Number{i}" for i, each in enumerate(scalars)}
    template = ", ".join(f"typename {types[each.name]} = {each.owner_type}" for each in scalars)
    declared = _declare(parameters, True, _default_count(operator, overload), types)
    rounded = ", ".join(f"{each.owner_type}({each.name})" for each in parameters)
    names = ", ".join(each.name for each in parameters)
    views = _declare(parameters, False, 0, types)
    twin = "template <{}, std::enable_if_t<{}, bool> = true>".format(
        ", ".join(f"typename {each}" for each in types.values()),
        " && ".join(f"std::is_same_v<{types[each.name]}, {each.owner_type}>" for each in scalars),
    )
    return f"""\
  {twin}
  static void Call({views}) {{
    Invoke({{}}, {names});
  }}
  {twin}
  static void Call(const Handle& handle, const Config& config, {views}) {{
    Invoke({_OPTIONS}, {names});
  }}
  template <{template}, detail::IfAnyWideInteger<{", ".join(types.values())}> = true>
  void operator()({declared}) const {{
    if (detail::DoublesHold({{{", ".join(types)}}})) return (*this)({rounded});
    (*this)(handle_, {names});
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
    rest = _declare(tuple(inputs[1:]), False, _default_count(operator, overload, returns=True))
    declared = ", ".join(filter(None, [f"const Owner& {first}", rest]))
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
    Invoke({_OPTIONS}, {names}, result);
    return result;
  }}
"""
