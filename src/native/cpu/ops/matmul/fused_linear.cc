#include "native/cpu/scratch.h"
#include "ops/matmul/unfused.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

void Add(const Context& context, const AddArgs& args);
void Linear(const Context& context, const LinearArgs& args);
void RmsNorm(const Context& context, const RmsNormArgs& args);
void SiluAndMul(const Context& context, const SiluAndMulArgs& args);

void FusedLinear(const Context& context, const FusedLinearArgs& args) {
  void* const scratch = ThreadScratchBytes(LinearSteps::ScratchBytes(args),
                                           ScratchUse::kBetweenKernels);
  LinearSteps{RmsNorm, Linear, SiluAndMul, Add}.Run(
      context, args, static_cast<char*>(scratch));
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
