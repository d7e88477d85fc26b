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
#include "infini/ops/foreign.h"
#include "infini/ops/handle.h"
#include "infini/ops/operator_base.h"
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
  // For users' implementations, which may know the caller's subclass.
  const Config* config = nullptr;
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

template <typename Base, typename... Types>
inline constexpr bool kStartsWith = false;
template <typename Base, typename First, typename... Rest>
inline constexpr bool kStartsWith<Base, First, Rest...> =
    std::is_base_of_v<Base, First>;

template <typename Base, typename... Types>
using IfNoLeading = std::enable_if_t<!kStartsWith<Base, Types...>, bool>;

// Serves an operator that a program has defined; see compat/own_operator.h.
template <typename Op>
struct OwnOperator;

template <typename Op>
using Server = std::conditional_t<Op::kIsInLibrary, Op, OwnOperator<Op>>;

}  // namespace detail

// The base of operator `Op`. Its specializations for a device and a slot are
// users' own implementations. The library's classes hide `Call` and
// `operator()` behind overloads of their own, to which these forward.
template <typename Op, Device::Type kDevice = Device::Type::kCount,
          std::size_t kSlot = 0>
class Operator : public OperatorBase {
 public:
  static constexpr bool kIsInLibrary = false;
  // Whether a call that names no slot goes on to the next if one refuses it.
  static constexpr bool kAutomaticDefault = false;

  // Checks the arguments and returns an operator to call with their like.
  template <typename... Arguments>
  static auto Make(const Config& config, const Arguments&... arguments) {
    return Prepare(&config, Taken<Arguments...>(arguments)...);
  }
  template <typename... Arguments,
            detail::IfNoLeading<Config, Arguments...> = true>
  static auto Make(const Arguments&... arguments) {
    return Prepare(nullptr, Taken<Arguments...>(arguments)...);
  }

  template <typename... Arguments>
  static auto Call(const Handle& handle, const Config& config,
                   const Arguments&... arguments) {
    return detail::Server<Op>::Call(handle, config,
                                    Taken<Arguments...>(arguments)...);
  }
  template <typename... Arguments,
            detail::IfNoLeading<Handle, Arguments...> = true>
  static auto Call(const Arguments&... arguments) {
    return detail::Server<Op>::Call(Taken<Arguments...>(arguments)...);
  }

  template <typename... Arguments>
  auto operator()(const Handle& handle, const Arguments&... arguments) {
    if constexpr (Op::kIsInLibrary) {
      return std::as_const(*this)(handle, arguments...);
    } else {
      set_handle(handle);
      return (*this)(arguments...);
    }
  }
  template <typename... Arguments>
  void operator()(const Handle& handle, const Arguments&... arguments) const {
    self()(handle, Taken<Arguments...>(arguments)...);
  }
  template <typename... Arguments,
            detail::IfNoLeading<Handle, Arguments...> = true>
  auto operator()(const Arguments&... arguments) const {
    return self()(Taken<Arguments...>(arguments)...);
  }

  static std::vector<std::size_t> active_implementation_indices(Device device) {
    return detail::Server<Op>::active_implementation_indices(device.type());
  }

  // What a call that names no slot uses.
  static Config DefaultConfig(Device device) {
    const std::vector<std::size_t> slots =
        active_implementation_indices(device);
    if (slots.empty()) {
      throw Error(Error::Code::kInvalidValue,
                  "the operator has no implementation on " + device.ToString());
    }
    Config config = Config::Automatic();
    if (!Op::kAutomaticDefault) config.set_implementation_index(slots.front());
    return config;
  }

  // Calls keep nothing for each shape, so there is nothing to drop.
  static void clear_cache() {}

 protected:
  CallOptions PreparedOptions(const Handle& handle) const {
    if (!is_prepared_) {
      // It would be dispatched to itself again.
      throw Error(Error::Code::kUnsupported,
                  "the user's implementation does not override this overload");
    }
    return {CallOptions::Mode::kPrepared, SlotOf(config_ptr_.get()), &handle,
            config_ptr_.get()};
  }

 private:
  // One argument of a call, in our types unless `Op` takes the call as it is.
  template <typename... All, typename T>
  static decltype(auto) Taken(const T& argument) {
    constexpr bool kConverts =
        Op::kIsInLibrary || !std::is_invocable_v<const Op&, const All&...>;
    return detail::ToOurs<kConverts>(argument);
  }

  static std::optional<std::size_t> SlotOf(const Config* config) {
    if (config == nullptr) return std::nullopt;
    return config->implementation_index();
  }

  template <typename... Arguments>
  static auto Prepare(const Config* config, const Arguments&... arguments) {
    if constexpr (Op::kIsInLibrary) {
      Op::Invoke({CallOptions::Mode::kCheck, SlotOf(config)}, arguments...);
      std::unique_ptr<Op> prepared(new Op);
      if (config != nullptr) prepared->set_config(*config);
      prepared->is_prepared_ = true;
      return prepared;
    } else {
      return detail::OwnOperator<Op>::Make(config, arguments...);
    }
  }

  const Op& self() const { return static_cast<const Op&>(*this); }

  bool is_prepared_ = false;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_OPERATOR_H_
