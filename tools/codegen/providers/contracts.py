"""Checking that a library offers exactly what an adapter was written for."""

import difflib
import os
import re
import subprocess
from collections.abc import Sequence
from pathlib import Path

from .. import target
from ..errors import ConfigurationError
from ..implementations import Contract
from .installed import Installed


def check(contract: Contract, libraries: Sequence[Installed]) -> None:
    """The first library is the provider, and the rest what it needs."""
    provider = libraries[0]
    where = f"{provider.package} {provider.version} ({provider.file})"
    if contract.schemas:
        _check_schema(contract, libraries, where)
        return
    exports = _exports(provider.file, where)
    for symbol in contract.symbols:
        if set(map(_squeezed, _variants(symbol))).isdisjoint(map(_squeezed, exports)):
            nearest = _nearest(symbol, exports)
            raise ConfigurationError(
                f"{where}: wanted the symbol {symbol}, but the nearest export is {nearest}"
            )


def _check_schema(contract: Contract, libraries: Sequence[Installed], where: str) -> None:
    question = {
        "libraries": [str(each.file) for each in libraries],
        "schemas": contract.schemas,
        "key": contract.dispatch_key,
    }
    answer = target.probe("dispatcher", question, f"{where}: loading it into torch failed")
    wanted = " or ".join(contract.schemas)
    if answer["found"] not in answer["wanted"]:
        found = re.sub(r"\(\$\d+! -> \)", "!", answer["found"])  # As the schema was written.
        raise ConfigurationError(f"{where}: wanted the schema {wanted}, found {found}")
    if not answer["has_kernel"]:
        raise ConfigurationError(
            f"{where}: wanted a {contract.dispatch_key} kernel for {wanted}, found none."
        )


def _exports(file: Path, where: str) -> list[str]:
    command = [os.environ.get("NM", "nm"), "--dynamic", "--demangle", "--defined-only", str(file)]
    try:
        result = subprocess.run(command, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise ConfigurationError(f"{where}: cannot run nm: {error.strerror}.") from None
    if result.returncode != 0:
        raise ConfigurationError(f"{where}: cannot read its symbols: {result.stderr.strip()}")
    return [line.split(maxsplit=2)[-1].partition("@")[0] for line in result.stdout.splitlines()]


def _variants(symbol: str) -> list[str]:
    """`f(int{|, bool})` stands for `f(int)` and `f(int, bool)`."""
    if not (choice := re.search(r"\{([^{}]*\|[^{}]*)\}", symbol)):
        return [symbol]
    head, tails = symbol[: choice.start()], _variants(symbol[choice.end() :])
    return [head + each + tail for each in choice[1].split("|") for tail in tails]


def _squeezed(symbol: str) -> str:
    """Demanglers differ in their spaces."""
    return symbol.replace(" ", "")


def _nearest(symbol: str, exports: Sequence[str]) -> str:
    """By the function's name first, since long lists of parameters all look alike."""

    def name(text: str) -> str:
        return text.partition("(")[0].rpartition("::")[2]

    names = difflib.get_close_matches(name(symbol), set(map(name, exports)), n=1, cutoff=0)
    namesakes = [each for each in exports if name(each) in names]
    return next(iter(difflib.get_close_matches(symbol, namesakes, n=1, cutoff=0)), "none")
