// Split-K for decode. A row's keys are cut into spans of a fixed length, whose
// results are merged in order, so its bits depend neither on the batch nor on
// the threads.

#ifndef INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_SPANS_H_
#define INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_SPANS_H_

#include <memory>
#include <numeric>
#include <vector>

#include "native/cpu/ops/attention/row_block.h"
#include "native/cpu/parallel.h"
#include "native/cpu/subnormals.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

class Spans {
 public:
  explicit Spans(const Attention& attention) : attention_(attention) {}

  // `block` is of the first KV head, and stands for them all.
  void Add(const RowBlock& block) {
    const KeyRange keys = block.KeysOfAny(0, block.rows - 1);
    const int count = Max(CeilDiv(keys.end - keys.begin, kSpanKeys), 1);
    for (int i = 0; i < count; ++i) {
      const int begin = keys.begin + i * kSpanKeys;
      spans_.push_back({block,
                        {begin, Clamp(keys.end, begin, begin + kSpanKeys)},
                        i,
                        count,
                        partial_floats_});
      if (count > 1) partial_floats_ += FloatsOf(block);
    }
    longest_ = Max(longest_, Min(keys.end - keys.begin, kSpanKeys));
  }

  // Whether the partial results take enough memory to be worked off.
  bool IsFull() const { return partial_floats_ > kPlentyOfFloats; }

  // `walk(first, kv_heads, keys, finish)` takes a block, in so many KV heads,
  // through a span, and calls `finish(head, row, sums, largest, total)`.
  template <typename Walk>
  void Attend(Walk walk) {
    if (spans_.empty()) return;
    partials_.reset(new float[partial_floats_]);
    const auto count = static_cast<int64_t>(spans_.size());
    // As many KV heads together as still gives the threads even shares.
    const int threads = ThreadCount();
    const int64_t shares = count >= 4 * int64_t{threads}
                               ? 1
                               : threads / std::gcd<int64_t>(count, threads);
    const auto together = static_cast<int>(
        Min<int64_t>(CeilDiv(attention_.kv_heads, shares), kMostHeadsTogether));
    const int across = CeilDiv(attention_.kv_heads, together);
    const int64_t work = int64_t{longest_ + 1} * attention_.head_size *
                         spans_[0].block.rows * together;
    ParallelForEach(count * across, work, [&](int64_t task) {
      const int first = static_cast<int>(task % across) * together;
      AttendTo(spans_[task / across], first,
               Min(together, attention_.kv_heads - first), walk);
    });
    if (partial_floats_ == 0) return;
    ParallelForEach(count, partial_floats_ / count, [&](int64_t i) {
      if (spans_[i].index == 0 && spans_[i].count > 1) Merge(&spans_[i]);
    });
  }

 private:
  static constexpr int kSpanKeys = 512;
  static constexpr int kMostHeadsTogether = 8;
  static constexpr int64_t kPlentyOfFloats = 1 << 22;

  struct Span {
    RowBlock block;
    KeyRange keys;
    int index;
    int count;  // Of its block's spans.
    int64_t first_partial;
  };

  // A row's sums, then its largest score and its total.
  int64_t RowFloats() const { return attention_.value_size + 2; }

  int64_t FloatsOf(const RowBlock& block) const {
    return RowFloats() * block.rows * attention_.kv_heads;
  }

  float* PartialOf(const Span& span, int kv_head, int row) const {
    return &partials_[span.first_partial +
                      (kv_head * span.block.rows + row) * RowFloats()];
  }

  template <typename Walk>
  void AttendTo(const Span& span, int first_head, int kv_heads,
                Walk walk) const {
    // Peaked scores give most keys weights that small.
    [[maybe_unused]] const FlushToZero flush_to_zero;
    const RowBlock first = span.block.After(first_head);
    const int size = attention_.value_size;
    walk(first, kv_heads, span.keys,
         [&](int head, int row, const float* sums, float largest, float total) {
           if (span.count == 1)
             return first.After(head).Finish(row, sums, largest, total);
           float* const partial = PartialOf(span, first_head + head, row);
           std::memcpy(partial, sums, size * sizeof(float));
           partial[size] = largest;
           partial[size + 1] = total;
         });
  }

  void Merge(const Span* spans) const {
    [[maybe_unused]] const FlushToZero flush_to_zero;
    const RowBlock& block = spans->block;
    const int size = attention_.value_size;
    for (int item = 0; item < attention_.kv_heads * block.rows; ++item) {
      const int head = item / block.rows;
      const int row = item % block.rows;
      float largest = -kInfinity;
      for (int i = 0; i < spans->count; ++i)
        largest = Max(largest, PartialOf(spans[i], head, row)[size]);
      float sums[LatentCoverage::kWidestValue];
      std::memset(sums, 0, RoundUp(size, kLanes) * sizeof(float));
      float total = 0;
      for (int i = 0; i < spans->count; ++i) {
        const Run<const float> partial{PartialOf(spans[i], head, row), 1};
        const Vec weight = Exp(partial[size] - Shift(Splat(largest)));
        ForEachChunk(size, true, [&](auto chunk) {
          Store(MulAdd(Load(partial, chunk), weight, Load(sums + chunk.first)),
                sums + chunk.first);
        });
        total += partial[size + 1] * weight[0];
      }
      block.After(head).Finish(row, sums, largest, total);
    }
  }

  const Attention& attention_;
  std::vector<Span> spans_;
  int longest_ = 0;
  int64_t partial_floats_ = 0;
  std::unique_ptr<float[]> partials_;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_ATTENTION_SPANS_H_
