"""Operators, as `schema/<family>/<operator>.yaml` declares them."""

import functools
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from . import signature, yaml_files
from .errors import ConfigurationError
from .signature import Signature

_NAMESPACES = ("internal", "special", "linalg", "fft")
_FORM_KEYS = (
    "shorthands",
    "aliasing",
    "infers_outputs",
    "host_tensors",
    "written_only_with",
    "adapts",
    "with",
)


@dataclass(frozen=True)
class Overload:
    """A way to call a form. What it leaves out is in `fills`, or is optional."""

    signature: Signature
    fills: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Form:
    """What implementations see: one `Args` struct, reached by one or more overloads."""

    signature: Signature
    overloads: tuple[Overload, ...]
    number: int = 1  # Among the operator's forms.
    aliasing: str = "none"
    has_rules: bool = True
    infers_outputs: bool = False
    host_tensors: tuple[str, ...] = ()
    written_only_with: Mapping[str, str] = field(default_factory=dict)
    adapter: "Adapter | None" = None


@dataclass(frozen=True)
class Adapter:
    """Makes a form another name for a form of `target`, whose rules and slot 0 serve it."""

    target: "Operator"
    form: Form
    # C++ for the target's parameters. Without it, the operator's rules define `Adapt`.
    arguments: Mapping[str, str] | None


@dataclass(frozen=True)
class Operator:
    name: str
    doc: str
    forms: tuple[Form, ...]
    rule_sources: tuple[Path, ...] = ()

    @property
    def python_class(self) -> str:
        return pascal_case(self.name)

    @property
    def namespaces(self) -> list[str]:
        """The name's prefixes that are C++ namespaces below `infini::ops`."""
        words = self.name.split("_")
        count = next(
            i for i, word in enumerate(words) if word not in _NAMESPACES or i + 1 == len(words)
        )
        return words[:count]

    @property
    def cpp_class(self) -> str:
        return pascal_case("_".join(self.name.split("_")[len(self.namespaces) :]))

    @property
    def qualified_class(self) -> str:
        return "::".join([*self.namespaces, self.cpp_class])

    def args_struct(self, form: Form) -> str:
        return f"{self.python_class}Args{form.number if form.number > 1 else ''}"

    def overloads(self) -> Iterator[tuple[Form, Overload]]:
        return ((form, overload) for form in self.forms for overload in form.overloads)


def pascal_case(name: str) -> str:
    return "".join(word[:1].upper() + word[1:] for word in name.split("_"))


def load_operators(root: Path) -> dict[str, Operator]:
    paths = {path.stem: path for path in root.glob("schema/*/*.yaml")}

    @functools.cache
    def load(name: str) -> Operator:
        path = paths[name]
        entry = yaml_files.fields(
            yaml_files.load(path), path, ("signature", "doc"), (*_FORM_KEYS, "more_forms")
        )
        rules = _rule_sources(root, path)
        has_own_rules = any(each.stem == name for each in rules)
        try:
            more = [
                entry | yaml_files.fields(each, "more_forms", ("signature",), _FORM_KEYS)
                for each in entry.get("more_forms", [])
            ]
            forms = tuple(
                replace(_form(each, number), adapter=_adapter(each, load, has_own_rules))
                for number, each in enumerate([entry, *more], 1)
            )
        except ConfigurationError as error:
            raise ConfigurationError(f"{path}: {error}") from None
        return Operator(name, entry["doc"].strip(), forms, rules)

    return {name: load(name) for name in sorted(paths)}


def _form(entry: Mapping[str, Any], number: int) -> Form:
    full = signature.parse(entry["signature"])
    shorthands = [_shorthand(full, item) for item in entry.get("shorthands", [])]
    return Form(
        full,
        (*shorthands, Overload(full)),
        number,
        aliasing=entry.get("aliasing", "none"),
        infers_outputs=entry.get("infers_outputs", bool(full.outputs)),
        host_tensors=tuple(entry.get("host_tensors", ())),
        written_only_with=entry.get("written_only_with", {}),
    )


def _adapter(
    entry: Mapping[str, Any], load: Callable[[str], Operator], has_own_rules: bool
) -> Adapter | None:
    if "adapts" not in entry:
        return None
    name, _, number = entry["adapts"].partition(".")
    target = load(name)
    arguments = None if has_own_rules else entry.get("with", {})
    return Adapter(target, target.forms[int(number or 1) - 1], arguments)


def _shorthand(full: Signature, item: object) -> Overload:
    entry = yaml_files.fields(item, "shorthands", ("signature",), ("fills",))
    overload = Overload(signature.parse(entry["signature"]), entry.get("fills", {}))
    given = {parameter.name for parameter in overload.signature.parameters} | set(overload.fills)
    for parameter in full.parameters:
        if parameter.name not in given and not parameter.optional:
            raise ConfigurationError(f"a shorthand neither takes nor fills `{parameter.name}`.")
    return overload


def _rule_sources(root: Path, schema: Path) -> tuple[Path, ...]:
    """The operator's own rules, and the files of its family that are no operator's."""
    others = {path.stem for path in schema.parent.glob("*.yaml")} - {schema.stem}
    folder = root / "src" / "ops" / schema.parent.name
    return tuple(path for path in sorted(folder.glob("*.cc")) if path.stem not in others)
