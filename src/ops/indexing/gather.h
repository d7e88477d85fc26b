#ifndef INFINI_OPS_OPS_INDEXING_GATHER_H_
#define INFINI_OPS_OPS_INDEXING_GATHER_H_

// What `embedding` and `index_select` both come down to.

#include "core/element_types.h"
#include "core/loop_nest.h"

namespace infini::ops {

// A walk over `out`. Each element comes from the slice of `source` that its
// index names.
struct SliceGather {
  enum Operand { kOut, kSource, kIndex };

  // `out` has the shape of `source`, with that of `index` in place of `dim`.
  SliceGather(const Tensor& source, int64_t dim, const Tensor& index,
              const Tensor& out);

  LoopNest<3> nest;
  void* out;
  void* source;
  IndexVector index;
  int64_t slice_count;
  int64_t slice_stride;
  DataType dtype;
};

// The same for `index_select`, whose tensors may be 0-d.
SliceGather SelectSlices(const Tensor& input, int64_t dim, const Tensor& index,
                         const Tensor& out);

}  // namespace infini::ops

#endif  // INFINI_OPS_OPS_INDEXING_GATHER_H_
