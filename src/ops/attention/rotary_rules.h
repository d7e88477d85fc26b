#ifndef INFINI_OPS_OPS_ATTENTION_ROTARY_RULES_H_
#define INFINI_OPS_OPS_ATTENTION_ROTARY_RULES_H_

// What `rotary_embedding` needs of the operators that have it as a step.

#include <climits>

#include "ops/checks.h"

namespace infini::ops::rules {

inline void CheckCosSinCache(const Tensor& table, size_t head_size) {
  RequireDtype("cos_sin_cache", table, FloatTypes{});
  RequireRank("cos_sin_cache", table, 2);
  RequireUnitLastStride("cos_sin_cache", table);
  Require(table.size(1) % 2 == 0 && table.size(1) <= head_size,
          "`cos_sin_cache` must have an even width of at most ", head_size,
          ", got shape ", table.shape());
}

// Each row holds a token's heads.
inline void CheckTurnedRows(const char* name, const Tensor& rows) {
  RequireUnitLastStride(name, rows);
  Require(rows.size(-1) <= INT_MAX / 2, "`", name,
          "` must have fewer than 2^30 channels a token, got shape ",
          rows.shape());
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_ATTENTION_ROTARY_RULES_H_
