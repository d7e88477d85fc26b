"""A model in one GGUF file, as llama.cpp writes it."""

from infiniops.decoder.gguf_files.checkpoint import GgufCheckpoint

__all__ = ["GgufCheckpoint"]
