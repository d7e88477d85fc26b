#ifndef INFINI_OPS_CORE_FAIL_H_
#define INFINI_OPS_CORE_FAIL_H_

// Throwing errors. A message is given in parts and put together only on
// failure. The dispatcher puts the operator's name in front.

#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "infini/ops/error.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

void Append(std::string& text, std::string_view part);
void Append(std::string& text, double part);
void Append(std::string& text, DataType part);
void Append(std::string& text, Device part);
void Append(std::string& text, Span<std::size_t> part);
void Append(std::string& text, Span<std::int64_t> part);

template <typename Integer,
          typename = std::enable_if_t<std::is_integral_v<Integer>>>
void Append(std::string& text, Integer part) {
  text += std::to_string(part);
}

template <typename... Parts>
std::string Format(const Parts&... parts) {
  std::string text;
  (Append(text, parts), ...);
  return text;
}

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(Error::Code code,
                                                 const Parts&... parts) {
  throw Error(code, Format(parts...));
}

template <typename... Parts>
[[noreturn]] void FailType(const Parts&... parts) {
  Fail(Error::Code::kInvalidType, parts...);
}

template <typename... Parts>
[[noreturn]] void FailValue(const Parts&... parts) {
  Fail(Error::Code::kInvalidValue, parts...);
}

template <typename... Parts>
[[noreturn]] void FailUnsupported(const Parts&... parts) {
  Fail(Error::Code::kUnsupported, parts...);
}

template <typename... Parts>
[[noreturn]] void FailBackend(const Parts&... parts) {
  Fail(Error::Code::kBackend, parts...);
}

template <typename... Parts>
void Require(bool condition, const Parts&... parts) {
  if (!condition) FailValue(parts...);
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_FAIL_H_
