#ifndef INFINI_OPS_NATIVE_CPU_SUBNORMALS_H_
#define INFINI_OPS_NATIVE_CPU_SUBNORMALS_H_

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

namespace infini::ops::cpu {

// While it lives, this thread's subnormal results are 0 on x86, where Intel's
// cores take a microcode assist for each.
class FlushToZero {
#ifdef __x86_64__
 public:
  FlushToZero() { _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON); }
  ~FlushToZero() { _MM_SET_FLUSH_ZERO_MODE(mode_); }

 private:
  unsigned mode_ = _MM_GET_FLUSH_ZERO_MODE();
#endif
};

}  // namespace infini::ops::cpu

#endif  // INFINI_OPS_NATIVE_CPU_SUBNORMALS_H_
