// A block for each slice of a row. Bound by memory, or by long histories.

#include "native/cuda/ops/sampling/adjuster.cuh"

namespace infini::ops::cuda {

namespace {

__global__ void __launch_bounds__(kSliceThreads, kResidentSlices)
    AdjustKernel(const INFINI_OPS_GRID_CONSTANT Adjuster adjuster,
                 const SliceGrid grid) {
  const Slice slice = grid.Own();
  Adjuster::ClearNotes();
  AwaitEarlierKernels();
  Quad quads[kSteps];
  FloatRun(adjuster.rows(), slice.row).FetchStretch(quads, slice.stretch());
  adjuster.TakeNotes(slice);
  __syncthreads();
  adjuster.Apply(slice, quads);
}

}  // namespace

void AdjustLogits(const Context& context, const AdjustLogitsArgs& args) {
  Scratch scratch(context);
  const SliceGrid grid(Extent(args.logits, 1));
  Launch<AdjustKernel>(context, grid.For(Extent(args.logits, 0)),
                       Adjuster(context, scratch, args), grid);
}

}  // namespace infini::ops::cuda
