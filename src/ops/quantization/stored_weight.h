// What the checkpoint formats all come down to.

#ifndef INFINI_OPS_OPS_QUANTIZATION_STORED_WEIGHT_H_
#define INFINI_OPS_OPS_QUANTIZATION_STORED_WEIGHT_H_

#include <optional>

#include "core/element_types.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

struct PackAwqArgs;
struct PackCompressedArgs;
struct PackGptqArgs;

// A matrix of signed integers, each in a field of a word.
struct Fields {
  Fields() = default;

  // Fields go along `packed_dim`, and hold their numbers plus 2^(bits - 1).
  // Elements of int8 or e4m3 are one field each, read as int8.
  Fields(const Tensor& words, int bits, int packed_dim)
      : data(words.data()),
        strides{words.stride(0), words.stride(1)},
        is_bytes(words.element_size() == 1),
        is_signed(is_bytes && words.dtype() != DataType::kUInt8),
        bits(bits),
        packed_dim(packed_dim),
        index_bits(is_signed   ? 0
                   : is_bytes  ? 1
                   : bits == 4 ? 3
                               : 2) {}

  INFINI_OPS_HOST_DEVICE int At(int64_t row, int64_t column) const {
    const int64_t along = packed_dim == 0 ? row : column;
    const int64_t offset =
        packed_dim == 0
            ? (row >> index_bits) * strides[0] + column * strides[1]
            : row * strides[0] + (column >> index_bits) * strides[1];
    if (is_signed) return static_cast<const int8_t*>(data)[offset];
    const uint32_t word = is_bytes ? static_cast<const uint8_t*>(data)[offset]
                                   : static_cast<const uint32_t*>(data)[offset];
    int field = static_cast<int>(along & ((1 << index_bits) - 1));
    if (is_interleaved) field = field / 2 + field % 2 * (16 / bits);
    return static_cast<int>((word + addend) >> (field * bits) &
                            ((1 << bits) - 1)) -
           (1 << (bits - 1));
  }

  const void* data = nullptr;
  int64_t strides[2] = {};
  bool is_bytes = false;
  bool is_signed = false;
  bool is_interleaved =
      false;  // A word's even numbers come before its odd ones.
  int bits = 8;
  int packed_dim = 0;
  int index_bits = 0;   // Of a field's number within its word.
  uint32_t addend = 0;  // To each whole word, so that a full field carries.
};

// A tensor, with the name that errors give it.
struct Named {
  const char* name;
  Tensor tensor;
};

struct StoredWeight {
  Fields codes;                        // [N, K]
  Fields zero_points;                  // [N, G], or no data.
  Named scales;                        // [N, G]
  std::optional<Named> group_indices;  // [K]
  std::optional<Named> divisors;       // [N]
  bool has_whole_groups = true;
};

StoredWeight Lower(const PackAwqArgs& args);
StoredWeight Lower(const PackCompressedArgs& args);
StoredWeight Lower(const PackGptqArgs& args);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_QUANTIZATION_STORED_WEIGHT_H_
