"""From options to a build: the selection, with the installed packages that it needs."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from . import torch_install
from .errors import ConfigurationError, suggestion
from .implementations import Implementation, load_implementations, require_distinct_slots
from .inventory import take_inventory
from .platforms import CUDA, TORCH_EXTENSIONS
from .providers import manifests
from .providers.resolve import Providers, resolve
from .request import read_request
from .schema import Operator
from .selection import SelectedOperator, Selection, select
from .torch_install import Torch


@dataclass(frozen=True)
class Options:
    """CMake's, as text. `torch` is "on", "off" or "auto"."""

    root: Path
    platforms: Sequence[str]
    torch: str = "off"
    ops: str = ""
    torch_ops: str = ""
    linked_ops: str = ""
    linked: bool = False
    provider_dirs: Sequence[Path] = ()
    library_files: Sequence[str] = ()  # As name=path.
    smoke: bool = False


@dataclass
class Build:
    selection: Selection
    torch: Torch | None = None
    # What the selected kernels call: compiled, but not exposed.
    helpers: list[tuple[Operator, Implementation]] = field(default_factory=list)
    providers: Providers = field(default_factory=dict)
    inputs: list[Path] = field(default_factory=list)  # Changing one repeats the configuration.


def configure(options: Options) -> Build:
    root = options.root
    switches = {f"WITH_{platform.upper()}" for platform in options.platforms}
    if options.torch == "on" or (options.torch == "auto" and torch_install.is_installed()):
        switches.add("WITH_TORCH")
    if options.linked:
        switches.add("WITH_LINKED")
    request = read_request(root, options.ops, options.torch_ops, options.linked_ops, options.smoke)
    inventory = take_inventory(root, request, "WITH_TORCH" in switches)
    operators = inventory.operators
    request = request.among([*operators, *inventory.unserved])

    implementations = load_implementations(root, operators, inventory.catalog)
    folders = [root / "src" / "linked", *(root / each for each in options.provider_dirs)]
    if missing := [folder for folder in folders if not folder.is_dir()]:
        raise ConfigurationError(f"INFINI_OPS_PROVIDER_DIRS: {missing[0]} is not a folder.")
    implementations += manifests.load_implementations(folders, operators)
    require_distinct_slots(implementations)

    build = Build(select(root, inventory, implementations, request, switches))
    if options.torch == "auto" and "WITH_TORCH" not in switches:
        build.selection.notes.append("torch is not installed, so this build has no ATen slots.")
    build.inputs += [request.file] if request.file else []
    build.inputs += inventory.own.values()
    if options.linked:
        _link_providers(build, options, folders)
    _fit_to_torch(build)
    if not build.selection.operators:
        causes = " ".join(build.selection.warnings)
        raise ConfigurationError(f"{request.source}: no operator is left to build. {causes}")
    served = {each.platform for each in build.selection.implementations()}
    for platform in set(options.platforms) - served - {"cpu", *CUDA}:
        build.selection.notes.append(
            f"No operator runs on {platform}: it has ATen slots only, which need WITH_TORCH and "
            f"{TORCH_EXTENSIONS[platform]}."
        )
    build.helpers = [
        (operators[each.operator], each)
        for each in _called_by(build.selection.implementations(), implementations)
    ]
    return build


def _called_by(
    callers: Sequence[Implementation], known: Sequence[Implementation]
) -> list[Implementation]:
    called = {(name, each.platform, 0) for each in callers for name in each.calls}
    found = [each for each in known if (each.operator, each.platform, each.slot) in called]
    return list(dict.fromkeys([*found, *_called_by(found, known)])) if found else []


def _link_providers(build: Build, options: Options, folders: Sequence[Path]) -> None:
    libraries = manifests.load_libraries(folders)
    pairs = (each.partition("=") for each in options.library_files)
    given = {
        name.lower(): options.root / Path(path).expanduser() for name, _, path in pairs if path
    }
    for name in given.keys() - libraries.keys():
        raise ConfigurationError(
            f"INFINI_OPS_LIBRARY_{name}: unknown library.{suggestion(name, libraries)}"
        )
    build.providers = resolve(build.selection, libraries, given, folders[0])
    build.inputs += [path for folder in folders for path in folder.rglob("*.yaml")]
    build.inputs += [each.file for group in build.providers.values() for each in group]


def _fit_to_torch(build: Build) -> None:
    """Drops what the installed torch lacks. A selection that needs no torch never looks for it."""
    selection = build.selection
    users = [each for each in selection.implementations() if each.uses_torch]
    if not users:
        return
    functions = {call.function for each in users for call in (each.aten_calls or {}).values()}
    build.torch = torch = torch_install.inspect(functions)
    build.inputs.append(torch.folder / "version.py")
    selection.notes.append(f"torch {torch.version}: {torch.folder}")
    if lacking := sorted(each.name for each in functions if not torch.has(each)):
        selection.notes.append(f"Skipped, as this torch lacks them: {', '.join(lacking)}")
    if blind := sorted({each.platform for each in users if not torch.runs_on(each.platform)}):
        selection.notes.append(
            f"This torch does not run on {' or '.join(blind)}: no ATen slots there."
        )
    selection.keep(
        (_without_lacking(selected, torch, lacking) for selected in selection.operators),
        f"torch {torch.version} cannot serve it here",
    )


def _without_lacking(
    selected: SelectedOperator, torch: Torch, lacking: Collection[str]
) -> SelectedOperator:
    kept: list[Implementation] = []
    for each in selected.implementations:
        if each.aten_calls is not None:
            calls = each.aten_calls.items()
            each = replace(
                each, aten_calls={n: c for n, c in calls if c.function.name not in lacking}
            )
        if each.aten_calls != {} and (not each.uses_torch or torch.runs_on(each.platform)):
            kept.append(each)
    operator = selected.operator
    if not kept and selected.demanded_slots:
        raise ConfigurationError(f"{operator.name}: torch {torch.version} cannot serve it here.")
    if kept and not selected.headers:
        forms = (form for form in operator.forms if any(each.serves(form) for each in kept))
        operator = replace(operator, forms=tuple(forms))
    return replace(selected, operator=operator, implementations=tuple(kept))
