// Stands in for InfiniRT's header, at a version that has eight device types.

#ifndef INFINI_OPS_TESTS_CPP_STAND_INS_INFINI_RT_H_
#define INFINI_OPS_TESTS_CPP_STAND_INS_INFINI_RT_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <vector>

namespace infini::rt {

enum class DataType : std::int8_t { kInt32 = 2, kFloat32 = 10, kFloat64 };

struct Device {
  enum class Type { kCpu, kNvidia, kCount = 8 };

  Type type() const { return kind; }
  int index() const { return number; }

  Type kind = Type::kCpu;
  int number = 0;
};

// Of a vector of floats.
struct TensorView {
  struct Shape : std::vector<std::size_t> {
    using vector::vector;
  };
  using Strides = std::array<std::ptrdiff_t, 1>;

  const void* data() const { return values; }
  Shape shape() const { return {size}; }
  Strides strides() const { return {1}; }
  DataType dtype() const { return DataType::kFloat32; }
  Device device() const { return {}; }

  float* values;
  std::size_t size;
};

}  // namespace infini::rt

#endif  // INFINI_OPS_TESTS_CPP_STAND_INS_INFINI_RT_H_
