#ifndef INFINI_OPS_CORE_HOST_BUFFER_H_
#define INFINI_OPS_CORE_HOST_BUFFER_H_

#include <cstddef>
#include <memory>

namespace infini::ops {

// Memory that is kept from call to call, since fresh pages cost a fault each.
class HostBuffer {
 public:
  // Aligned to a cache line, and not initialized. Growing loses the contents.
  void* Reserve(std::size_t size) {
    if (size > capacity_) {
      lines_.reset(new Line[size / sizeof(Line) + 1]);
      capacity_ = size;
    }
    return lines_.get();
  }

  std::size_t capacity() const { return capacity_; }

 private:
  struct alignas(64) Line {
    char bytes[64];
  };

  std::unique_ptr<Line[]> lines_;
  std::size_t capacity_ = 0;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_CORE_HOST_BUFFER_H_
