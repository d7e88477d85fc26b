#ifndef INFINI_OPS_NATIVE_SHARED_STRIDED_H_
#define INFINI_OPS_NATIVE_SHARED_STRIDED_H_

#include "core/element_types.h"

namespace infini::ops::shared {

// A tensor as a task sees it: its first `kRank` strides, and elements whose
// dtype, one of `List`, is looked at for each access. It may be absent.
template <typename T, typename List, int kRank>
struct Strided {
  Strided() = default;
  Strided(const Tensor& tensor) : elements(tensor) {
    for (int dim = 0; dim < kRank; ++dim) strides[dim] = tensor.stride(dim);
  }
  Strided(const std::optional<Tensor>& tensor)
      : Strided(tensor ? Strided(*tensor) : Strided()) {}

  INFINI_OPS_HOST_DEVICE explicit operator bool() const {
    return static_cast<bool>(elements);
  }

  template <typename... Index>
  INFINI_OPS_HOST_DEVICE T operator()(Index... index) const {
    return elements.AtOffset(OffsetOf(index...));
  }

  template <typename... Index>
  INFINI_OPS_HOST_DEVICE void Store(T value, Index... index) const {
    elements.StoreAtOffset(value, OffsetOf(index...));
  }

  // For code that knows the dtype.
  template <typename Element, typename... Index>
  INFINI_OPS_HOST_DEVICE Element* AddressOf(Index... index) const {
    return static_cast<Element*>(elements.data) + OffsetOf(index...);
  }

  template <typename... Index>
  INFINI_OPS_HOST_DEVICE int64_t OffsetOf(Index... index) const {
    static_assert(sizeof...(Index) == kRank);
    int64_t offset = 0;
    int dim = 0;
    ((offset += index * strides[dim++]), ...);
    return offset;
  }

  AnyVector<T, List> elements;
  int64_t strides[kRank] = {};
};

// Of elements that are known to be `Element`.
template <typename Element, int kRank, typename T = float>
using Typed = Strided<T, TypeList<Element>, kRank>;

template <int kRank>
using Floats = Strided<float, FloatTypes, kRank>;

template <int kRank>
using Integers = Strided<int64_t, AnySignIndexTypes, kRank>;

// Takes the last coordinate off a row-major index.
INFINI_OPS_HOST_DEVICE int64_t TakeLast(int64_t& index, int64_t size) {
  const int64_t rest = index / size;
  const int64_t last = index - rest * size;
  index = rest;
  return last;
}

}  // namespace infini::ops::shared

#endif  // INFINI_OPS_NATIVE_SHARED_STRIDED_H_
