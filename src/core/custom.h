// Users' own implementations: specializations of `Operator<Op, device, slot>`.

#ifndef INFINI_OPS_CORE_CUSTOM_H_
#define INFINI_OPS_CORE_CUSTOM_H_

#include <initializer_list>
#include <type_traits>

#include "core/dispatch.h"
#include "infini/ops/specializations.h"

namespace infini::ops {

// The given implementations and the specializations, by ascending slot.
// `Adapter::Run<Custom>` is the kernel of each specialization.
template <typename Op, typename Adapter>
class CustomTable {
 public:
  constexpr explicit CustomTable(std::initializer_list<Implementation> given) {
    for (const Implementation& row : given) Insert(row);
    detail::ForEachSpecialization<Op>([this](auto place) {
      using Place = decltype(place);
      Insert({Place::kDevice, Place::kSlot,
              Adapter::template Run<typename Place::Implementation>});
    });
  }

  constexpr const Implementation* data() const { return rows_; }
  constexpr std::size_t size() const { return size_; }

 private:
  constexpr void Insert(const Implementation& row) {
    std::size_t place = size_++;
    for (; place > 0 && rows_[place - 1].slot > row.slot; --place) {
      rows_[place] = rows_[place - 1];
    }
    rows_[place] = row;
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

template <typename Custom>
struct PlaceOf;

template <typename Base, Device::Type kDevice, std::size_t kIndex>
struct PlaceOf<Operator<Base, kDevice, kIndex>> {
  using Op = Base;
  static constexpr std::size_t kSlot = kIndex;
};

// Whether `Custom` only repeats the library's overload, by `using`.
template <typename Custom, typename Member, typename = void>
inline constexpr bool kOnlyInherits = false;
template <typename Custom, typename Member>
inline constexpr bool kOnlyInherits<
    Custom, Member,
    std::void_t<decltype(std::declval<void(Member)>()(&Custom::operator()))>> =
    true;

// Runs `Custom` if it has an `operator()` of its own for these arguments.
template <typename Custom, typename... Arguments>
bool TryCustom([[maybe_unused]] const Context& context,
               [[maybe_unused]] Arguments... arguments) {
  using Op = typename PlaceOf<Custom>::Op;
  constexpr bool kIsOpen = std::is_constructible_v<Custom, Arguments&...>;
  // A user's own class may serve one overload through another.
  using Callee = std::conditional_t<Op::kIsInLibrary, Custom, Op>;
  using Overload = void (Op::*)(Arguments...) const;
  if constexpr (std::is_invocable_v<Callee&, Arguments&...> &&
                (Op::kIsInLibrary ? !kOnlyInherits<Custom, Overload>
                                  : kIsOpen)) {
    std::conditional_t<kIsOpen, Custom, Constructible<Custom>> custom(
        arguments...);
    const CallOptions& given = *context.options;
    const Handle default_handle;
    Config default_config;
    default_config.set_implementation_index(PlaceOf<Custom>::kSlot);
    custom.Borrow(given.handle ? *given.handle : default_handle,
                  given.config ? *given.config : default_config);
    static_cast<Callee&>(custom)(arguments...);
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
