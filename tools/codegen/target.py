"""Asking about the packages that the user has installed, from another process."""

import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .errors import ConfigurationError

_PROBES = Path(__file__).with_name("probes")


def _environment() -> dict[str, str]:
    """pip's build isolation hides the user's packages with these two variables."""
    is_isolated = "pip-build-env" in os.environ.get("PYTHONPATH", "")
    hidden = ("PYTHONPATH", "PYTHONNOUSERSITE") if is_isolated else ()
    return {name: value for name, value in os.environ.items() if name not in hidden}


def probe(script: str, question: object, subject: str) -> Any:
    """Runs a script of `probes`, which reads JSON and prints JSON on its last line."""
    result = subprocess.run(
        [sys.executable, str(_PROBES / f"{script}.py")],
        input=json.dumps(question),
        capture_output=True,
        text=True,
        errors="replace",
        env=_environment(),
    )
    if result.returncode != 0:
        cause = result.stderr.strip().rpartition("\n")[2] or f"exit status {result.returncode}"
        raise ConfigurationError(f"{subject}: {cause}")
    return json.loads(result.stdout.strip().rpartition("\n")[2])
