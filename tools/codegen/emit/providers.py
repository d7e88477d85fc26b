"""What the library says of its linked providers."""

from ..build import Build
from ..schema import pascal_case
from . import cpp


def emit(build: Build) -> dict[str, str]:
    rows = ""
    for each in build.selection.implementations():
        if each.contract:
            provider = build.providers[each.contract.library][0]
            place = f'"{each.operator}", Device::Type::k{pascal_case(each.platform)}, {each.slot}'
            package = f"{cpp.literal(provider.package)}, {cpp.literal(provider.version)}"
            rows += f"      {{{place}, {package}}},\n"
    body = f"std::vector<ProviderInfo> LinkedProviders() {{\n  return {{\n{rows}  }};\n}}"
    return {"src/providers.cc": cpp.source_file(["infini/ops/providers.h"], body)}
