// Calling ATen functions through the dispatcher, with arguments by name. The
// generated callers then need none of torch's headers, and outlive parameters
// that a later torch adds.

#ifndef INFINI_OPS_TORCH_ATEN_FUNCTION_H_
#define INFINI_OPS_TORCH_ATEN_FUNCTION_H_

#include <atomic>
#include <initializer_list>
#include <optional>
#include <string_view>
#include <variant>

#include "infini/ops/tensor.h"

namespace c10 {
class OperatorHandle;
}

namespace infini::ops::aten {

// It refers to its value, so it must not outlive the statement that makes it.
struct Argument {
  using Value =
      std::variant<std::monostate, bool, int64_t, double, DataType,
                   std::string_view, Span<int64_t>, Span<double>, const Tensor*,
                   Span<Tensor>, Span<std::optional<Tensor>>>;

  template <typename T>
  Argument(const char* name, const T& given) : name(name), value(given) {}
  Argument(const char* name, const Tensor& tensor)
      : name(name), value(&tensor) {}
  template <typename T>
  Argument(const char* name, const std::optional<T>& given)
      : name(name), value(given ? Argument(name, *given).value : Value()) {}

  const char* name;
  Value value;
};

using Arguments = std::initializer_list<Argument>;

class Function {
 public:
  constexpr Function(const char* name, const char* overload)
      : name_(name), overload_(overload) {}

  // A tensor that it would resize raises. An error leaves every output as it
  // was.
  void Call(Arguments arguments);

  // For a function that works in place: `out` gets what its first argument
  // would have become.
  void CallOnCopy(const Tensor& out, Arguments arguments);

  // For a function that returns its results: they go to the arguments so named.
  void CallForResults(std::initializer_list<const char*> outputs,
                      Arguments arguments);

  const c10::OperatorHandle& handle();

 private:
  const char* name_;
  const char* overload_;
  std::atomic<const c10::OperatorHandle*> handle_{nullptr};
  // Set once it is seen to reshape even a right output as it works.
  std::atomic<bool> reshapes_outputs_{false};
};

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_FUNCTION_H_
