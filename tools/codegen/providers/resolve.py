"""Resolving the linked implementations that a selection keeps, and no others."""

from collections.abc import Callable, Mapping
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
    shipped: Path,
) -> Providers:
    """Drops from `selection` the providers that cannot serve, unless their slots are demanded.

    A fault in the user's own manifests or files is an error. Those in `shipped` are ours.
    """
    providers: Providers = {}
    if any(each.contract for each in selection.implementations()):
        finder = Finder(libraries.values(), given_files)

        def fault_of(each: Implementation) -> str | None:
            if not (contract := each.contract):
                return None
            where = f"{each.operator}, slot {each.slot} on {each.platform}"
            try:
                providers[contract.library] = _find(each, contract, libraries, finder)
            except NotInstalledError as error:
                selection.notes.append(f"Skipped {where}: {error}")
                return f"{where}: {error}"
            except ConfigurationError as error:
                if contract.library in given_files or not each.sources[0].is_relative_to(shipped):
                    raise ConfigurationError(f"{where}: {error}") from None
                selection.warnings.append(f"Skipped {where}: {error}")
                return f"{where}: {error}"
            return None

        selection.keep(
            (_without_faulty(each, fault_of) for each in selection.operators),
            "no provider of it is installed",
        )
    adapters = {each.sources[0] for each in selection.implementations() if each.contract}
    selection.notes.append(f"Resolved {len(adapters)} linked operator source(s).")
    return providers


def _without_faulty(
    selected: SelectedOperator, fault_of: Callable[[Implementation], str | None]
) -> SelectedOperator:
    faults = {each: fault for each in selected.implementations if (fault := fault_of(each))}
    kept = tuple(each for each in selected.implementations if each not in faults)
    # One platform's provider is enough: those of two may not be installable together.
    for slot in selected.demanded_slots - {each.slot for each in kept}:
        raise ConfigurationError(" ".join(faults[each] for each in faults if each.slot == slot))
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
