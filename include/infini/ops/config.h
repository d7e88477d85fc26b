#ifndef INFINI_OPS_CONFIG_H_
#define INFINI_OPS_CONFIG_H_

#include <cstddef>
#include <cstdint>
#include <memory>

namespace infini::ops {

// Slots run from 0 to `kSlotCount - 1`.
inline constexpr std::size_t kSlotCount = 32;

// Which implementation a call uses: exactly this slot, 0 unless set.
class Config {
 public:
  virtual ~Config() = default;

  static constexpr std::size_t kAutomatic = SIZE_MAX;

  // The lowest slot that takes the call.
  static Config Automatic() {
    Config config;
    config.set_implementation_index(kAutomatic);
    return config;
  }

  virtual std::unique_ptr<Config> Clone() const {
    return std::make_unique<Config>(*this);
  }

  std::size_t implementation_index() const { return implementation_index_; }
  void set_implementation_index(std::size_t index) {
    implementation_index_ = index;
  }

 private:
  std::size_t implementation_index_ = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_CONFIG_H_
