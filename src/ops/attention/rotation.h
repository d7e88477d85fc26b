#ifndef INFINI_OPS_OPS_ATTENTION_ROTATION_H_
#define INFINI_OPS_OPS_ATTENTION_ROTATION_H_

// `rotary_embedding` as kernels see it.

#include "core/element_types.h"
#include "ops/attention/heads.h"

namespace infini::ops {

struct RotaryEmbeddingArgs;

struct Rotation {
  explicit Rotation(const RotaryEmbeddingArgs& args);

  // The first turning channel. Key heads are counted after the query heads.
  template <typename T>
  INFINI_OPS_HOST_DEVICE T* Channels(int64_t sequence, int64_t token,
                                     int head) const {
    return head < query_heads ? query.At<T>(sequence, token, head)
                              : key.At<T>(sequence, token, head - query_heads);
  }

  const int64_t* positions;
  int64_t token_count;
  int64_t sequence_length;
  Heads query;
  Heads key;
  int query_heads;
  int heads;
  const void* table;
  int64_t table_rows;
  int64_t table_stride;
  int pairs;
  bool is_neox;
  float sine_sign;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_ATTENTION_ROTATION_H_
