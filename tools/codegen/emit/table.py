"""The dispatch table: the only code that names implementations."""

from collections.abc import Sequence

from ..build import Build
from ..implementations import Implementation
from ..schema import Form, Operator, pascal_case
from ..selection import SelectedOperator
from ..signature import Parameter
from . import adapters, cpp, custom, kernels
from .plugins import Plugins


def emit(
    build: Build, platforms: Sequence[str], isas: Sequence[str], plugins: Plugins
) -> dict[str, str]:
    headers = [
        "core/adapter.h",
        "core/dispatch.h",
        "infini/ops/operators.h",
        "plugins.h",
        "steps.h",
    ]
    headers += kernels.entry_headers(platforms)
    files, shared = {}, []
    for selected in build.selection.operators:
        text = _operator(selected, platforms, isas, plugins)
        if selected.headers:
            files[custom.file_of(selected)] = custom.source_file(selected, headers, text)
        else:
            shared.append(text)
    return files | {"src/dispatch_table.cc": cpp.source_file(headers, "\n".join(shared))}


def _operator(
    selected: SelectedOperator, platforms: Sequence[str], isas: Sequence[str], plugins: Plugins
) -> str:
    operator = selected.operator
    forms = ""
    for form in operator.forms:
        args = operator.args_struct(form)
        serving = [each for each in selected.implementations if each.serves(form)]
        forms += adapters.definitions(operator, form)
        served = adapters.served_args(operator, form)
        forms += "".join(kernels.declarations(each, served, isas) for each in serving)
        rows = "".join(f"    {_row(each, operator, form, isas, plugins)},\n" for each in serving)
        if selected.headers:
            forms += custom.implementations(selected, form, rows, platforms)
        elif not rows:
            forms += f"constexpr Span<Implementation> k{args}Implementations;\n"
        else:
            forms += f"constexpr Implementation k{args}Implementations[] = {{\n{rows}}};\n"
        forms += _form(operator, form)
    addresses = ", ".join(f"&k{operator.args_struct(form)}Form" for form in operator.forms)
    return f"""\
{forms}
std::vector<std::size_t> {operator.qualified_class}::active_implementation_indices(
    Device::Type platform) {{
  return ActiveSlots({{{addresses}}}, platform);
}}
"""


def _form(operator: Operator, form: Form) -> str:
    args = operator.args_struct(form)
    # A list with gaps is left to ATen to check.
    tensors = [
        each
        for each in form.signature.parameters
        if each.holds_tensors and each.type != "Tensor?[]"
    ]
    operands = "".join(f"      {_operand(form, each, tensors)},\n" for each in tensors)
    aliasing = "Aliasing::kAny" if form.aliasing == "any" else "Aliasing::kDeclared"
    check = f"EraseCheck<{args}, rules::Check>" if form.has_rules else "nullptr"
    return f"""\
{cpp.declare("rules::Check", f"void {{}}(const {args}&)") if form.has_rules else ""}
constexpr Form k{args}Form = {{
    "{operator.name}", "{operator.qualified_class}", {aliasing},
    {check}, k{args}Implementations, {operator.qualified_class}::kAutomaticDefault}};

void {operator.qualified_class}::Run(const CallOptions& options, const {args}& args) {{
  const Operand operands[] = {{
{operands}  }};
  Dispatch(k{args}Form, options, operands, &args);
}}
{_infer(operator, args) if form.infers_outputs else ""}"""


def _infer(operator: Operator, args: str) -> str:
    return f"""
{cpp.declare("rules::Infer", f"Outputs {{}}(const {args}&)")}
Outputs {operator.qualified_class}::Infer(const {args}& args) try {{
  return rules::Infer(args);
}} catch (const std::exception&) {{
  RethrowFrom(k{args}Form);
}}
"""


def _row(
    implementation: Implementation,
    operator: Operator,
    form: Form,
    isas: Sequence[str],
    plugins: Plugins,
) -> str:
    args = operator.args_struct(form)
    if implementation.backend == "native":
        native = kernels.native(implementation, adapters.served_args(operator, form), isas)
        kernel = f"EraseKernel<{args}, {adapters.kernel(operator, form, native)}>"
    else:
        kernel = plugins.kernel(implementation, operator, form)
    checks_itself = cpp.literal(implementation.aten_calls is not None)
    platform = f"Device::Type::k{pascal_case(implementation.platform)}"
    return f"{{{platform}, {implementation.slot}, {kernel}, {checks_itself}}}"


def _operand(form: Form, parameter: Parameter, operands: Sequence[Parameter]) -> str:
    name = parameter.name
    if name in form.written_only_with:
        use = f"args.{form.written_only_with[name]} ? Operand::kWrite : Operand::kRead"
    elif name in form.host_tensors:
        use = "Operand::kReadFromHostOrDevice"
    else:
        use = "Operand::kWrite" if parameter.written else "Operand::kRead"
    inputs = () if form.aliasing == "any" else form.aliasing.get(name, ())
    may_be = sum(1 << i for i, each in enumerate(operands) if each.name in inputs)
    tensor = f"args.{name}.tensor" if parameter.is_union else f"args.{name}"
    return f'{{"{name}", {tensor}, {use}, {may_be:#b}}}'
