"""The command that CMake runs at configure time."""

import argparse
import sys
from pathlib import Path

from .build import Options, configure
from .emit import bindings, cmake, compat, headers, outputs, providers, steps, stub, table
from .emit.plugins import Plugins
from .errors import ConfigurationError


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="codegen", description=__doc__)
    parser.add_argument("--root", type=Path, required=True, help="the project's root")
    parser.add_argument("--output", type=Path, required=True, help="the generator's own folder")
    parser.add_argument("--platforms", nargs="+", required=True)
    parser.add_argument("--isas", nargs="+", required=True, help="narrowest first")
    parser.add_argument("--torch", choices=("on", "off", "auto"), default="off")
    parser.add_argument("--linked", action="store_true")
    parser.add_argument("--smoke", action="store_true")
    parser.add_argument("--provider-dirs", type=Path, nargs="*", default=[])
    parser.add_argument("--library-files", nargs="*", default=[], metavar="NAME=PATH")
    for option in ("--ops", "--torch-ops", "--linked-ops"):
        parser.add_argument(option, default="")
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
    given = {key: value for key, value in vars(arguments).items() if key not in ("output", "isas")}
    build = configure(Options(**given))
    plugins = Plugins(build)
    files = {
        **headers.emit(build),
        **compat.emit(build.selection),
        **table.emit(build, arguments.platforms, arguments.isas, plugins),
        **outputs.emit(build),
        **steps.emit(build, arguments.platforms, arguments.isas),
        **plugins.emit(),
        **providers.emit(build),
        **bindings.emit(build.selection),
        **stub.emit(build.selection),
        **cmake.emit(build, plugins, arguments.output),
    }
    _write(arguments.output, files)


def main() -> None:
    try:
        _generate(_parse_arguments())
    except ConfigurationError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
