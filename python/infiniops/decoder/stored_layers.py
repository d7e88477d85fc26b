"""A rank's part of a quantized module, on the host, as a packing operator takes it."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from infiniops.decoder.quantization import SCALE_BLOCK, Activations, Quantization
from infiniops.decoder.tensor_files import GGUF_BLOCKS, Weights
from infiniops.decoder.weights import Cut
from infiniops.errors import UsageError

Array = NDArray[Any]


@dataclass(frozen=True)
class StoredLayer:
    operator: str
    # By the operator's parameters.
    tensors: dict[str, Array]
    options: Mapping[str, int | str]
    # Along which the tensors hold the outputs. Group indices have none.
    output_axis: int
    outputs: int
    # If its inputs are quantized too. It is then not packed.
    activations: Activations | None = None

    def can_join(self, other: "StoredLayer") -> bool:
        """Whether `other` can follow it, as more outputs of one product."""

        def across(tensor: Array) -> object:
            return tensor.dtype, np.delete(tensor.shape, self.output_axis % tensor.ndim).tolist()

        return (
            self.outputs % 8 == 0
            and self.activations == other.activations
            and (self.options, self.tensors.keys()) == (other.options, other.tensors.keys())
            and all(
                np.array_equal(ours, other.tensors[name])
                if name.endswith("g_idx")
                else across(ours) == across(other.tensors[name])
                for name, ours in self.tensors.items()
            )
        )

    @staticmethod
    def joined(layers: Sequence["StoredLayer"]) -> "StoredLayer":
        first = layers[0]
        if len(layers) == 1:  # Spares a copy.
            return first
        tensors = {
            name: tensor
            if name.endswith("g_idx")
            else np.concatenate([each.tensors[name] for each in layers], first.output_axis)
            for name, tensor in first.tensors.items()
        }
        return replace(first, tensors=tensors, outputs=sum(each.outputs for each in layers))


class _Module:
    """Reads the tensors of one module. Their dimensions are outputs, inputs or groups."""

    def __init__(
        self, files: Weights, quantization: Quantization, name: str, outputs: Cut, inputs: Cut
    ) -> None:
        self._files, self._quantization, self._name = files, quantization, name
        self.outputs, self.inputs = outputs, inputs

    def has(self, tensor: str) -> bool:
        """Or should have, so that reading it fails."""
        return tensor in self._quantization.required or f"{self._name}.{tensor}" in self._files

    def named(self, *tensors: str) -> str:
        """The first of a tensor's names that the module has, or else the first."""
        return next(filter(self.has, tensors), tensors[0])

    def shape_of(self, tensor: str) -> list[int]:
        return self._files.shape_of(f"{self._name}.{tensor}")

    def dtype_of(self, tensor: str) -> str:
        return self._files.dtype_of(f"{self._name}.{tensor}")

    def error(self, tensor: str, cause: str) -> UsageError:
        return UsageError(f"{self._files.place_of(f'{self._name}.{tensor}')} {cause}")

    def read(self, tensor: str, *cuts: Cut) -> Array:
        part = tuple(slice(each.part.start, each.part.stop) for each in cuts)
        shape = [each.size for each in cuts]
        return self._files.read_as_stored(f"{self._name}.{tensor}", shape, part)

    def read_whole(self, tensor: str) -> Array:
        return self.read(tensor, *map(Cut.whole, self.shape_of(tensor)))

    def block_height_of(self, scales: str) -> int:
        """1 if each output has scales of its own."""
        heights, size = self._quantization.block_heights, self.outputs.size
        shape = self.shape_of(scales)
        fitting = [x for x in (1, *heights) if -(-size // x) == shape[0]]
        if not fitting:
            blocks = "".join(f", or for each block of {x}" for x in sorted(heights))
            cause = blocks or ", since config.json names no blocks"
            raise self.error(
                scales, f"has shape {shape}, but must have a row for each of {size} outputs{cause}"
            )
        return min(fitting)

    def words_of(self, cut: Cut, per_word: int, unit: str = "words") -> Cut:
        if cut.part.start % per_word or (cut.part.stop % per_word and cut.part.stop < cut.size):
            raise UsageError(
                f"{self._name} cannot be cut at channels {cut.part.start} and {cut.part.stop}, "
                f"since its {unit} hold {per_word}; fewer ranks may be able to share it"
            )
        start, stop, size = (-(-x // per_word) for x in (cut.part.start, cut.part.stop, cut.size))
        return Cut(size, range(start, stop))

    def bits_of(self, tensor: str, axis: int) -> int:
        """Of codes that are packed in int32 along the inputs."""
        shape = self.shape_of(tensor)
        for bits in (4, 8):
            if len(shape) == 2 and shape[axis] == -(-self.inputs.size * bits // 32):
                return bits
        raise self.error(
            tensor, f"has shape {shape}, which is not {self.inputs.size} inputs of 4 or 8 bits"
        )

    def groups_of(self, scales: str, axis: int, indices: str) -> "_Groups":
        shape, size, part = self.shape_of(scales), self.inputs.size, self.inputs.part
        if len(shape) != 2 and math.prod(shape) != 1:
            raise self.error(scales, f"has shape {shape}, but must be a matrix or one number")
        count = shape[axis] if len(shape) == 2 else 1
        # The last group may be short.
        widths = [x for x in self._quantization.group_sizes if -(-size // x) == count]
        if not widths and (count == 0 or size % count):
            raise self.error(scales, f"has shape {shape}, but its groups must divide {size} inputs")
        width = min(widths) if widths else size // count
        if self.has(indices):
            group_of, in_order = self.read(indices, Cut.whole(size)), np.arange(size) // width
            if (np.sort(group_of) != in_order).any():
                raise self.error(indices, f"must put {width} inputs in each of {count} groups")
            if (group_of != in_order).any():
                are_whole = len(part) == size == count * width
                own = group_of[part.start : part.stop]
                return _Groups(count, width, np.arange(count), own, are_whole)
        # A rank that cuts through groups has smaller ones, which repeat their terms.
        step = len(part) if count == 1 else math.gcd(width, part.start, part.stop)
        return _Groups(count, width, np.arange(part.start, part.stop, step) // width)


@dataclass(frozen=True)
class _Groups:
    count: int
    width: int
    wanted: Array
    indices: Array | None = None  # With activation order.
    are_whole: bool = True

    def read(self, module: _Module, tensor: str, axis: int, other: Cut) -> Array:
        cuts = [other]
        cuts.insert(axis, Cut.whole(self.count))
        return module.read(tensor, *cuts).take(self.wanted, axis)


def _gptq(module: _Module, version: int) -> StoredLayer:
    bits, outputs = module.bits_of("qweight", 0), module.outputs
    groups = module.groups_of("scales", 0, "g_idx")
    tensors = {
        "qweight": module.read("qweight", module.words_of(module.inputs, 32 // bits), outputs),
        "qzeros": groups.read(module, "qzeros", 0, module.words_of(outputs, 32 // bits)),
        "scales": groups.read(module, "scales", 0, outputs),
    }
    # Symmetric layers store them too, and are quicker without.
    midpoint = 2 ** (bits - 1) - (version == 1)
    if (tensors["qzeros"].view(np.uint8) == midpoint * (0x11 if bits == 4 else 1)).all():
        del tensors["qzeros"]
    if groups.indices is not None:
        tensors["g_idx"] = groups.indices
    options = {"bits": bits, "version": version, "whole_groups": groups.are_whole}
    return StoredLayer("pack_gptq", tensors, options, 1, len(outputs.part))


def _awq(module: _Module) -> StoredLayer:
    groups, words = module.groups_of("scales", 0, "g_idx"), module.words_of(module.outputs, 8)
    if groups.indices is not None:
        raise module.error("g_idx", "reorders the groups, which AWQ does not")
    tensors = {
        "qweight": module.read("qweight", module.inputs, words),
        "qzeros": groups.read(module, "qzeros", 0, words),
        "scales": groups.read(module, "scales", 0, module.outputs),
    }
    return StoredLayer("pack_awq", tensors, {}, 1, len(module.outputs.part))


def _compressed(module: _Module, activations: Activations | None) -> StoredLayer:
    """fp8 checkpoints differ only in their names."""
    outputs, inputs = module.outputs, module.inputs
    scales = module.named("weight_scale", "weight_scale_inv")  # Both multiply.
    codes = "weight_packed" if module.has("weight_packed") else "weight"
    bits, per_word = {"U8": (4, 2)}.get(module.dtype_of(codes), (8, 1))
    if module.dtype_of(codes) == "I32":
        per_word = 32 // (bits := module.bits_of(codes, 1))
    if module.has("weight_shape"):
        shape = module.read("weight_shape", Cut.whole(2)).tolist()
        if shape != (implied := [outputs.size, inputs.size]):
            raise module.error("weight_shape", f"is {shape}, but config.json implies {implied}")
    groups = module.groups_of(scales, 1, "weight_g_idx")

    def terms(name: str) -> Array:
        """One for the whole tensor is repeated, since joined modules have their own."""
        if module.dtype_of(name) == "I32":
            return groups.read(module, name, 1, module.words_of(outputs, 32 // bits))
        if math.prod(module.shape_of(name)) == 1:
            return np.tile(module.read_whole(name).reshape(1, 1), (len(outputs.part), 1))
        if (height := module.block_height_of(name)) > 1:
            blocks = groups.read(module, name, 1, Cut.whole(module.shape_of(name)[0]))
            return blocks.take([row // height for row in outputs.part], 0)
        return groups.read(module, name, 1, outputs)

    tensors = {
        "weight": module.read(codes, outputs, module.words_of(inputs, per_word)),
        "weight_scale": terms(scales),
    }
    if module.dtype_of(scales) == "F8_E8M0" and bits == 8:
        tensors["weight_scale"] = tensors["weight_scale"].astype(np.float32)
    if (
        module.dtype_of(codes) == "F8_E4M3"
        and (tensors["weight"].view(np.uint8) | 128 == 255).any()
    ):
        raise module.error(codes, "holds NaN")
    # Older symmetric checkpoints store zeros.
    if module.has("weight_zero_point"):
        zero_points = terms("weight_zero_point")
        if zero_points.dtype == np.int32 or zero_points.view(np.uint8).any():
            tensors["weight_zero_point"] = zero_points
    if module.has("weight_global_scale"):
        tensors["weight_global_scale"] = terms("weight_global_scale")[:, 0].astype(np.float32)
    if groups.indices is not None:
        tensors["weight_g_idx"] = groups.indices
    options = {"bits": bits, "in_features": len(inputs.part), "whole_groups": groups.are_whole}
    layer = StoredLayer("pack_compressed", tensors, options, 0, len(outputs.part))
    if activations is None or not _suits_scaled_product(module, layer, groups, activations):
        return layer
    if module.dtype_of(scales) in ("I8", "U8", "I32", "I64"):
        raise module.error(scales, "must hold floats")
    if not np.isfinite(tensors["weight_scale"]).all():
        raise module.error(scales, "must be finite")
    scale = _input_scale(module) if activations.is_static else None
    return replace(layer, activations=replace(activations, scale=scale))


def _suits_scaled_product(
    module: _Module, layer: StoredLayer, groups: _Groups, activations: Activations
) -> bool:
    """It takes plain bytes, whose scales and the inputs' cover the same channels."""
    are_bytes = layer.tensors["weight"].dtype.name in ("int8", "float8_e4m3fn")
    are_blocks = (
        activations.group_size == groups.width == SCALE_BLOCK
        and module.inputs.part.start % SCALE_BLOCK == 0
    )
    return are_bytes and len(layer.tensors) == 2 and (groups.count == 1 or are_blocks)


def _input_scale(module: _Module) -> float:
    name = module.named("input_scale", "activation_scale")
    scale = module.read_whole(name).astype(np.float32)
    if scale.size != 1 or not 0 < scale.item() < math.inf:
        raise module.error(name, "must be one positive, finite number")
    return float(scale.item())


def _gguf(module: _Module) -> StoredLayer | None:
    kind = module.dtype_of("weight")
    if kind not in GGUF_BLOCKS:
        return None
    module.words_of(module.inputs, GGUF_BLOCKS[kind], "blocks")
    tensors = {"weight": module.read("weight", module.outputs, module.inputs)}
    return StoredLayer("pack_gguf", tensors, {"type": kind}, 0, len(module.outputs.part))


def read_mxfp4_expert(
    files: Weights, name: str, expert: Cut, outputs: int, inputs: int
) -> StoredLayer:
    """One of a stack, whose rows are blocks of 32 codes in 16 bytes, with a scale each."""
    if inputs % 32:
        raise UsageError(f"{name} cannot be in MXFP4, since 32 does not divide its {inputs} inputs")

    def read(tensor: str, *last: int) -> Array:
        if files.dtype_of(tensor) != "U8":
            raise UsageError(f"{files.place_of(tensor)} must have the dtype U8")
        shape = [expert.size, outputs, inputs // 32, *last]
        part = (slice(expert.part.start, expert.part.stop),)
        return files.read_as_stored(tensor, shape, part).reshape(outputs, -1)

    tensors = {"weight": read(f"{name}_blocks", 16), "weight_scale": read(f"{name}_scales")}
    return StoredLayer("pack_compressed", tensors, {}, 0, outputs)


def read_layer(
    files: Weights,
    quantization: Quantization,
    activations: Activations | None,
    name: str,
    outputs: Cut,
    inputs: Cut,
) -> StoredLayer | None:
    """None if the module is not quantized."""
    module, method = _Module(files, quantization, name, outputs, inputs), quantization.method
    if method == "gguf":
        return _gguf(module)
    if name.endswith("embed_tokens"):  # The other methods agree on no layout for it.
        return None
    if method in ("compressed-tensors", "fp8"):
        if any(map(module.has, ["weight_packed", "weight_scale", "weight_scale_inv"])):
            return _compressed(module, activations)
        if module.has("weight") and module.dtype_of("weight") in ("I8", "F8_E4M3"):
            raise module.error("weight", "holds codes, but has no weight_scale or weight_scale_inv")
        return None
    if method == "mxfp4" or not module.has("qweight"):
        return None
    return _awq(module) if method == "awq" else _gptq(module, 1 if method == "gptq" else 2)
