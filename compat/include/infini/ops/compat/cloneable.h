#ifndef INFINI_OPS_COMPAT_CLONEABLE_H_
#define INFINI_OPS_COMPAT_CLONEABLE_H_

#include <memory>
#include <utility>

namespace infini::ops {

// Gives a subclass of `Config` or `Handle` its `Clone`.
template <typename Base, typename Derived>
class Cloneable : public Base {
 public:
  using Base::Base;

  auto Clone() const -> decltype(std::declval<const Base&>().Clone()) override {
    return std::make_unique<Derived>(static_cast<const Derived&>(*this));
  }
};

}  // namespace infini::ops

#endif  // INFINI_OPS_COMPAT_CLONEABLE_H_
