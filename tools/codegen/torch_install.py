"""The torch that a build compiles against."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from . import target
from .platforms import TORCH_EXTENSIONS
from .signature import Signature


@dataclass(frozen=True)
class Torch:
    version: str
    folder: Path
    cxx11_abi: bool
    functions: Mapping[str, Mapping[str, bool] | None]
    extensions: Mapping[str, Path]  # The vendors' packages that are installed beside it.

    def has(self, function: Signature) -> bool:
        """Arguments are passed by name, so a parameter that a later torch adds is no obstacle."""
        theirs = self.functions[function.name]
        ours = {each.name for each in function.parameters}
        if theirs is None or not ours <= set(theirs):
            return False
        return all(name in ours for name, is_required in theirs.items() if is_required)

    def runs_on(self, platform: str) -> bool:
        if platform in TORCH_EXTENSIONS:
            return TORCH_EXTENSIONS[platform] in self.extensions
        library = "libc10_hip.so" if platform == "hygon" else "libc10_cuda.so"
        return platform == "cpu" or (self.folder / "lib" / library).exists()


def is_installed() -> bool:
    return bool(target.probe("torch_present", None, "looking for torch"))


def inspect(functions: Iterable[Signature]) -> Torch:
    names = sorted({function.name for function in functions})
    question = {"functions": names, "extensions": list(TORCH_EXTENSIONS.values())}
    answer = target.probe(
        "torch_details", question, "this build needs torch, but importing it failed"
    )
    extensions = {name: Path(folder) for name, folder in answer["extensions"].items()}
    return Torch(
        answer["version"],
        Path(answer["folder"]),
        answer["cxx11_abi"],
        answer["functions"],
        extensions,
    )
