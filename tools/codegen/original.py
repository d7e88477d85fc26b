"""The facts of compat/original.yaml."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from . import yaml_files


@dataclass(frozen=True)
class Original:
    lacking: Sequence[str]
    linked: Sequence[str]
    automatic: Sequence[str]
    smoke: Sequence[str]
    folders: Mapping[str, Sequence[str]]
    slots: Mapping[str, int]


ORIGINAL = Original(**yaml_files.load(Path(__file__).parents[2] / "compat" / "original.yaml"))
