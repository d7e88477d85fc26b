#ifndef INFINI_OPS_SPECIALIZATIONS_H_
#define INFINI_OPS_SPECIALIZATIONS_H_

// Finding users' implementations: specializations of `Operator<Op, device,
// slot>`.

#include <cstddef>
#include <type_traits>
#include <utility>

#include "infini/ops/operator.h"

namespace infini::ops::detail {

template <typename Op, Device::Type kDevice, std::size_t kSlot>
inline constexpr bool kIsSpecialized =
    std::is_base_of_v<Op, Operator<Op, kDevice, kSlot>>;

inline constexpr auto kPlatformCount =
    static_cast<std::size_t>(Device::Type::kCount);

template <typename Op, std::size_t kIndex>
struct Place {
  static constexpr auto kDevice =
      static_cast<Device::Type>(kIndex % kPlatformCount);
  static constexpr std::size_t kSlot = kIndex / kPlatformCount;
  using Implementation = Operator<Op, kDevice, kSlot>;
};

template <typename Op, std::size_t kIndex, typename Visitor>
constexpr bool VisitIfSpecialized(Visitor& visitor) {
  using Here = Place<Op, kIndex>;
  if constexpr (kIsSpecialized<Op, Here::kDevice, Here::kSlot>) visitor(Here());
  return true;
}

template <typename Op, typename Visitor, std::size_t... kIndex>
constexpr void VisitPlaces(Visitor& visitor,
                           std::index_sequence<kIndex...> /*places*/) {
  // A fold of this length would pass clang's limit on nesting.
  [[maybe_unused]] const bool visited[] = {
      VisitIfSpecialized<Op, kIndex>(visitor)...};
}

// Calls `visitor` with the `Place` of each, by ascending slot.
template <typename Op, typename Visitor>
constexpr void ForEachSpecialization(Visitor visitor) {
  VisitPlaces<Op>(visitor,
                  std::make_index_sequence<kSlotCount * kPlatformCount>());
}

}  // namespace infini::ops::detail

#endif  // INFINI_OPS_SPECIALIZATIONS_H_
