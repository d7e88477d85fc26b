#ifndef INFINI_OPS_ERROR_H_
#define INFINI_OPS_ERROR_H_

#include <stdexcept>
#include <string>

#include "infini/ops/export.h"

namespace infini::ops {

// What every failed call throws. A refused call has written nothing.
class INFINI_OPS_API Error : public std::runtime_error {
 public:
  enum class Code {
    kInvalidType,   // A wrong dtype. Python's `TypeError`.
    kInvalidValue,  // A wrong shape, device, slot or index. `ValueError`.
    kUnsupported,   // Valid, but beyond this slot. `NotImplementedError`.
    kBackend,       // A driver or a library failed. `RuntimeError`.
  };

  Error(Code code, const std::string& message)
      : std::runtime_error(message), code_(code) {}

  Code code() const { return code_; }

 private:
  Code code_;
};

}  // namespace infini::ops

#endif  // INFINI_OPS_ERROR_H_
