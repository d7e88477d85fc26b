"""Our operators inside a model of transformers 5."""

from infiniops.transformers.modules import patch

__all__ = ["patch"]
