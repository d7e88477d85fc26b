"""Finding a checkpoint's chat template, and running it."""

import json
import os
import signal
import subprocess
import sys
from collections.abc import Mapping
from pathlib import Path

from infiniops.decoder.options import Options, read_text
from infiniops.errors import UsageError

_RENDERER = Path(__file__).with_name("template_process.py")
_CPU_SECONDS = 2


def render_chat(template: str, where: str, text: str, special_tokens: Mapping[str, str]) -> str:
    """The prompt for one message from the user. `where` is the template's place, for errors."""
    variables = {
        **special_tokens,
        "messages": [{"role": "user", "content": text}],
        "tools": None,
        "documents": None,
        "add_generation_prompt": True,
    }
    request = {
        "template": template,
        "variables": variables,
        "cpu_seconds": _CPU_SECONDS,
        "longest": 2**20 + 16 * len(text),
    }
    result = subprocess.run(
        [sys.executable, _RENDERER],
        input=json.dumps(request).encode(),
        capture_output=True,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))},
    )
    if result.returncode == 0:
        return result.stdout.decode()
    cause = result.stderr.decode(errors="replace").strip().rpartition("\n")[2]
    if result.returncode == -signal.SIGPROF:
        cause = f"it did not end within {_CPU_SECONDS} s"
    raise UsageError(f"the chat template failed: {where}: {cause or 'its process was killed'}")


def find_template(folder: Path, config: Options) -> tuple[str, str]:
    """Also says where it is."""
    for name in ("additional_chat_templates/default.jinja", "chat_template.jinja"):
        if (folder / name).exists():
            return read_text(folder / name), name
    key = "chat_template"
    if config.take_any(key) is None:
        config = Options.of_file(folder / "chat_template.json")
    template = config.take_any(key)
    if template is None:
        raise UsageError(
            "the checkpoint has no chat template, in chat_template.jinja or as chat_template in "
            "tokenizer_config.json; pass --raw"
        )
    if isinstance(template, list) and all(isinstance(each, dict) for each in template):
        template = {str(each.get("name")): each.get("template") for each in template}
    if isinstance(template, dict):
        template = template.get("default")
    if not isinstance(template, str):
        raise config.error(key, 'text, or named templates with one called "default"')
    return template, f"{key} in {config.where}"
