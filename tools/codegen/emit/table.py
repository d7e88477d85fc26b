"""The dispatch table: the only code that names implementations."""

from collections.abc import Sequence

from ..implementations import Implementation
from ..schema import Form, Operator, pascal_case
from ..selection import SelectedOperator, Selection
from ..signature import Parameter
from . import cpp

_ENTRY_HEADERS = {"cpu": "native/cpu/isa.h", "nvidia": "native/cuda/device_guard.h"}


def emit(selection: Selection, isas: Sequence[str]) -> dict[str, str]:
    platforms = sorted({each.platform for entry in selection for each in entry.implementations})
    headers = ["core/dispatch.h", "infini/ops/operators.h"]
    headers += [_ENTRY_HEADERS[platform] for platform in platforms]
    body = "\n".join(_operator(selected, isas) for selected in selection)
    text = f"{cpp.BANNER}\n{cpp.includes(headers)}\n{cpp.in_namespace('infini::ops', body)}"
    return {"src/dispatch_table.cc": text}


def _operator(selected: SelectedOperator, isas: Sequence[str]) -> str:
    operator = selected.operator
    forms = "\n".join(_form(selected, form, isas) for form in operator.forms)
    addresses = ", ".join(f"&k{operator.args_struct(form)}Form" for form in operator.forms)
    return f"""\
{forms}
std::vector<std::size_t> {operator.qualified_class}::active_implementation_indices(Device::Type platform) {{
  return ActiveSlots({{{addresses}}}, platform);
}}
"""


def _form(selected: SelectedOperator, form: Form, isas: Sequence[str]) -> str:
    operator = selected.operator
    args = operator.args_struct(form)
    declarations = "".join(
        _declare(symbol, f"void {{}}(const Context&, const {args}&)")
        for each in selected.implementations
        for symbol in _symbols(each, isas)
    )
    rows = "".join(
        f"    {{Device::Type::k{pascal_case(each.platform)}, {each.slot}, "
        f"EraseKernel<{args}, {_kernel(each, args, isas)}>}},\n"
        for each in selected.implementations
    )
    operands = "".join(
        f"      {_operand(form, each)},\n"
        for each in form.signature.parameters
        if each.holds_tensors
    )
    return f"""\
{declarations}{_declare("rules::Check", f"void {{}}(const {args}&)")}
constexpr Implementation k{args}Implementations[] = {{
{rows}}};
constexpr Form k{args}Form = {{
    "{operator.name}", "{operator.qualified_class}", Aliasing::k{pascal_case(form.aliasing)},
    EraseCheck<{args}, rules::Check>, k{args}Implementations}};

void {operator.qualified_class}::Run(const CallOptions& options, const {args}& args) {{
  const Operand operands[] = {{
{operands}  }};
  Dispatch(k{args}Form, options, operands, &args);
}}
{_infer(operator, args) if form.infers_outputs else ""}"""


def _infer(operator: Operator, args: str) -> str:
    return f"""
{_declare("rules::Infer", f"Outputs {{}}(const {args}&)")}
Outputs {operator.qualified_class}::Infer(const {args}& args) try {{
  return rules::Infer(args);
}} catch (const std::exception&) {{
  RethrowFrom(k{args}Form);
}}
"""


def _declare(symbol: str, pattern: str) -> str:
    namespace, _, name = symbol.rpartition("::")
    return f"namespace {namespace} {{ {pattern.format(name)}; }}\n"


def _symbols(implementation: Implementation, isas: Sequence[str]) -> list[str]:
    return list(dict.fromkeys(implementation.symbol.format(isa=isa) for isa in isas))


def _kernel(implementation: Implementation, args: str, isas: Sequence[str]) -> str:
    if "{isa}" in implementation.symbol:
        return f"cpu::ForIsa<{args}, {', '.join(_symbols(implementation, isas))}>"
    if implementation.platform == "nvidia":
        return f"cuda::OnDevice<{args}, {implementation.symbol}>"
    return implementation.symbol


def _operand(form: Form, parameter: Parameter) -> str:
    name = parameter.name
    if name in form.written_only_with:
        use = f"args.{form.written_only_with[name]} ? Operand::kWrite : Operand::kRead"
    elif name in form.host_tensors:
        use = "Operand::kReadFromHostOrDevice"
    else:
        use = "Operand::kWrite" if parameter.written else "Operand::kRead"
    return f'{{"{name}", args.{name}{".tensor" if parameter.is_union else ""}, {use}}}'
