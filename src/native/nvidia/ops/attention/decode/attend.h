#ifndef INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_ATTEND_H_
#define INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_ATTEND_H_

#include "native/nvidia/gpu.h"
#include "native/nvidia/ops/attention/cache_maps.h"
#include "native/nvidia/ops/attention/split/sharing.h"

namespace infini::ops::nvidia::decode {

// What heads are padded to. Padding takes shared memory from the keys in
// flight.
constexpr int ChannelsFor(int head_size) {
  for (const int channels : {64, 80, 96, 128, 192}) {
    if (head_size <= channels) return channels;
  }
  return kMaxHeadSize;
}

inline bool UsesTma(Gpu gpu, const Attention& attention) {
  return gpu.runs_hopper_kernels && CanMapCache(attention);
}

// Whether neighbouring KV heads share cache lines. Blocks that run far ahead on
// long tiles then drift apart, and each reads those from memory.
inline bool SharesLines(const Attention& attention) {
  return attention.head_size % 64 != 0;
}

// A second block on each SM hides the changes of tile, and doubles the warps
// that copy and widen. But the next kernel cannot then start early.
inline int BlocksAtOnce(Gpu gpu, const Attention& attention) {
  constexpr int kShortKeys = 512;
  if (attention.head_size > 128) return 1;
  const bool has_many_tiles = int64_t{attention.batches} * attention.kv_heads >=
                              2 * gpu.multiprocessors;
  const bool may_drift =
      SharesLines(attention) &&
      (!attention.has_float8_cache() || attention.max_keys > kShortKeys);
  const bool widens_often =
      attention.has_float8_cache() &&
      int64_t{attention.max_queries} * attention.group() > kDecodeRows / 2;
  return (has_many_tiles && !may_drift) || widens_often ||
                 !UsesTma(gpu, attention)
             ? 2
             : 1;
}

inline SplitKernel KernelFor(Gpu gpu, const Attention& attention) {
  constexpr int kKeys = 64;
  SplitKernel kernel{kDecodeRows, kKeys, ChannelsFor(attention.head_size),
                     sizeof(float)};
  kernel.blocks_at_once = BlocksAtOnce(gpu, attention);
  kernel.merge_steps = kernel.channels > 128 ? 3 : 5;
  kernel.part_steps = 2.0F / kKeys;
  return kernel;
}

// Each type is compiled in a file of its own.
template <typename T, typename Cache>
void Attend(const Context& context, const Attention& attention,
            const Sharing& sharing, cuda::WriteSet writes);

}  // namespace infini::ops::nvidia::decode

#endif  // INFINI_OPS_NATIVE_NVIDIA_OPS_ATTENTION_DECODE_ATTEND_H_
