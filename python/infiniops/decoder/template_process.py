"""The program that renders a chat template, from a request on stdin to the prompt on stdout.

A template is a stranger's code. Jinja's sandbox keeps it from Python's objects, but only a process
of its own can bound its time and memory: `9 ** 9 ** 9` is one step that nothing interrupts.
"""

import json
import resource
import signal
import sys
import textwrap
from datetime import datetime
from typing import Any, NoReturn

from jinja2 import TemplateError, TemplateSyntaxError, nodes
from jinja2.ext import Extension, loopcontrols
from jinja2.parser import Parser
from jinja2.sandbox import ImmutableSandboxedEnvironment

_MEMORY_GIB = 1


class _Generation(Extension):
    """`{% generation %}` marks the assistant's text for training. Here it is only a scope."""

    tags = {"generation"}  # noqa: RUF012  (Jinja declares it so)

    def parse(self, parser: Parser) -> nodes.Node:
        line = next(parser.stream).lineno
        body = parser.parse_statements(("name:endgeneration",), drop_needle=True)
        return nodes.Scope(body, lineno=line)


def _raise_exception(message: str) -> NoReturn:
    raise TemplateError(message)


def _to_json(
    value: object,
    ensure_ascii: bool = False,
    indent: int | None = None,
    separators: tuple[str, str] | None = None,
    sort_keys: bool = False,
) -> str:
    """Jinja's own filter escapes HTML and sorts keys."""
    return json.dumps(
        value, ensure_ascii=ensure_ascii, indent=indent, separators=separators, sort_keys=sort_keys
    )


def _render(template: str, variables: dict[str, Any]) -> str:
    environment = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=[loopcontrols, _Generation]
    )
    environment.filters["tojson"] = _to_json
    environment.globals.update(
        raise_exception=_raise_exception, strftime_now=datetime.now().strftime
    )
    return environment.from_string(template).render(variables)


def _limit(cpu_seconds: float) -> None:
    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    if soft == resource.RLIM_INFINITY or soft > _MEMORY_GIB << 30:
        resource.setrlimit(resource.RLIMIT_DATA, (_MEMORY_GIB << 30, hard))
    # Processor time, so that a busy machine fails no template. The signal ends the process.
    signal.signal(signal.SIGPROF, signal.SIG_DFL)
    signal.setitimer(signal.ITIMER_PROF, cpu_seconds)


def _cause(error: Exception) -> str:
    if isinstance(error, MemoryError):
        return f"it needs more than {_MEMORY_GIB} GiB of memory"
    line = f"line {error.lineno}: " if isinstance(error, TemplateSyntaxError) else ""
    return line + textwrap.shorten(str(error)[:1000] or type(error).__name__, 300)


def main() -> None:
    request = json.load(sys.stdin)
    _limit(request["cpu_seconds"])
    try:
        prompt = _render(request["template"], request["variables"])
        if len(prompt) > request["longest"]:
            sys.exit(f"it makes a prompt of {len(prompt):,} characters")
        sys.stdout.buffer.write(prompt.encode())
    except Exception as error:  # A template can provoke any.
        sys.exit(_cause(error))


if __name__ == "__main__":
    main()
