#ifndef INFINI_OPS_OPERATOR_H_
#define INFINI_OPS_OPERATOR_H_

// What the generated operator classes are made of.

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "infini/ops/config.h"
#include "infini/ops/handle.h"
#include "infini/ops/tensor.h"

namespace infini::ops {

// Everything about a call but the operator's own arguments.
struct CallOptions {
  enum class Mode {
    kCall,      // Check, trace and run.
    kPrepared,  // Check and run.
    kCheck,     // Check only.
  };

  Mode mode = Mode::kCall;
  // Unset: the lowest active slot of the first tensor's device.
  std::optional<std::size_t> slot;
  // Null: the default stream and no workspace.
  const Handle* handle = nullptr;
};

// The shape, dtype and device of each output, as views of no memory. An
// optional output that the arguments do not ask for is unset.
using Outputs = std::vector<std::optional<Tensor>>;

namespace detail {

// `Owner` if it is a caller's tensor type that can allocate.
template <typename Owner>
using IfAllocates = decltype(Owner(
    Owner::Empty(Tensor::Shape(), std::declval<const Owner&>().dtype(),
                 std::declval<const Owner&>().device())));

template <typename Owner>
Owner Allocate(const Owner& beside, const Outputs& outputs) {
  const Tensor& spec = *outputs.front();
  return Owner::Empty(
      Tensor::Shape(spec.shape()),
      static_cast<std::decay_t<decltype(beside.dtype())>>(spec.dtype()),
      beside.device());
}

}  // namespace detail

// The base of operator `Op`. Its specializations for a device and a slot are
// users' own implementations.
template <typename Op, Device::Type kDevice = Device::Type::kCount,
          std::size_t kSlot = 0>
class Operator {
 public:
  virtual ~Operator() = default;

  // Checks the arguments and returns an operator to call with their like.
  template <typename First, typename... Rest>
  static std::unique_ptr<Op> Make(const First& first, const Rest&... rest) {
    if constexpr (std::is_base_of_v<Config, First>) {
      return Prepare(first.implementation_index(), rest...);
    } else {
      return Prepare(std::nullopt, first, rest...);
    }
  }

  // Calls keep nothing for each shape, so there is nothing to drop.
  static void clear_cache() {}

  // No call requires a workspace; see `Handle`.
  virtual std::size_t workspace_size_in_bytes() const { return 0; }

  // For users' implementations: called before `operator()` with the caller's
  // handle.
  void set_handle(const Handle& handle) {
    handle_ = handle;
    stream_ = handle.stream();
    workspace_ = handle.workspace();
    workspace_size_in_bytes_ = handle.workspace_size_in_bytes();
  }

 protected:
  CallOptions PreparedOptions(const Handle& handle) const {
    if (!is_prepared_) {
      // It would be dispatched to itself again.
      throw Error(Error::Code::kUnsupported,
                  "the user's implementation does not override this overload");
    }
    return {CallOptions::Mode::kPrepared, slot_, &handle};
  }

  Handle handle_;
  void* stream_ = nullptr;
  void* workspace_ = nullptr;
  std::size_t workspace_size_in_bytes_ = 0;

 private:
  template <typename... Arguments>
  static std::unique_ptr<Op> Prepare(std::optional<std::size_t> slot,
                                     const Arguments&... arguments) {
    Op::Invoke({CallOptions::Mode::kCheck, slot}, arguments...);
    std::unique_ptr<Op> prepared(new Op);
    prepared->slot_ = slot;
    prepared->is_prepared_ = true;
    return prepared;
  }

  std::optional<std::size_t> slot_;
  bool is_prepared_ = false;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATOR_H_
