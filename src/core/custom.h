// Users' own implementations: specializations of `Operator<Op, device, slot>`.

#ifndef INFINI_OPS_CORE_CUSTOM_H_
#define INFINI_OPS_CORE_CUSTOM_H_

#include <initializer_list>
#include <type_traits>
#include <utility>

#include "core/dispatch.h"

namespace infini::ops {

template <typename Op, Device::Type kDevice, std::size_t kSlot>
inline constexpr bool kIsSpecialized =
    std::is_base_of_v<Op, Operator<Op, kDevice, kSlot>>;

// The given implementations and the specializations, by ascending slot.
// `Adapter::Run<Custom>` is the kernel of each specialization.
template <typename Op, typename Adapter>
class CustomTable {
 public:
  constexpr explicit CustomTable(std::initializer_list<Implementation> given) {
    AddAll(given, std::make_index_sequence<kSlotCount * kPlatforms>());
  }

  constexpr const Implementation* data() const { return rows_; }
  constexpr std::size_t size() const { return size_; }

 private:
  static constexpr auto kPlatforms =
      static_cast<std::size_t>(Device::Type::kCount);

  template <std::size_t... kPlace>
  constexpr void AddAll(std::initializer_list<Implementation> given,
                        std::index_sequence<kPlace...> /*places*/) {
    [[maybe_unused]] const bool added[] = {
        Add<static_cast<Device::Type>(kPlace % kPlatforms),
            kPlace / kPlatforms>(given)...};
  }

  template <Device::Type kDevice, std::size_t kSlot>
  constexpr bool Add(std::initializer_list<Implementation> given) {
    if constexpr (kIsSpecialized<Op, kDevice, kSlot>) {
      rows_[size_++] = {kDevice, kSlot,
                        Adapter::template Run<Operator<Op, kDevice, kSlot>>};
    }
    for (const Implementation& row : given) {
      if (row.platform == kDevice && row.slot == kSlot) rows_[size_++] = row;
    }
    return true;
  }

  Implementation rows_[2 * kSlotCount] = {};
  std::size_t size_ = 0;
};

// Reaches the constructor that `using Op::Op` inherits, which is protected.
template <typename Custom>
struct Constructible : Custom {
  template <typename... Arguments>
  explicit Constructible(const Arguments&... arguments)
      : Custom(arguments...) {}
};

// Runs `Custom` if it has an `operator()` for these arguments.
template <typename Custom, typename... Arguments>
bool TryCustom([[maybe_unused]] const Context& context,
               [[maybe_unused]] Arguments... arguments) {
  if constexpr (std::is_invocable_v<Custom&, Arguments&...>) {
    std::conditional_t<std::is_constructible_v<Custom, Arguments&...>, Custom,
                       Constructible<Custom>>
    custom(arguments...);
    Handle handle;
    handle.set_stream(context.stream);
    handle.set_workspace(context.workspace);
    handle.set_workspace_size_in_bytes(context.workspace_size);
    custom.set_handle(handle);
    custom(arguments...);
    return true;
  } else {
    return false;
  }
}

[[noreturn]] inline void FailToFindOverload() {
  throw Error(
      Error::Code::kUnsupported,
      "the user's implementation has no `operator()` for these arguments");
}

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_CUSTOM_H_
