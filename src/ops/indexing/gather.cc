#include "ops/indexing/gather.h"

#include "ops/checks.h"

namespace infini::ops {
namespace {

LoopNest<3> Walk(const Tensor& source, size_t dim, const Tensor& index,
                 const Tensor& out) {
  Tensor::Strides source_strides(out.ndim());
  Tensor::Strides index_strides(out.ndim());
  for (size_t i = 0; i < out.ndim(); ++i) {
    if (i < dim) {
      source_strides[i] = source.strides()[i];
    } else if (i < dim + index.ndim()) {
      index_strides[i] = index.strides()[i - dim];
    } else {
      source_strides[i] = source.strides()[i + 1 - index.ndim()];
    }
  }
  return {out.shape(), {out.strides(), source_strides, index_strides}};
}

Tensor AtLeastVector(const Tensor& tensor) {
  return tensor.ndim() == 0 ? Unsqueeze(tensor, 0) : tensor;
}

}  // namespace

SliceGather::SliceGather(const Tensor& source, int64_t dim, const Tensor& index,
                         const Tensor& out)
    : nest(Walk(source, dim, index, out)),
      out(out.data()),
      source(source.data()),
      index(index),
      slice_count(Extent(source, dim)),
      slice_stride(source.stride(dim)),
      dtype(out.dtype()) {}

SliceGather SelectSlices(const Tensor& input, int64_t dim, const Tensor& index,
                         const Tensor& out) {
  return {AtLeastVector(input), rules::WrapDim(dim, input),
          AtLeastVector(index), AtLeastVector(out)};
}

}  // namespace infini::ops
