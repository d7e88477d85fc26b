"""The original's layout of manifests, which says by paths what an `impl.yaml` spells out.

<transport>/<device>/<library>.yaml
<transport>/<device>/ops/<operator>/<name>.yaml, beside <name>.h and <name>.cc or <name>.cu
"""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .. import yaml_files
from ..errors import ConfigurationError, quoted
from ..platforms import PLATFORMS
from ..schema import pascal_case

TRANSPORTS = ("torch", "tvm_ffi")
_USUAL_SLOT = 16
_SPECIALIZATION = re.compile(rb"(?:class|struct)\s+Operator\s*<[^<>,]+,[^<>,]+,\s*(\d{1,9})\s*>")


def library_files(folders: Iterable[Path]) -> list[Path]:
    return _files(folders, "*/*.yaml")


def operator_files(folders: Iterable[Path]) -> list[Path]:
    return _files(folders, "*/ops/*/*.yaml")


def read_operator(path: Path) -> dict[str, Any]:
    optional = ["link_libraries", "required_symbols", "operator_schema", "dispatch_key"]
    entry = yaml_files.fields(yaml_files.load(path), path, ["library"], optional)
    needs = entry.get("link_libraries")
    if isinstance(needs, list) and (twice := [each for each in needs if needs.count(each) > 1]):
        raise ConfigurationError(f'{path}: "link_libraries" names {quoted(twice[0])} twice.')
    return entry


def as_manifest_and_entry(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """The slot is that of the header's specialization, if it has one."""
    entry = read_operator(path)
    entry.pop("link_libraries", None)
    transport, device, _, operator = path.parts[-5:-1]
    sources = [each for each in map(path.with_suffix, (".cc", ".cu")) if each.is_file()]
    header = path.with_suffix(".h")
    if len(sources) != 1 or not header.is_file():
        raise ConfigurationError(
            f"{path}: wanted {header.name} beside it, and one of {path.stem}.cc and {path.stem}.cu."
        )
    specialization = _SPECIALIZATION.search(header.read_bytes())
    entry |= {
        "operator": operator,
        "slot": int(specialization[1]) if specialization else _USUAL_SLOT,
        "symbol": f"linked::{path.stem}::{pascal_case(operator)}",
        "sources": [sources[0].name],
    }
    # A schema belongs to torch's dispatcher, whichever folder names it.
    transport = "torch" if "operator_schema" in entry else transport
    return {"transport": transport, "platforms": [device]}, entry


def specializing_header(path: Path) -> Path | None:
    header = path.with_suffix(".h")
    return header.resolve() if _SPECIALIZATION.search(header.read_bytes()) else None


def _files(folders: Iterable[Path], pattern: str) -> list[Path]:
    """A folder that names no device is not of this layout."""
    return [
        path
        for folder in folders
        for transport in TRANSPORTS
        for path in sorted((folder / transport).glob(pattern))
        if path.name != "impl.yaml" and path.relative_to(folder).parts[1] in PLATFORMS
    ]
