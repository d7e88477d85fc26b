"""The parts that families describe their layers with.

A description holds sizes and the names of tensors. Its `load` reads them, and gives what runs.
"""

from infiniops.decoder.layers.attention import Attention
from infiniops.decoder.layers.delta_net import DeltaNet
from infiniops.decoder.layers.expert_storage import Mxfp4Blocks, Separate, Stacked
from infiniops.decoder.layers.experts import Experts
from infiniops.decoder.layers.latent_attention import LatentAttention
from infiniops.decoder.layers.layer import Layer
from infiniops.decoder.layers.linear import Projection
from infiniops.decoder.layers.mlp import GatedMlp
from infiniops.decoder.layers.norm import RmsNorm

__all__ = [
    "Attention",
    "DeltaNet",
    "Experts",
    "GatedMlp",
    "LatentAttention",
    "Layer",
    "Mxfp4Blocks",
    "Projection",
    "RmsNorm",
    "Separate",
    "Stacked",
]
