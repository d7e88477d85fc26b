"""The schemas' output rules, such as `new([*input.shape[:-1], weight.shape[0]])`.

They are Python, which torch.compile runs on symbolic sizes, and are translated for C++.
"""

import ast
from collections.abc import Mapping

from ..build import Build
from ..errors import ConfigurationError
from ..schema import Form, Operator, Overload, pascal_case
from . import cpp

_NAMESPACE = "infini::ops::rules"
_OPERATORS = {
    ast.Add: "+",
    ast.Sub: "-",
    ast.Mult: "*",
    ast.FloorDiv: "/",
    ast.Gt: ">",
    ast.Eq: "==",
}
_FUNCTIONS = {"broadcast": "BroadcastShapes", "ceil_div": "CeilDiv", "min": "Min<int64_t>"}
_DTYPES = {
    "float8_e4m3fn": "kFloat8E4M3",
    "float16": "kFloat16",
    "float32": "kFloat32",
    "int8": "kInt8",
    "int32": "kInt32",
    "int64": "kInt64",
    "uint8": "kUInt8",
}


def emit(build: Build) -> dict[str, str]:
    """A header for each operator, with a `SpecOf<Output>` for each output, and their `Infer`."""
    served = [selected.operator for selected in build.selection.operators]
    served += [form.adapter.target for each in served for form in each.forms if form.adapter]
    served += [operator for operator, _ in build.helpers]
    headers, infers = {}, ""
    for operator in {each.name: each for each in served}.values():
        forms = [_definitions(operator, form) for form in operator.forms if form.output_rules]
        if not forms:
            continue
        includes = cpp.includes([cpp.header_of(operator), "ops/shapes.h"])
        specs = cpp.in_namespace(_NAMESPACE, "".join(each for each, _ in forms))
        headers[f"outputs/{operator.name}.h"] = f"{cpp.BANNER}#pragma once\n\n{includes}\n{specs}"
        infers += "".join(each for _, each in forms)
    files = {f"src/{name}": text for name, text in headers.items()}
    return files | {"src/outputs.cc": cpp.source_file(headers, infers, _NAMESPACE)}


def python_rule(operator: Operator, form: Form, overload: Overload, output: str) -> str:
    """In terms of the overload's own parameters. For a rule that is by hand, its operator."""
    values = {each.name: repr(each.default) for each in form.signature.parameters}
    values |= {each.name: each.name for each in overload.signature.parameters}
    if adapter := form.adapter:
        theirs = [each.name for each in adapter.form.signature.outputs]
        ours = [each.name for each in form.signature.outputs]
        values = {each.name: "None" for each in adapter.form.signature.parameters} | values
        values |= {
            name: text.removeprefix("args.") for name, text in (adapter.arguments or {}).items()
        }
        operator, form, output = adapter.target, adapter.form, theirs[ours.index(output)]
    if not form.output_rules:
        return operator.name
    rule = _parse(form.output_rules[output])
    for node in ast.walk(rule):
        if isinstance(node, ast.Name):
            node.id = values.get(node.id, node.id)
    return ast.unparse(rule)


def _parse(rule: str) -> ast.expr:
    try:
        return ast.parse(rule, mode="eval").body
    except SyntaxError:
        raise ConfigurationError(f"the output rule `{rule}` is no expression.") from None


def _definitions(operator: Operator, form: Form) -> tuple[str, str]:
    """For the header, and for the source."""
    head = f"(const {operator.args_struct(form)}& args)"
    translator = _Translator(form)
    rules: Mapping[str, ast.expr] = {name: _parse(each) for name, each in form.output_rules.items()}
    text, outputs = "", []
    for name, rule in rules.items():
        output = f"{_spec_function(name)}(args)"
        match rule:
            case ast.IfExp(test, body, ast.Constant(None)):
                output = f"{translator.condition(test)} ? std::optional({output}) : std::nullopt"
                rule = body
        text += f"inline Tensor {_spec_function(name)}{head} {{\n"
        text += f"  return {translator.value(rule)};\n}}\n"
        outputs.append(output)
    checks = ""
    if any(isinstance(node, ast.Subscript) for rule in rules.values() for node in ast.walk(rule)):
        text += f"void CheckSizes{head};\n"
        checks = "  CheckSizes(args);\n"
    return text, f"Outputs Infer{head} {{\n{checks}  return {{{', '.join(outputs)}}};\n}}\n"


def _spec_function(output: str) -> str:
    return f"SpecOf{pascal_case(output)}"


class _Translator:
    def __init__(self, form: Form) -> None:
        self._parameters = {each.name: each for each in form.signature.parameters}
        self._first = f"args.{form.signature.parameters[0].name}"

    def condition(self, node: ast.expr) -> str:
        match node:
            case ast.Compare(ast.Name(name), [ast.Is()], [ast.Constant(None)]):
                return f"!args.{name}"
            case ast.Compare(ast.Name(name), [ast.IsNot()], [ast.Constant(None)]):
                return f"args.{name}"
            case ast.Name(name) if self._parameters[name].may_be_absent:
                return f"args.{name}.value_or(0)"
        return self.value(node)

    def value(self, node: ast.expr) -> str:
        value = self.value
        match node:
            case ast.Constant(int(number)):
                return str(number)
            case ast.Constant(str(text)):
                return f'"{text}"'
            case ast.Compare(left, [ast.In()], [ast.Tuple(choices)]):
                return f"({' || '.join(f'{value(left)} == {value(each)}' for each in choices)})"
            case ast.UnaryOp(ast.USub(), operand):
                return f"-{value(operand)}"
            case ast.BinOp(left, sign, right) | ast.Compare(left, [sign], [right]) if (
                type(sign) in _OPERATORS
            ):
                return f"({value(left)} {_OPERATORS[type(sign)]} {value(right)})"
            case ast.IfExp(test, body, otherwise):
                return f"({self.condition(test)} ? {value(body)} : {value(otherwise)})"
            case ast.Name(name) if name in self._parameters:
                if self._parameters[name].output:
                    return f"{_spec_function(name)}(args)"
                return f"(*args.{name})" if self._parameters[name].may_be_absent else f"args.{name}"
            case ast.Name(name) if name in _DTYPES:
                return f"DataType::{_DTYPES[name]}"
            case ast.Attribute(tensor, "shape" | "dtype" | "ndim" as member):
                return f"{value(tensor)}.{member}()"
            case ast.Subscript(shape, ast.Slice(begin, end, None)):
                bounds = (value(begin) if begin else "0", value(end) if end else "kMaxRank")
                return f"Slice({value(shape)}, {', '.join(bounds)})"
            case ast.Subscript(ast.Attribute(tensor, "shape"), dim):
                return f"Extent({value(tensor)}, {value(dim)})"
            case ast.Subscript(ast.Name(name), ast.Constant(int(index))):
                return f"args.{name}[{index}]"
            case ast.List(parts):
                sizes = (each.value if isinstance(each, ast.Starred) else each for each in parts)
                return f"Join({', '.join(map(value, sizes))})"
            case ast.Call(ast.Attribute(tensor, "numel"), []):
                return f"Numel({value(tensor)})"
            case ast.Call(ast.Name("new"), [shape, *dtype]):
                return f"Spec({', '.join([*map(value, [shape, *dtype]), self._first])})"
            case ast.Call(ast.Name(name), [*others, last]) if name in _FUNCTIONS:
                result = value(last)
                for each in reversed(others):
                    result = f"{_FUNCTIONS[name]}({value(each)}, {result})"
                return result
        raise ConfigurationError(f"an output rule cannot hold `{ast.unparse(node)}`.")
