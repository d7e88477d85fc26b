#include "infini/ops/compat/half_float.h"

#include <type_traits>

#include "core/small_float.h"

namespace infini::ops::detail {

template <DataType kDtype>
using Element =
    std::conditional_t<kDtype == DataType::kFloat16, Float16, BFloat16>;

template <DataType kDtype>
HalfFloat<kDtype> HalfFloat<kDtype>::FromFloat(float value) {
  return {Element<kDtype>(value).bits};
}

template <DataType kDtype>
float HalfFloat<kDtype>::ToFloat() const {
  return static_cast<float>(BitCast<Element<kDtype>>(bits));
}

template struct HalfFloat<DataType::kFloat16>;
template struct HalfFloat<DataType::kBFloat16>;

}  // namespace infini::ops::detail
