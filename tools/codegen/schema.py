"""Operators, as `schema/<family>/<operator>.yaml` declares them."""

import functools
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from . import signature, yaml_files
from .errors import ConfigurationError
from .signature import Signature

_NAMESPACES = ("internal", "special", "linalg", "fft")
_FORM_KEYS = (
    "shorthands",
    "more_shorthands",
    "aliasing",
    "infers_outputs",
    "outputs",
    "host_tensors",
    "written_only_with",
    "adapts",
    "with",
)

# The inputs that each written tensor may be the same view as, or any overlap at all.
Aliasing = Mapping[str, Sequence[str]] | Literal["any"]


@dataclass(frozen=True)
class Overload:
    """A way to call a form. What it leaves out is optional, or has its default in `fills`."""

    signature: Signature
    fills: Mapping[str, object] = field(default_factory=dict)


@dataclass(frozen=True)
class Form:
    """What implementations see: one `Args` struct, reached by one or more overloads."""

    signature: Signature
    overloads: tuple[Overload, ...]
    number: int = 1  # Among the operator's forms.
    aliasing: Aliasing = field(default_factory=dict)
    has_rules: bool = True
    infers_outputs: bool = False
    # Python for each output. There are none if `Infer` is written by hand, or is the adapter's.
    output_rules: Mapping[str, str] = field(default_factory=dict)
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
    example: str = ""  # A Python session.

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
            yaml_files.load(path),
            path,
            ("signature", "doc"),
            (*_FORM_KEYS, "more_forms", "example"),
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
        return Operator(name, entry["doc"].strip(), forms, rules, entry.get("example", "").strip())

    return {name: load(name) for name in sorted(paths)}


def _form(entry: Mapping[str, Any], number: int) -> Form:
    full = signature.parse(entry["signature"])
    before, after = (
        [_shorthand(full, text) for text in entry.get(key, [])]
        for key in ("shorthands", "more_shorthands")
    )
    infers_outputs = entry.get("infers_outputs", bool(full.outputs))
    return Form(
        full,
        (*before, Overload(full), *after),
        number,
        aliasing=_aliasing(full, entry.get("aliasing", {})),
        infers_outputs=infers_outputs,
        output_rules=_output_rules(full, entry) if infers_outputs else {},
        host_tensors=tuple(entry.get("host_tensors", ())),
        written_only_with=entry.get("written_only_with", {}),
    )


def _output_rules(full: Signature, entry: Mapping[str, Any]) -> Mapping[str, str]:
    if "adapts" in entry or entry.get("outputs") == "by_hand":
        return {}
    names = [each.name for each in full.outputs]
    like_first = dict.fromkeys(names, f"new({full.parameters[0].name}.shape)")
    return like_first | dict(yaml_files.fields(entry.get("outputs", {}), "outputs", (), names))


def _aliasing(full: Signature, value: object) -> Aliasing:
    if value == "any":
        return "any"
    written = [each.name for each in full.parameters if each.written]
    read = {each.name for each in full.parameters if each.holds_tensors and not each.written}
    aliasing = yaml_files.fields(value, "aliasing", (), written)
    for name, inputs in aliasing.items():
        if not isinstance(inputs, list) or not read.issuperset(inputs):
            raise ConfigurationError(f"`aliasing` must list tensors that are read, for `{name}`.")
    return aliasing


def _adapter(
    entry: Mapping[str, Any], load: Callable[[str], Operator], has_own_rules: bool
) -> Adapter | None:
    if "adapts" not in entry:
        return None
    name, _, number = entry["adapts"].partition(".")
    target = load(name)
    arguments = None if has_own_rules else entry.get("with", {})
    return Adapter(target, target.forms[int(number or 1) - 1], arguments)


def _shorthand(full: Signature, text: str) -> Overload:
    short = signature.parse(text)
    taken = {each.name for each in short.parameters}
    left_out = [each for each in full.parameters if each.name not in taken]
    for each in left_out:
        if each.default is None and not each.optional:
            raise ConfigurationError(f"a shorthand leaves out `{each.name}`, which has no default.")
    fills = {each.name: each.default for each in left_out if each.default is not None}
    return Overload(short, fills)


def _rule_sources(root: Path, schema: Path) -> tuple[Path, ...]:
    """The operator's own rules, and the files of its family that are no operator's."""
    others = {path.stem for path in schema.parent.glob("*.yaml")} - {schema.stem}
    folder = root / "src" / "ops" / schema.parent.name
    return tuple(path for path in sorted(folder.glob("*.cc")) if path.stem not in others)
