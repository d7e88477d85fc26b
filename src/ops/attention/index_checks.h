#ifndef INFINI_OPS_OPS_ATTENTION_INDEX_CHECKS_H_
#define INFINI_OPS_OPS_ATTENTION_INDEX_CHECKS_H_

// What the index tensors of attention must hold. Checking reads them, so it is
// for the CPU only.

#include "ops/attention/append.h"

namespace infini::ops::rules {

void CheckPackedIndices(const Attention& attention);
void CheckCacheIndices(const Attention& attention);
void CheckRotaryPositions(const Attention& attention,
                          const CacheAppend& append);

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_ATTENTION_INDEX_CHECKS_H_
