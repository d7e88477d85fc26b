"""Running Python afresh."""

import os
import subprocess
import sys
import textwrap


def run_python(code, *, launcher=(), timeout=120, **environment):
    result = subprocess.run(
        [*launcher, sys.executable, "-c", textwrap.dedent(code)],
        env=os.environ | environment,
        capture_output=True,
        text=True,
        timeout=timeout,
    )
    assert result.returncode == 0, result.stderr
    return result
