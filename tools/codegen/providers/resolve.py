"""Resolving the linked implementations that a selection keeps, and no others."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from pathlib import Path

from ..errors import ConfigurationError
from ..implementations import Contract, Implementation
from ..selection import SelectedOperator, Selection
from . import contracts
from .installed import Finder, Installed, NotInstalledError, require_plain
from .manifests import Library, with_dependencies

# For each provider library in use: itself, and then all that it needs.
Providers = dict[str, list[Installed]]


def resolve(
    selection: Selection,
    libraries: Mapping[str, Library],
    given_files: Mapping[str, Path],
    named: Collection[str],
) -> Providers:
    """Drops from `selection` the providers that are not installed, unless they are `named`."""
    providers: Providers = {}
    if any(each.contract for each in selection.implementations()):
        finder = Finder(libraries.values(), given_files)
        resolved = [
            _resolve_operator(
                each,
                each.is_named or each.operator.name in named,
                libraries,
                finder,
                providers,
                selection.notes,
            )
            for each in selection.operators
        ]
        selection.operators = [each for each in resolved if each.implementations or each.headers]
    adapters = {each.sources[0] for each in selection.implementations() if each.contract}
    selection.notes.append(f"Resolved {len(adapters)} linked operator source(s).")
    return providers


def _resolve_operator(
    selected: SelectedOperator,
    is_required: bool,
    libraries: Mapping[str, Library],
    finder: Finder,
    providers: Providers,
    notes: list[str],
) -> SelectedOperator:
    absent: dict[Implementation, str] = {}
    for each in selected.implementations:
        where = f"{each.operator}, slot {each.slot} on {each.platform}"
        try:
            if each.contract:
                providers[each.contract.library] = _find(each, each.contract, libraries, finder)
        except NotInstalledError as error:
            absent[each] = f"{where}: {error}"
        except ConfigurationError as error:
            raise ConfigurationError(f"{where}: {error}") from None
    kept = tuple(each for each in selected.implementations if each not in absent)
    for each, cause in absent.items():
        # One platform's provider is enough: those of two may not be installable together.
        if is_required and not any(other.slot == each.slot for other in kept):
            raise ConfigurationError(
                " ".join(absent[other] for other in absent if other.slot == each.slot)
            )
        notes.append(f"Skipped {cause}")
    return replace(selected, implementations=kept)


def _find(
    implementation: Implementation,
    contract: Contract,
    libraries: Mapping[str, Library],
    finder: Finder,
) -> list[Installed]:
    needed = with_dependencies(contract.library, libraries)
    if contract.transport == "tvm_ffi" and libraries["tvm_ffi"] not in needed:
        needed.append(libraries["tvm_ffi"])
    installed = [finder.find(each) for each in needed]
    for source in implementation.sources:
        require_plain(source)
        if not source.is_file():
            raise ConfigurationError(f"the adapter {source} does not exist.")
    contracts.check(contract, installed)
    return installed
