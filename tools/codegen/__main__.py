"""The command that CMake runs at configure time."""

import argparse
import sys
from pathlib import Path

from .emit import bindings, cmake, headers, stub, table
from .errors import ConfigurationError
from .implementations import load_implementations
from .schema import load_operators
from .selection import select


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="codegen", description=__doc__)
    parser.add_argument("--root", type=Path, required=True, help="the project's root")
    parser.add_argument("--output", type=Path, required=True, help="the generator's own folder")
    parser.add_argument("--platforms", nargs="+", required=True)
    parser.add_argument("--isas", nargs="+", required=True, help="narrowest first")
    return parser.parse_args()


def _write(folder: Path, files: dict[str, str]) -> None:
    """Touches only files that change, so that a new configuration rebuilds little."""
    wanted = {folder / name: text for name, text in files.items()}
    for path in list(folder.rglob("*")):
        if path.is_file() and path not in wanted:
            path.unlink()
    for path, text in wanted.items():
        if not path.exists() or path.read_text("utf-8") != text:
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, "utf-8")


def _generate(arguments: argparse.Namespace) -> None:
    operators = load_operators(arguments.root)
    implementations = load_implementations(arguments.root, operators)
    selection = select(operators, implementations, arguments.platforms)
    files = {
        **headers.emit(selection),
        **table.emit(selection, arguments.isas),
        **bindings.emit(selection),
        **stub.emit(selection),
        **cmake.emit(selection),
    }
    _write(arguments.output, files)


def main() -> None:
    try:
        _generate(_parse_arguments())
    except ConfigurationError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
