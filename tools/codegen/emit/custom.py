"""The rows of the table for users' own implementations, which only the compiler can find."""

from collections.abc import Sequence

from ..implementations import Implementation
from ..platforms import CUDA
from ..schema import Form, Operator, Overload, pascal_case
from ..selection import SelectedOperator
from . import cpp

_GUARD = """\
    std::optional<cuda::DeviceGuard> guard;
    if (context.device.type() != Device::Type::kCpu) guard.emplace(context.device.index());
"""


def file_of(selected: SelectedOperator) -> str:
    is_cuda = any(
        header.path.suffix == ".cuh" or header.backend in ("cuda", *CUDA)
        for header in selected.headers
    )
    return f"src/custom/{selected.operator.name}.{'cu' if is_cuda else 'cc'}"


def source_file(selected: SelectedOperator, headers: Sequence[str], body: str) -> str:
    users = cpp.includes(str(header.path) for header in selected.headers)
    if selected.is_own:
        name = selected.operator.cpp_class
        users = f"""\
// Callers get the generated class, so the user's takes another name.
#define {name} Own{name}
{users}#undef {name}
"""
    ours = cpp.includes([*headers, "core/custom.h", "infini/ops.h"])
    return f"{cpp.BANNER}\n{ours}\n{users}\n{cpp.in_namespace('infini::ops', body)}"


def _specialized_class(selected: SelectedOperator) -> str:
    operator = selected.operator
    return "::".join([*operator.namespaces, "Own" * selected.is_own + operator.cpp_class])


def implementations(
    selected: SelectedOperator, form: Form, rows: str, platforms: Sequence[str]
) -> str:
    """Defines the form's implementations: `rows`, and the specializations in the headers."""
    operator = selected.operator
    args, name = operator.args_struct(form), _specialized_class(selected)
    checks = "".join(_require_free(operator, each) for each in selected.implementations)
    longest_first = sorted(form.overloads, key=lambda each: -len(each.signature.parameters))
    attempts = "".join(_attempt(form, overload) for overload in longest_first)
    return f"""\
{checks}struct {args}Adapter {{
  template <typename Custom>
  static void Run(const Context& context, const void* erased) {{
    [[maybe_unused]] const auto& args = *static_cast<const {args}*>(erased);
{_GUARD if set(CUDA) & set(platforms) else ""}{attempts}    FailToFindOverload();
  }}
}};
constexpr CustomTable<{name}, {args}Adapter> k{args}Implementations({{
{rows}}});
static_assert(k{args}Implementations.size() > {rows.count(chr(10))},
              "the headers of {operator.name} must specialize "
              "Operator<{operator.qualified_class}, device, slot>");
"""


def linked_kernel(implementation: Implementation, operator: Operator, form: Form) -> str:
    """Defines the implementation's symbol, as a call of its header's specialization."""
    namespace, _, name = implementation.symbol.rpartition("::")
    place = f"Device::Type::k{pascal_case(implementation.platform)}, {implementation.slot}"
    attempts = "".join(_attempt(form, overload) for overload in reversed(form.overloads))
    return f"""\
static_assert(detail::kIsSpecialized<{operator.qualified_class}, {place}>,
              "a linked header of {operator.name} is for another operator or device");
namespace {namespace} {{
static void {name}(const Context& context, const {operator.args_struct(form)}& args) {{
    using Custom = Operator<ops::{operator.qualified_class}, {place}>;
{attempts}    FailToFindOverload();
}}
}}  // namespace {namespace}
"""


def _require_free(operator: Operator, kept: Implementation) -> str:
    place = f"Device::Type::k{pascal_case(kept.platform)}, {kept.slot}"
    return f"""\
static_assert(!detail::kIsSpecialized<{operator.qualified_class}, {place}>,
              "{operator.name}: slot {kept.slot} on {kept.platform} is used twice");
"""


def _attempt(form: Form, overload: Overload) -> str:
    """Runs the overload, if the user has it and the arguments are ones that it can express."""
    taken = {each.name: each for each in overload.signature.parameters}
    conditions, values = [], {}
    for each in form.signature.parameters:
        member = f"args.{each.name}"
        if each.name in overload.fills and each.kind.number:
            conditions.append(f"detail::Holds<{each.kind.number}>({member}, {each.default})")
        elif each.name in overload.fills:
            conditions.append(
                f"{member} == decltype({member})({cpp.literal(overload.fills[each.name])})"
            )
        elif each.name not in taken:
            conditions.append(f"!{member}")
        elif each.may_be_absent and not taken[each.name].optional:
            conditions.append(member)
            member = f"*{member}"
        values[each.name] = member
    arguments = ", ".join(f"{each.owner_type}({values[name]})" for name, each in taken.items())
    tries = " && ".join([*conditions, f"TryCustom<Custom>(context, {arguments})"])
    return f"    if ({tries}) return;\n"
