#ifndef INFINI_OPS_OPS_SHAPES_H_
#define INFINI_OPS_OPS_SHAPES_H_

// Python's lists, for the C++ that is generated from the schemas' output rules.

#include "core/host_device.h"
#include "ops/checks.h"

namespace infini::ops::rules {

// `shape[begin:end]`.
inline Span<Tensor::Size> Slice(Span<Tensor::Size> shape, int64_t begin,
                                int64_t end) {
  const auto rank = static_cast<int64_t>(shape.size());
  const auto wrap = [&](int64_t dim) {
    return Clamp<int64_t>(dim < 0 ? dim + rank : dim, 0, rank);
  };
  return {shape.data() + wrap(begin),
          static_cast<size_t>(Max<int64_t>(wrap(end) - wrap(begin), 0))};
}

inline void Append(Tensor::Shape& shape, int64_t size) {
  shape.push_back(size);
}

inline void Append(Tensor::Shape& shape, Span<Tensor::Size> sizes) {
  for (const Tensor::Size size : sizes) shape.push_back(size);
}

// `[a, *b, ...]`.
template <typename... Parts>
Tensor::Shape Join(const Parts&... parts) {
  Tensor::Shape shape;
  (Append(shape, parts), ...);
  return shape;
}

}  // namespace infini::ops::rules

#endif  // INFINI_OPS_OPS_SHAPES_H_
