"""Forms that are another name for some other operator's."""

from ..schema import Form, Operator
from . import cpp


def served_args(operator: Operator, form: Form) -> str:
    """The struct that the form's kernels take."""
    if adapter := form.adapter:
        return adapter.target.args_struct(adapter.form)
    return operator.args_struct(form)


def kernel(operator: Operator, form: Form, target_kernel: str) -> str:
    if not form.adapter:
        return target_kernel
    types = f"{operator.args_struct(form)}, {served_args(operator, form)}"
    return f"RunAdapted<{types}, rules::Adapt, {target_kernel}>"


def definitions(operator: Operator, form: Form) -> str:
    """The form's rules, in terms of its target's."""
    if not (adapter := form.adapter):
        return ""
    args, target = operator.args_struct(form), served_args(operator, form)
    text = f"void Adapt(const {args}& args, Next<{target}> next)"
    if adapter.arguments is None:
        text += ";\n"
    else:
        shared = {each.name: f"args.{each.name}" for each in form.signature.parameters}
        given = shared | dict(adapter.arguments)
        members = [
            given.get(each.name, "std::nullopt") for each in adapter.form.signature.parameters
        ]
        text += f" {{ next({{{', '.join(members)}}}); }}\n"
    text += f"""\
void Check(const {target}&);
void Check(const {args}& args) {{
  Adapt(args, [](const {target}& adapted) {{ Check(adapted); }});
}}
"""
    if form.infers_outputs:
        text += f"""\
Outputs Infer(const {target}&);
Outputs Infer(const {args}& args) {{
  Outputs outputs;
  Adapt(args, [&](const {target}& adapted) {{ outputs = Infer(adapted); }});
  return outputs;
}}
"""
    return cpp.in_namespace("rules", text)
