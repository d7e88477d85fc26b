#include "native/cuda/scratch.h"
#include "ops/matmul/unfused.h"

namespace infini::ops::cuda {

void Add(const Context& context, const AddArgs& args);
void Linear(const Context& context, const LinearArgs& args);
void RmsNorm(const Context& context, const RmsNormArgs& args);
void SiluAndMul(const Context& context, const SiluAndMulArgs& args);

void FusedLinear(const Context& context, const FusedLinearArgs& args) {
  Scratch scratch(context);
  char* const bytes = scratch.Take<char>(LinearSteps::ScratchBytes(args));
  LinearSteps{RmsNorm, Linear, SiluAndMul, Add}.Run(scratch.Remainder(), args,
                                                    bytes);
}

}  // namespace infini::ops::cuda
