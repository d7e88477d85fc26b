#ifndef INFINI_OPS_DATA_TYPE_H_
#define INFINI_OPS_DATA_TYPE_H_

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "infini/ops/error.h"
#include "infini/ops/foreign.h"

namespace infini::ops {

enum class DataType : std::int8_t {
  kInt8,
  kInt16,
  kInt32,
  kInt64,
  kUInt8,
  kUInt16,
  kUInt32,
  kUInt64,
  kFloat16,
  kBFloat16,
  kFloat32,
  kFloat64,
  kBool,
  kFloat8E4M3,
  kFloat8E5M2,
};

inline constexpr std::size_t kDataTypeCount = 15;

namespace detail {

template <typename Value>
struct ByDataType {
  constexpr Value at(DataType dtype) const {
    const auto index = static_cast<std::size_t>(dtype);
    if (index >= kDataTypeCount) {
      throw Error(Error::Code::kInvalidType,
                  "unknown dtype " + std::to_string(static_cast<int>(dtype)));
    }
    return values[index];
  }
  template <typename Theirs, IfStandsFor<Theirs, DataType> = true>
  constexpr Value at(Theirs dtype) const {
    return at(ToOurs(dtype));
  }

  std::array<Value, kDataTypeCount> values;
};

}  // namespace detail

inline constexpr detail::ByDataType<std::size_t> kDataTypeToSize{
    {1, 2, 4, 8, 1, 2, 4, 8, 2, 2, 4, 8, 1, 1, 1}};

inline constexpr detail::ByDataType<std::string_view> kDataTypeToDesc{
    {"int8", "int16", "int32", "int64", "uint8", "uint16", "uint32", "uint64",
     "float16", "bfloat16", "float32", "float64", "bool", "float8_e4m3fn",
     "float8_e5m2"}};

namespace detail {

struct DataTypeByName {
  constexpr DataType at(std::string_view name) const {
    for (std::size_t i = 0; i < kDataTypeCount; ++i) {
      if (kDataTypeToDesc.values[i] == name) return static_cast<DataType>(i);
    }
    throw Error(Error::Code::kInvalidType,
                "unknown dtype " + std::string(name));
  }
};

}  // namespace detail

inline constexpr detail::DataTypeByName kStringToDataType{};

}  // namespace infini::ops

#endif  // INFINI_OPS_DATA_TYPE_H_
