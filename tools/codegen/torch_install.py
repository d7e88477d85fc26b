"""The torch that a build compiles against."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from . import target
from .signature import Signature


@dataclass(frozen=True)
class Torch:
    version: str
    folder: Path
    cxx11_abi: bool
    functions: Mapping[str, Mapping[str, bool] | None]

    def has(self, function: Signature) -> bool:
        """Arguments are passed by name, so a parameter that a later torch adds is no obstacle."""
        theirs = self.functions[function.name]
        ours = {each.name for each in function.parameters}
        if theirs is None or not ours <= set(theirs):
            return False
        return all(name in ours for name, is_required in theirs.items() if is_required)

    def runs_on(self, platform: str) -> bool:
        return platform == "cpu" or (self.folder / "lib" / "libc10_cuda.so").exists()


def is_installed() -> bool:
    return bool(target.probe("torch_present", None, "looking for torch"))


def inspect(functions: Iterable[Signature]) -> Torch:
    names = sorted({function.name for function in functions})
    answer = target.probe("torch_details", names, "this build needs torch, but importing it failed")
    return Torch(
        answer["version"], Path(answer["folder"]), answer["cxx11_abi"], answer["functions"]
    )
