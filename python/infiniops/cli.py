"""The `infiniops` command. Each subcommand imports what it needs when it runs."""

import argparse
import importlib
import math
import os
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

DEFAULT_MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
DEFAULT_SAMPLING = dict(temperature=0.7, top_k=50, top_p=0.9, min_p=0, repetition_penalty=1)


def _within(kind: type[float], low: float, high: float, wanted: str) -> Callable[[str], float]:
    def parse(text: str) -> float:
        try:
            if low <= (value := kind(text)) <= high:
                return value
        except ValueError:
            pass
        raise argparse.ArgumentTypeError(f"must be {wanted}, got {text!r}")

    return parse


_whole = _within(int, 0, 2**63 - 1, "a whole number, 0 or more")


class _PrintVersion(argparse.Action):
    """argparse's own action needs the version at once, and so the library for every `--help`."""

    def __call__(self, parser: argparse.ArgumentParser, *_: object, **__: object) -> None:
        from infini import ops

        print(f"{parser.prog} {ops.__version__}")
        parser.exit()


def _add_sampling_options(parser: argparse.ArgumentParser) -> None:
    """One that is not given is None, so that a checkpoint's can take its place."""

    def add(name: str, parse: Callable[[str], float], hint: str) -> None:
        flag = f"--{name.replace('_', '-')}"
        parser.add_argument(flag, type=parse, help=f"{hint} (default: {DEFAULT_SAMPLING[name]})")

    add("temperature", _within(float, 0, sys.float_info.max, "a number, 0 or more"), "0 is greedy")
    add("top_k", _whole, "0 keeps all")
    add("top_p", _within(float, math.ulp(0), 1, "above 0 and at most 1"), "1 keeps all")
    add("min_p", _within(float, 0, 1, "from 0 to 1"), "0 keeps all")
    add("repetition_penalty", _within(float, 1.2e-38, 3.4e38, "a positive number"), "1 is none")
    parser.add_argument(
        "--generation-config",
        action="store_true",
        help="take those five defaults from the checkpoint's generation_config.json",
    )


def _add_generate_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("prompt", metavar="PROMPT")
    add(
        "--model",
        default=DEFAULT_MODEL,
        help="a hub name, a folder or a GGUF file (default: %(default)s)",
    )
    add("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    add(
        "--dtype",
        choices=("float32", "float16", "bfloat16"),
        help="default: the checkpoint's, or bfloat16 for a float32 checkpoint on a GPU",
    )
    add(
        "--kv-cache-dtype",
        choices=("auto", "fp8", "fp8_e4m3", "fp8_e5m2"),
        default="auto",
        help="how keys and values are kept; auto is --dtype (default: %(default)s)",
    )
    add(
        "--quantize",
        choices=("int4", "int8", "fp8"),
        help="round the layers' weights as they load (default: no)",
    )
    add(
        "--int8-input",
        action=argparse.BooleanOptionalAction,
        help="let quantized products round their inputs, for speed on a CPU (default: for GGUF)",
    )
    add(
        "--weight-only",
        action=argparse.BooleanOptionalAction,
        help="leave the inputs of fp8 and W8A8 weights unquantized (default: on GPUs but Hopper)",
    )
    _add_sampling_options(parser)
    add("--seed", type=_whole, help="default: a fresh one")
    add("--max-new-tokens", type=_whole, default=256, help="default: %(default)s")
    add("--raw", action="store_true", help="skip the chat template")
    # It abbreviated --raw before a second option began with it.
    add("--r", dest="raw", action="store_true", help=argparse.SUPPRESS)


def _add_info_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--all", action="store_true", help="list every operator, with its slots")
    add("--cmake-dir", action="store_true", help="print only the CMake package's folder")


def _add_bench_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--device", help="cpu, cuda or cuda:N (default: a GPU if there is one)")
    add("--filter", nargs="+", metavar="TEXT", help="operators, or parts of cases' names")
    add("--list", action="store_true", help="print the cases' names, and time nothing")
    add("--skip-peers", nargs="+", default=[], metavar="PEER", help="for example torch.compile")
    add("--json", type=Path, metavar="FILE", help="also write the results here; - is stdout")
    add("--chart", type=Path, metavar="FILE", help="also draw them here, as SVG")
    add("--ops-json", type=Path, metavar="FILE", help="time the slots, and select the fastest here")


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="infiniops", description="Operators for LLM inference.")
    parser.add_argument("--version", action=_PrintVersion, nargs=0, help="print the version")
    commands = parser.add_subparsers(dest="command", required=True)
    families = "Llama, Mistral, Mixtral, Phi-3, Qwen, Gemma, GraniteMoE, DeepSeek-V3 or gpt-oss"
    runs = f"a {families} checkpoint"
    _add_generate_options(
        commands.add_parser("generate", help=f"run {runs}", description=f"Runs {runs}.")
    )
    _add_info_options(commands.add_parser("info", help="show the devices, slots and providers"))
    _add_bench_options(commands.add_parser("bench", help="time the operators beside their peers"))
    return parser


def main(arguments: Sequence[str] | None = None) -> None:
    options = _parser().parse_args(arguments)
    try:
        importlib.import_module(f"infiniops.commands.{options.command}").run(options)
    except KeyboardInterrupt:
        sys.exit(130)
    except BrokenPipeError:
        # The reader has all that it wants. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (ValueError, NotImplementedError, MemoryError, OSError) as error:
        sys.exit(f"infiniops: {error}")
