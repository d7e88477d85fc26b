// All heads share each key, so even decode has rows enough to fill the lanes.
// Threads share blocks of rows, and spans of their keys. Bound by the
// multiply-add rate.

#include "core/context.h"
#include "native/cpu/isa.h"
#include "native/cpu/ops/attention/many_rows.h"
#include "native/cpu/ops/attention/paired_latents.h"
#include "native/cpu/ops/attention/spans.h"
#include "native/cpu/ops/attention/widened_keys.h"
#include "ops/attention/index_checks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// Their queries and sums stay in the L2 cache.
constexpr int kBlockRows = 64;

template <typename T, typename Keys>
void AttendToLatents(const Attention& attention) {
  const auto walk = [](const RowBlock& block, int /*kv_heads*/, KeyRange keys,
                       auto finish) {
    AttendManyRows<T, Keys>(block, keys,
                            [&](auto... result) { finish(0, result...); });
  };
  const int rows = attention.max_queries * attention.heads;
  const int64_t blocks = CeilDiv(rows, kBlockRows);
  const int64_t end = attention.batches * blocks;
  for (int64_t next = 0; next < end;) {
    Spans spans(attention);
    for (; next < end && !spans.IsFull(); ++next) {
      const int first_row = static_cast<int>(next % blocks) * kBlockRows;
      spans.Add({attention,
                 attention.SequenceAt(static_cast<int>(next / blocks)), 0,
                 first_row, Min(kBlockRows, rows - first_row)});
    }
    spans.Attend(walk);
  }
}

}  // namespace

void FlashMlaWithKvcache(const Context& /*context*/,
                         const FlashMlaWithKvcacheArgs& args) {
  const Attention attention(args);
  rules::CheckCacheIndices(attention);
  VisitType(CacheTypes{}, attention.cache_dtype, [&](auto type) {
    using T = decltype(type);
    if constexpr (kLanes == 16 && !kIsOneOf<T, TypeList<float, Float16>>) {
      if (attention.dtype == DataType::kBFloat16 && HasPairProducts())
        return AttendToLatents<T, PairedLatents>(attention);
    }
    AttendToLatents<T, WidenedKeys<LatentCoverage>>(attention);
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
