"""Our operators inside vLLM.

vLLM calls `register` in each of its processes, switched on or not, so this file imports nothing
heavy.
"""

import os

SWITCH = "INFINI_OPS_VLLM"


def register() -> None:
    if os.environ.get(SWITCH, "") not in ("", "0"):
        from infiniops.vllm.plugin import install

        install(os.environ[SWITCH])
