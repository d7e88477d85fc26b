#ifndef INFINI_OPS_NATIVE_NVIDIA_CUBLASLT_H_
#define INFINI_OPS_NATIVE_NVIDIA_CUBLASLT_H_

// cuBLASLt, opened on first use. Loading it with the library would slow every
// import, and would force our copy on a torch that is imported later.

#include <cublasLt.h>

#include "core/context.h"

namespace infini::ops::nvidia {

struct CublasLt {
  static const CublasLt& Get();

  cublasLtHandle_t HandleOf(const Context& context) const;
  void Check(cublasStatus_t status, const char* action) const;

  decltype(&cublasLtCreate) create;
  decltype(&cublasLtGetStatusString) status_string;
  decltype(&cublasLtMatmulDescInit_internal) init_operation;
  decltype(&cublasLtMatmulDescSetAttribute) set_operation;
  decltype(&cublasLtMatrixLayoutInit_internal) init_layout;
  decltype(&cublasLtMatrixLayoutSetAttribute) set_layout;
  decltype(&cublasLtMatmulPreferenceInit_internal) init_preference;
  decltype(&cublasLtMatmulPreferenceSetAttribute) set_preference;
  decltype(&cublasLtMatmulAlgoGetHeuristic) choose_algorithm;
  decltype(&cublasLtMatmul) multiply;
};

}  // namespace infini::ops::nvidia

#endif  // INFINI_OPS_NATIVE_NVIDIA_CUBLASLT_H_
