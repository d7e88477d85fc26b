"""`shared::Run`, with which a kernel calls another operator's slot 0 on its own device."""

from collections.abc import Sequence

from ..build import Build
from ..schema import pascal_case
from . import cpp, kernels


def emit(build: Build, platforms: Sequence[str], isas: Sequence[str]) -> dict[str, str]:
    declared = ""
    branches: dict[str, str] = {}
    for operator, helper in build.helpers:
        for args in map(operator.args_struct, operator.forms):
            declared += kernels.declarations(helper, args, isas)
            branches[args] = branches.get(args, "") + (
                f"  if (context.device.type() == Device::Type::k{pascal_case(helper.platform)}) "
                f"{kernels.native(helper, args, isas)}(context, args);\n"
            )
    heads = {args: f"void Run(const Context& context, const {args}& args)" for args in branches}
    headers = ["core/context.h", *sorted({cpp.header_of(each) for each, _ in build.helpers})]
    header = cpp.in_namespace(
        "infini::ops::shared", "".join(f"{each};\n" for each in heads.values())
    )
    bodies = "\n".join(f"{heads[args]} {{\n{body}}}\n" for args, body in branches.items())
    return {
        "src/steps.h": f"{cpp.BANNER}#pragma once\n\n{cpp.includes(headers)}\n{header}",
        "src/steps.cc": cpp.source_file(
            ["steps.h", *kernels.entry_headers(platforms)],
            declared + cpp.in_namespace("shared", bodies),
        ),
    }
