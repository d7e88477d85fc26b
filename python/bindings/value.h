#ifndef INFINI_OPS_PYTHON_BINDINGS_VALUE_H_
#define INFINI_OPS_PYTHON_BINDINGS_VALUE_H_

#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <variant>
#include <vector>

#include "infini/ops/scalar.h"
#include "infini/ops/tensor.h"

namespace infini::ops::python {

// One argument, read from Python. The members that its kind uses are set.
struct Value {
  Value() {}  // NOLINT(modernize-use-equals-default): zeroes nothing large.

  // `Type` is the parameter's type in the operator's `Args`.
  template <typename Type>
  decltype(auto) As() const {
    return Get(static_cast<std::decay_t<Type>*>(nullptr));
  }

  template <typename Type>
  Type Or(Type fallback) const {
    return present ? As<Type>() : fallback;
  }

  bool present = false;
  bool read_only = false;
  std::optional<Tensor> tensor;
  int64_t integer = 0;
  Scalar number = 0.0;
  std::string_view text;
  std::variant<std::monostate, Dims<int64_t>, std::vector<int64_t>,
               std::vector<std::vector<int64_t>>, std::vector<double>,
               std::vector<Tensor>, std::vector<std::optional<Tensor>>>
      list;

 private:
  const Tensor& Get(Tensor* /*tag*/) const { return *tensor; }
  const std::optional<Tensor>& Get(std::optional<Tensor>* /*tag*/) const {
    return tensor;
  }
  bool Get(bool* /*tag*/) const { return integer != 0; }
  int Get(int* /*tag*/) const { return static_cast<int>(integer); }
  int64_t Get(int64_t* /*tag*/) const { return integer; }
  uint64_t Get(uint64_t* /*tag*/) const {
    return static_cast<uint64_t>(integer);
  }
  float Get(float* /*tag*/) const { return static_cast<float>(number); }
  double Get(double* /*tag*/) const { return number; }
  Scalar Get(Scalar* /*tag*/) const { return number; }
  DataType Get(DataType* /*tag*/) const {
    return static_cast<DataType>(integer);
  }
  std::string_view Get(std::string_view* /*tag*/) const { return text; }
  template <typename T>
  Span<T> Get(Span<T>* /*tag*/) const {
    if constexpr (std::is_same_v<T, int64_t>) {
      if (const auto* few = std::get_if<Dims<T>>(&list)) return *few;
    }
    return std::get<std::vector<T>>(list);
  }

  template <typename T>
  std::optional<T> Get(std::optional<T>* /*tag*/) const {
    if (!present) return std::nullopt;
    return As<T>();
  }

  template <typename Number>
  TensorOr<Number> Get(TensorOr<Number>* /*tag*/) const {
    if (tensor) return *tensor;
    return As<std::optional<Number>>();
  }
};

}  // namespace infini::ops::python

#endif  // INFINI_OPS_PYTHON_BINDINGS_VALUE_H_
