"""The tables from which the Python extension makes its functions."""

from ..schema import Form, Operator, Overload
from ..selection import Selection
from ..signature import Parameter
from . import cpp, docstrings, outputs


def emit(selection: Selection) -> dict[str, str]:
    operators = [selected.operator for selected in selection.operators]
    tables = cpp.in_namespace("", "\n".join(map(_tables, operators)))
    rows = "".join(map(_row, operators))
    body = f"""\
{tables}
Span<Binding> Bindings() {{
  static const std::initializer_list<Binding> kBindings = {{
{rows}  }};
  return kBindings;
}}
"""
    headers = ["bindings/binding.h", "infini/ops/operators.h"]
    return {"python/bindings.cc": cpp.source_file(headers, body, "infini::ops::python")}


def _row(operator: Operator) -> str:
    doc = cpp.literal(docstrings.docstring(operator))
    return (
        f'      {{"{operator.name}", "{operator.python_class}", {doc}, '
        f"k{operator.python_class}Overloads, "
        f"{operator.qualified_class}::active_implementation_indices}},\n"
    )


def _tables(operator: Operator) -> str:
    text = rows = ""
    for index, (form, overload) in enumerate(operator.overloads()):
        name = f"{operator.python_class}Overload{index}"
        text += _overload(operator, form, overload, name)
        returns = cpp.literal(form.infers_outputs)
        rows += f"    {{k{name}Parameters, {name}, {returns}}},\n"
    table = f"k{operator.python_class}Overloads"
    return f"""\
{text}constexpr Overload {table}[] = {{
{rows}}};
static_assert(std::size({table}) <= kOverloadLimit);
"""


def _overload(operator: Operator, form: Form, overload: Overload, name: str) -> str:
    parameters = overload.signature.parameters
    rows = "".join(f"    {_parameter(operator, form, overload, each)},\n" for each in parameters)
    given = {each.name: _argument(each, f"values[{i}]") for i, each in enumerate(parameters)}
    action = "RunOrInfer" if form.infers_outputs else "Run"
    args = cpp.args_value(operator, form, overload, given)
    return f"""\
constexpr Parameter k{name}Parameters[] = {{
{rows}}};
void {name}(const Value* values, const Request& request) {{
  request.{action}<{operator.qualified_class}>({args});
}}
"""


def _argument(parameter: Parameter, value: str) -> str:
    number = parameter.kind.number
    read_as = f"TensorOr<{number}>" if number else parameter.view_type
    if parameter.default is None:
        argument = f"{value}.As<{read_as}>()"
    else:
        argument = f"{value}.Or<{read_as}>({cpp.literal(parameter.default)})"
    return cpp.tensor_of(parameter, argument) if number else argument


def _parameter(operator: Operator, form: Form, overload: Overload, parameter: Parameter) -> str:
    parameters = overload.signature.parameters
    traits = {
        "kOptional": parameter.optional,
        "kHasDefault": parameter.default is not None,
        "kWritten": parameter.written,
        "kOutput": parameter.output,
        "kNarrow": "32" in parameter.type,
    }
    flags = " | ".join(flag for flag, is_set in traits.items() if is_set) or "0"
    condition = form.written_only_with.get(parameter.name)
    position = next((i for i, each in enumerate(parameters) if each.name == condition), -1)
    default = "nullptr" if parameter.default is None else cpp.literal(repr(parameter.default))
    kind = f"Kind::{parameter.kind.binding}"
    rule = "nullptr"
    if parameter.output and form.infers_outputs:
        rule = cpp.literal(outputs.python_rule(operator, form, overload, parameter.name))
    names = f'"{parameter.name}", "{parameter.type}"'
    return f"{{{names}, {kind}, {flags}, {position}, {default}, {rule}}}"
