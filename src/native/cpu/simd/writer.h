#ifndef INFINI_OPS_NATIVE_CPU_SIMD_WRITER_H_
#define INFINI_OPS_NATIVE_CPU_SIMD_WRITER_H_

// Writing an output run by run, at the speed of memory.

#include "native/cpu/simd/pairs.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// An output too large to stay in the cache is streamed past it.
class Writer {
 public:
  Writer() = default;  // It never streams.
  template <typename... Inputs>
  explicit Writer(const Tensor& out, const Inputs&... inputs)
      : streams_(OutgrowsCache(out.numel() * out.element_size()) &&
                 ((inputs.data() != out.data()) && ...)) {}
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;
  ~Writer() {
    if (streams_) FinishStreaming();
  }

  // Stores `value(chunk)` to each chunk of `out`, and meanwhile fetches as many
  // elements from each of `upcoming`.
  template <typename T, typename Value, typename... Upcoming>
  [[gnu::flatten]] void Write(Run<T> out, int64_t length, bool dense,
                              Value value, const Upcoming*... upcoming) const {
    const bool streams =
        streams_ && reinterpret_cast<uintptr_t>(out.data) % sizeof(Vec) == 0;
    ForEachPair(
        length, dense,
        [=](int64_t first) {
          (Prefetch<kPairLength>(upcoming + first), ...);
          const Vec a = value(ChunkOfPair<T, 0>(first));
          const Vec b = value(ChunkOfPair<T, 1>(first));
          streams ? StorePair<true>(a, b, out.data + first)
                  : StorePair(a, b, out.data + first);
        },
        [=](auto chunk) { Store(value(chunk), out, chunk); });
  }

 private:
  // The last level's size says little, since other cores and guests share it.
  static bool OutgrowsCache(size_t bytes) {
    return bytes > (8U << 20) && bytes > ThreadCount() * size_t{2 << 20};
  }

  bool streams_ = false;
};

// Sets each vector of `out` to `function` of the inputs' vectors.
template <typename Out, typename... In, typename Function, typename... Tensors>
void MapVectors(const Function& function, const Tensor& out,
                const Tensors&... inputs) {
  const Writer writer(out, inputs...);
  ForEachRunOf<Out, In...>(
      [&](int64_t length, Run<Out> to, Run<In>... from) {
        writer.Write(to, length, AreDense(to, from...), [=](auto chunk) {
          return function(Load(from, chunk)...);
        });
      },
      out, inputs...);
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_SIMD_WRITER_H_
