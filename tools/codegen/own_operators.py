"""Operators that users declare in C++: a class `Op : public Operator<Op>` in their own headers."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from .errors import ConfigurationError, quoted
from .ops_json import Header
from .schema import Form, Operator, Overload
from .signature import KINDS, Parameter, Signature

# The generated functions have parameters of these names.
_TAKEN_NAMES = (
    "args",
    "config",
    "handle",
    "implementation_index",
    "options",
    "stream",
    "workspace",
)
_ALIASES = {"Tensor::Size": "size_t", "size_t": "uint64_t", "Tensor::Index": "int64_t"}


def class_of(name: str) -> str:
    return Operator(name, "", ()).cpp_class


def find(name: str, headers: Sequence[Header], root: Path) -> tuple[Operator, Path] | None:
    """The operator, and the file of its class. Each `operator()` there is one form."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(_[a-z0-9]+)*", name):
        return None
    opening = rf"\b(?:class|struct)\s+{class_of(name)}\s*:[^;{{]*\bOperator\s*<[^;{{]*{{"
    for path, text in _with_includes([each.path for each in headers], root, set()):
        if not (match := re.search(opening, text)):
            continue
        members = _outermost(text[match.end() :], "{}")
        calls = re.finditer(r"\boperator\s*\(\s*\)\s*\(", members)
        lists = [_outermost(members[each.end() :], "()") for each in calls]
        if not lists:
            raise ConfigurationError(f"{path}: {class_of(name)} declares no operator().")
        signatures = (Signature(name, _parameters(each, path)) for each in lists)
        forms = tuple(
            Form(each, (Overload(each),), number, "any", has_rules=False)
            for number, each in enumerate(signatures, 1)
        )
        return Operator(name, "An operator of your own.", forms), path
    return None


def _with_includes(
    paths: Sequence[Path], root: Path, seen: set[Path]
) -> Iterator[tuple[Path, str]]:
    """Each file without its comments, and those that it includes from beside it or from `src`."""
    for path in paths:
        if not os.path.isfile(path) or path.resolve() in seen:  # noqa: PTH113 (`Path` may raise)
            continue
        seen.add(path.resolve())
        text = re.sub(r"//[^\n]*|/\*.*?\*/", " ", path.read_text("latin-1"), flags=re.DOTALL)
        yield path, text
        names = re.findall(r'#\s*include\s*[<"](.+?)[>"]', text)
        included = [folder / name for name in names for folder in (path.parent, root / "src")]
        yield from _with_includes(included, root, seen)


def _outermost(text: str, brackets: str) -> str:
    """From just inside an opening bracket to its closing one, less what is nested."""
    depth, kept = 0, ""
    for piece in re.split(f"([{brackets}])", text):
        depth += (piece == brackets[0]) - (piece == brackets[1])
        if depth < 0:
            break
        kept += piece if depth == 0 and piece != brackets[1] else ""
    return kept


def _plain(cpp: str) -> str:
    cpp = re.sub(r"\bconst\b|\b(std|infini|ops)::|[\s&]", "", cpp)
    for alias, meaning in _ALIASES.items():
        cpp = cpp.replace(alias, meaning)
    return cpp


def _default(cpp: str, type_: str) -> bool | int | float | None:
    """Of a number or a bool. Any other default is left to the caller."""
    if type_ == "bool":
        return {"true": True, "false": False}.get(cpp)
    if type_.startswith("float") and re.fullmatch(r"-?\d+\.?\d*(e-?\d+)?[fF]?", cpp):
        return float(cpp.rstrip("fF"))
    return int(cpp) if "int" in type_ and re.fullmatch(r"0|-?[1-9]\d*", cpp) else None


def _parameters(text: str, path: Path) -> tuple[Parameter, ...]:
    types = {_plain(kind.owner): name for name, kind in reversed(KINDS.items())}
    parameters = []
    for place, item in enumerate(text.split(",")):
        declaration, _, default = map(str.strip, item.partition("="))
        cpp, name = declaration, f"argument{place}"
        if (named := re.fullmatch(r"(.*[\s&>])(\w+)", declaration, re.DOTALL)) and _plain(named[1]):
            cpp, name = named.groups()
        optional = re.fullmatch(r"optional<(.+)>", _plain(cpp))
        type_ = types.get(optional[1] if optional else _plain(cpp))
        if type_ is None:
            raise ConfigurationError(
                f"{path}: an operator cannot take {quoted(' '.join(declaration.split()))}."
            )
        is_written = type_ == "Tensor" and not re.search(r"\bconst\b", cpp)
        name += "_" * (name in _TAKEN_NAMES)
        value = None if optional else _default(default, type_)
        parameters.append(Parameter(name, type_, bool(optional), is_written, default=value))
    if not any(each.holds_tensors for each in parameters):
        raise ConfigurationError(f"{path}: an operator must take a tensor.")
    inputs = max(
        (place + 1 for place, each in enumerate(parameters) if not each.written), default=1
    )
    return (*parameters[:inputs], *(replace(each, output=True) for each in parameters[inputs:]))
