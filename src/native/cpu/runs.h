#ifndef INFINI_OPS_NATIVE_CPU_RUNS_H_
#define INFINI_OPS_NATIVE_CPU_RUNS_H_

// Walking tensors run by run, where a run is part of the innermost loop.

#include <cstring>
#include <utility>

#include "core/loop_nest.h"
#include "native/cpu/parallel.h"

namespace infini::ops::cpu {

// Elements a fixed stride apart.
template <typename T>
struct Run {
  T& operator[](int64_t i) const { return data[i * stride]; }

  T* data;
  int64_t stride;
};

// The row of `tensor` that starts at `offset`.
template <typename T>
Run<T> RowAt(const Tensor& tensor, int64_t offset) {
  return {tensor.data<T>() + offset, tensor.strides().back()};
}

template <typename T>
void CopyRun(Run<T> from, Run<T> to, int64_t length) {
  if (from.stride == 1 && to.stride == 1) {
    std::memmove(to.data, from.data, length * sizeof(T));
  } else {
    for (int64_t i = 0; i < length; ++i) to[i] = from[i];
  }
}

// Shares a walk among the threads, as calls of `body(offsets, length)`.
template <int kOperands, typename Body>
void ForEachRun(const LoopNest<kOperands>& nest, const Body& body) {
  // Threads part on multiples of this, keeping vectors and cache lines whole.
  constexpr int64_t kBlock = 256;
  const int64_t width = nest.sizes[0];
  if (nest.depth == 1 && width <= kBlock)
    return body(Offsets<kOperands>{}, width);
  const int64_t blocks = CeilDiv(nest.count, kBlock);
  ParallelFor(blocks, kBlock, [&](int64_t begin, int64_t end) {
    const int64_t stop = Min(end * kBlock, nest.count);
    for (int64_t index = begin * kBlock; index < stop;) {
      const int64_t length = Min(width - index % width, stop - index);
      body(nest.At(index), length);
      index += length;
    }
  });
}

namespace detail {

template <typename... T, size_t... kIndex, typename Body, typename... Tensors>
void ForEachRunOf(std::index_sequence<kIndex...> /*indices*/, const Body& body,
                  const Tensors&... tensors) {
  const auto nest = ElementsOf(tensors...);
  ForEachRun(nest, [&](const auto& offsets, int64_t length) {
    body(length, Run<T>{tensors.template data<T>() + offsets[kIndex],
                        nest.strides[0][kIndex]}...);
  });
}

}  // namespace detail

// Calls `body(length, runs...)` over tensors of types `T`, all broadcast to the
// first.
template <typename... T, typename Body, typename... Tensors>
void ForEachRunOf(const Body& body, const Tensors&... tensors) {
  detail::ForEachRunOf<T...>(std::index_sequence_for<T...>(), body, tensors...);
}

// Sets each element of `out` to `function` of the inputs' elements.
template <typename Out, typename... In, typename Function, typename... Tensors>
void MapElements(const Function& function, const Tensor& out,
                 const Tensors&... inputs) {
  ForEachRunOf<Out, In...>(
      [&](int64_t length, Run<Out> to, Run<In>... from) {
        for (int64_t i = 0; i < length; ++i) to[i] = function(from[i]...);
      },
      out, inputs...);
}

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_RUNS_H_
