"""The tables from which the Python extension makes its functions."""

from ..schema import Form, Operator, Overload
from ..selection import Selection
from ..signature import Parameter
from . import cpp, stub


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
    doc = cpp.literal(stub.docstring(operator))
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
        described = cpp.literal(stub.describe(overload.signature))
        returns = cpp.literal(form.infers_outputs)
        rows += f"    {{{described}, k{name}Parameters, {name}, {returns}}},\n"
    return f"{text}constexpr Overload k{operator.python_class}Overloads[] = {{\n{rows}}};\n"


def _overload(operator: Operator, form: Form, overload: Overload, name: str) -> str:
    parameters = overload.signature.parameters
    rows = "".join(f"    {_parameter(form, parameters, each)},\n" for each in parameters)
    given = {each.name: f"values[{i}].As<{each.view_type}>()" for i, each in enumerate(parameters)}
    action = "RunOrInfer" if form.infers_outputs else "Run"
    args = cpp.args_value(operator, form, overload, given)
    return f"""\
constexpr Parameter k{name}Parameters[] = {{
{rows}}};
void {name}(const Value* values, const Request& request) {{
  request.{action}<{operator.qualified_class}>({args});
}}
"""


def _parameter(form: Form, parameters: tuple[Parameter, ...], parameter: Parameter) -> str:
    traits = {
        "kOptional": parameter.optional,
        "kHasDefault": parameter.default is not None,
        "kWritten": parameter.written,
        "kOutput": parameter.output,
    }
    flags = " | ".join(flag for flag, is_set in traits.items() if is_set) or "0"
    condition = form.written_only_with.get(parameter.name)
    position = next((i for i, each in enumerate(parameters) if each.name == condition), -1)
    default = float(parameter.default or 0)
    return f'{{"{parameter.name}", Kind::{parameter.kind.binding}, {flags}, {position}, {default}}}'
