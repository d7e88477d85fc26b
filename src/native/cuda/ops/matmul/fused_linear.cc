#include "native/cuda/ops/matmul/long_sums.h"
#include "native/cuda/scratch.h"
#include "ops/matmul/unfused.h"

namespace infini::ops::cuda {

void Add(const Context& context, const AddArgs& args);
void Linear(const Context& context, const LinearArgs& args);
void RmsNorm(const Context& context, const RmsNormArgs& args);
void SiluAndMul(const Context& context, const SiluAndMulArgs& args);

namespace {

// In float32, no rounding between the steps hides the error of a long sum.
void AccurateLinear(const Context& context, const LinearArgs& args) {
  if (args.out.dtype() != DataType::kFloat32) return Linear(context, args);
  MultiplyInParts(context, Lower(args));
}

}  // namespace

void FusedLinear(const Context& context, const FusedLinearArgs& args) {
  Scratch scratch(context);
  char* const bytes = scratch.Take<char>(LinearSteps::ScratchBytes(args));
  LinearSteps{RmsNorm, AccurateLinear, SiluAndMul, Add}.Run(scratch.Remainder(),
                                                            args, bytes);
}

}  // namespace infini::ops::cuda
