"""Finding a declared library among the installed packages."""

import re
import sysconfig
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from .. import target
from ..errors import ConfigurationError, quoted
from .manifests import Library


class NotInstalledError(ConfigurationError):
    """The one fault that a build of everything skips."""


@dataclass(frozen=True)
class Installed:
    library: Library
    package: str
    version: str
    site: Path
    file: Path
    include: Path | None


class Finder:
    def __init__(self, libraries: Iterable[Library], given_files: Mapping[str, Path]) -> None:
        names = {name for each in libraries for name in (each.package, each.built_from) if name}
        self._distributions = target.probe("distributions", sorted(names), "listing packages")
        self._given_files = given_files

    def find(self, library: Library) -> Installed:
        given = self._given_files.get(library.name)
        package = library.built_from if given and library.built_from else library.package
        wanted = f"{package}{library.version}"
        if not (found := self._distributions[package]):
            cause = f"wanted {wanted}, which is not installed"
            if library.built_from and not given:
                option = f"INFINI_OPS_LIBRARY_{library.name}"
                cause += f", and {option} names no module built from {library.built_from}"
            raise (ConfigurationError if given else NotInstalledError)(f"{cause}.")
        version, site = found["version"], Path(found["site"]).absolute()
        if not _satisfies(version, library):
            raise ConfigurationError(f"wanted {wanted}, found {package} {version} in {site}.")
        where = f"{package} {version}"
        if given and not given.is_file():
            raise ConfigurationError(
                f"{where}: INFINI_OPS_LIBRARY_{library.name} names no file: {given}"
            )
        file = given or _library_file(library, site, where)
        include = _only_match(site, library.include_glob, where) if library.include_glob else None
        for path in filter(None, (file, include)):
            require_plain(path)
        return Installed(library, package, version, file.parent if given else site, file, include)


def python_library() -> Path | None:
    """Extension modules leave Python's symbols to the process, which in C++ has none."""
    name = f"libpython{sysconfig.get_config_var('LDVERSION')}.so"
    path = Path(sysconfig.get_config_var("LIBDIR") or "") / name
    return path if path.is_file() else None


def require_plain(path: Path) -> None:
    """CMake and the linker would read these characters as syntax."""
    if (
        re.search(r"""[;$,:"'\\\[\]`]""", str(path))
        or not str(path).isprintable()
        or " " in path.name
    ):
        raise ConfigurationError(
            f"the build cannot name the path {quoted(path)}; move or rename it."
        )


def _satisfies(version: str, library: Library) -> bool:
    try:
        from packaging.specifiers import SpecifierSet
    except ImportError:
        raise ConfigurationError("WITH_LINKED needs the Python package packaging.") from None
    try:
        return SpecifierSet(library.version).contains(version, prereleases=True)
    except ValueError as error:
        raise ConfigurationError(f"the library {library.name}: {error}.") from None


def _library_file(library: Library, site: Path, where: str) -> Path:
    """Where only the user can supply or choose the file, it counts as not installed."""
    matches = _matches(site, library.library_glob, where) if library.library_glob else []
    remedy = f"set INFINI_OPS_LIBRARY_{library.name} to"
    if library.jit_factory and not matches:
        raise NotInstalledError(
            f"{where} has no built module; {remedy} the one that {library.jit_factory} builds."
        )
    if library.has_variants and len(matches) != 1:
        raise NotInstalledError(
            f"{where} has {len(matches)} builds of {library.name}; {remedy} the one for your GPU"
            + (f", among {', '.join(map(str, matches))}." if matches else ".")
        )
    return _only_match(site, library.library_glob, where)


def _matches(site: Path, pattern: str, where: str) -> list[Path]:
    if Path(pattern).is_absolute() or ".." in Path(pattern).parts:
        raise ConfigurationError(f"{where}: the glob {quoted(pattern)} must stay inside {site}.")
    try:
        return sorted(site.glob(pattern))
    except (ValueError, OSError) as error:
        raise ConfigurationError(
            f"{where}: cannot use the glob {quoted(pattern)}: {error}."
        ) from None


def _only_match(site: Path, pattern: str, where: str) -> Path:
    matches = _matches(site, pattern, where)
    if len(matches) != 1:
        found = ", ".join(str(each.relative_to(site)) for each in matches[:9]) or "none"
        raise ConfigurationError(
            f"{where}: wanted one match of {quoted(pattern)} in {site}, found {found}."
        )
    return matches[0]
