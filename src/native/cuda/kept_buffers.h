// Scratch memory where there is no stream-ordered allocation: plain buffers
// that are kept and lent again, since freeing one would synchronize.

#ifndef INFINI_OPS_NATIVE_CUDA_KEPT_BUFFERS_H_
#define INFINI_OPS_NATIVE_CUDA_KEPT_BUFFERS_H_

#include <cstddef>

#include "native/cuda/scratch.h"

namespace infini::ops::cuda {

// A buffer that is lent during a capture serves only that capture from then on.
Loan BorrowKeptBuffer(const Context& context, std::size_t size);

}  // namespace infini::ops::cuda

#endif  // INFINI_OPS_NATIVE_CUDA_KEPT_BUFFERS_H_
