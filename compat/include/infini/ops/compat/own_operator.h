#ifndef INFINI_OPS_COMPAT_OWN_OPERATOR_H_
#define INFINI_OPS_COMPAT_OWN_OPERATOR_H_

// An operator that a program defines: a class `Op` that derives from
// `Operator<Op>`, with specializations for devices and slots.

#include <cstddef>
#include <memory>
#include <string>
#include <type_traits>
#include <vector>

#include "infini/ops/operator.h"
#include "infini/ops/specializations.h"

namespace infini::ops::detail {

template <typename First, typename... Rest>
Device DeviceOfFirstTensor(const First& first, const Rest&... rest) {
  if constexpr (std::is_convertible_v<const First&, Tensor>) {
    return Tensor(first).device();
  } else if constexpr (std::is_convertible_v<const First&, Span<Tensor>>) {
    const Span<Tensor> tensors = first;
    if (!tensors.empty()) return tensors.front().device();
    throw Error(Error::Code::kInvalidValue, "expected at least one tensor");
  } else {
    return DeviceOfFirstTensor(rest...);
  }
}

// No return type is deduced from the specializations, so they may follow a call
// in its file.
template <typename Op>
struct OwnOperator {
  template <typename... Arguments>
  static std::unique_ptr<Operator<Op>> Make(const Config* given,
                                            const Arguments&... arguments) {
    const Device device = DeviceOfFirstTensor(arguments...);
    const std::unique_ptr<Config> config =
        given ? given->Clone() : Config::Automatic().Clone();
    const std::size_t slot = config->implementation_index();
    std::unique_ptr<Operator<Op>> made;
    ForEachSpecialization<Op>([&](auto place) {
      using Place = decltype(place);
      if (made || Place::kDevice != device.type() ||
          (slot != Place::kSlot && slot != Config::kAutomatic))
        return;
      made = std::make_unique<typename Place::Implementation>(arguments...);
      config->set_implementation_index(Place::kSlot);
      made->set_config(*config);
      made->set_handle(Handle());
    });
    if (made) return made;
    const std::string which =
        slot == Config::kAutomatic ? "" : " in slot " + std::to_string(slot);
    throw Error(Error::Code::kInvalidValue,
                "the operator has no implementation" + which + " on " +
                    device.ToString());
  }

  template <typename... Arguments>
  static auto Call(const Handle& handle, const Config& config,
                   const Arguments&... arguments) {
    return (*Make(&config, arguments...))(handle, arguments...);
  }

  template <typename... Arguments, IfNoLeading<Handle, Arguments...> = true>
  static auto Call(const Arguments&... arguments) {
    return (*Make(nullptr, arguments...))(arguments...);
  }

  static std::vector<std::size_t> active_implementation_indices(
      Device::Type platform) {
    std::vector<std::size_t> slots;
    ForEachSpecialization<Op>([&](auto place) {
      using Place = decltype(place);
      if (Place::kDevice == platform) slots.push_back(Place::kSlot);
    });
    return slots;
  }
};

}  // namespace infini::ops::detail

#endif  // INFINI_OPS_COMPAT_OWN_OPERATOR_H_
