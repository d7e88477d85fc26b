#ifndef INFINI_OPS_DEVICE_H_
#define INFINI_OPS_DEVICE_H_

#include <string>
#include <string_view>

#include "infini/ops/export.h"
#include "infini/ops/foreign.h"

namespace infini::ops {

class INFINI_OPS_API Device {
 public:
  enum class Type {
    kCpu,
    kNvidia,
    kCambricon,
    kAscend,
    kMetax,
    kMoore,
    kIluvatar,
    kHygon,
    kThead,
    kMars,
    kCount,
  };

  constexpr Device() = default;
  constexpr Device(Type type, int index = 0) : type_(type), index_(index) {}

  template <typename Theirs, detail::IfStandsFor<Theirs, Type> = true>
  constexpr Device(Theirs type, int index = 0)
      : Device(detail::ToOurs(type), index) {}
  template <typename Theirs, detail::IfStandsFor<Theirs, Device> = true>
  Device(const Theirs& device) : Device(detail::ToOurs(device)) {}

  // Takes a platform's name ("nvidia") or torch's ("cuda"). Throws otherwise.
  static Type TypeFromString(std::string_view name);
  static std::string_view StringFromType(Type type);
  template <typename Theirs, detail::IfStandsFor<Theirs, Type> = true>
  static std::string_view StringFromType(Theirs type) {
    return StringFromType(detail::ToOurs(type));
  }

  constexpr Type type() const { return type_; }
  constexpr int index() const { return index_; }

  // For example "nvidia:0".
  std::string ToString() const;

  constexpr bool operator==(const Device& other) const {
    return type_ == other.type_ && index_ == other.index_;
  }
  constexpr bool operator!=(const Device& other) const {
    return !(*this == other);
  }

 private:
  Type type_ = Type::kCpu;
  int index_ = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_DEVICE_H_
