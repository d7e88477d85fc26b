#include "infini/ops/operators/flash_attn_with_kvcache.h"
#include "core/context.h"
#include "core/element_types.h"
#include "native/cpu/ops/attention/attend.h"
#include "native/cpu/parallel.h"
#include "ops/attention/index_checks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

void RunAppend(const Attention& attention, const CacheAppend& append) {
  const int64_t vectors = append.VectorCount(attention);
  VisitTypes(FloatTypes{}, attention, [&](auto type, auto cache) {
    ParallelForEach(
        attention.batches * vectors, attention.head_size, [&](int64_t i) {
          append.Move<decltype(type), decltype(cache)>(
              attention, static_cast<int>(i / vectors), i % vectors, 0, 1);
        });
  });
}

}  // namespace

void FlashAttnWithKvcache(const Context& /*context*/,
                          const FlashAttnWithKvcacheArgs& args) {
  Attention attention(args);
  rules::CheckCacheIndices(attention);
  if (args.k) {
    const CacheAppend append(args, attention);
    rules::CheckRotaryPositions(attention, append);
    RunAppend(attention, append);
  }
  Attend(attention);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
