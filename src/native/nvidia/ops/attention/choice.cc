#include "native/nvidia/ops/attention/choice.h"

#include "native/nvidia/tensor_map.h"

namespace infini::ops::nvidia {

namespace {

constexpr int kElementSize = 2;
constexpr int kAlignment = 16 / kElementSize;
constexpr int kSwizzledRows = 8;
constexpr int kLargestGroup = 64;

bool IsAddressable(const Heads& heads) {
  return heads.IsAligned(kAlignment, kElementSize) &&
         InRange(heads.outer_stride | heads.token_stride | heads.head_stride,
                 kLargestMapStride / kElementSize);
}

bool TmaCanLoad(const Attention& attention) {
  const bool has_whole_boxes =
      !attention.block_table ||
      (attention.page_size % kSwizzledRows == 0 && !attention.left_pads);
  return has_whole_boxes && !attention.has_float8_cache() &&
         attention.head_size % kAlignment == 0 &&
         attention.value_size % kAlignment == 0 &&
         InRange(attention.group() - 1, kLargestGroup) &&
         attention.capacity > 0 && attention.outers > 0 &&
         attention.max_queries > 0 && attention.batches > 0 &&
         IsAddressable(attention.q) && IsAddressable(attention.k) &&
         IsAddressable(attention.v) && IsAddressable(attention.out);
}

bool TensorCoresServe(const Attention& attention) {
  const bool is_packed_float8 =
      attention.query_offsets != nullptr && attention.has_float8_cache();
  return attention.ExtraOption() == nullptr && !attention.is_latent &&
         !is_packed_float8;
}

}  // namespace

AttentionKernelChoice ChooseAttentionKernel(Gpu gpu,
                                            const Attention& attention) {
  if (!TensorCoresServe(attention)) return {AttentionFamily::kPortable, false};
  // Only the decode kernel reads float8.
  return {gpu.runs_hopper_kernels && TmaCanLoad(attention)
              ? AttentionFamily::kHopper
              : AttentionFamily::kSm80,
          attention.has_float8_cache() ||
              attention.max_queries * attention.group() <= kMostDecodeRows};
}

const char* NameOf(AttentionKernelChoice kernel) {
  if (kernel.family == AttentionFamily::kPortable) return "attention, portable";
  if (kernel.family == AttentionFamily::kHopper)
    return kernel.is_decode ? "attention, Hopper decode"
                            : "attention, Hopper prefill";
  return kernel.is_decode ? "attention, sm_80 decode"
                          : "attention, sm_80 prefill";
}

}  // namespace infini::ops::nvidia
