#include <dlfcn.h>

#include "core/fail.h"
#include "native/cuda/devices.h"
#include "native/nvidia/cublaslt.h"

namespace infini::ops::nvidia {

namespace {

// By name first, which finds the copy that the process already has.
void* Open() {
  const std::string name = Format("libcublasLt.so.", CUBLAS_VER_MAJOR);
  for (const std::string& path :
       {name, Format(INFINI_OPS_CUDA_LIBRARY_DIR "/", name)}) {
    if (void* library = dlopen(path.c_str(), RTLD_NOW)) return library;
  }
  FailBackend("cannot load ", name, "; put its folder on LD_LIBRARY_PATH (",
              dlerror(), ")");
}

CublasLt Load() {
  void* const library = Open();
  const auto find = [&](auto& function, const char* name) {
    function = reinterpret_cast<std::decay_t<decltype(function)>>(
        dlsym(library, name));
    if (function == nullptr) FailBackend("cuBLASLt has no ", name);
  };
  CublasLt api{};
  find(api.create, "cublasLtCreate");
  find(api.status_string, "cublasLtGetStatusString");
  find(api.init_operation, "cublasLtMatmulDescInit_internal");
  find(api.set_operation, "cublasLtMatmulDescSetAttribute");
  find(api.init_layout, "cublasLtMatrixLayoutInit_internal");
  find(api.set_layout, "cublasLtMatrixLayoutSetAttribute");
  find(api.init_preference, "cublasLtMatmulPreferenceInit_internal");
  find(api.set_preference, "cublasLtMatmulPreferenceSetAttribute");
  find(api.choose_algorithm, "cublasLtMatmulAlgoGetHeuristic");
  find(api.multiply, "cublasLtMatmul");
  return api;
}

}  // namespace

const CublasLt& CublasLt::Get() {
  static const CublasLt kApi = Load();
  return kApi;
}

cublasLtHandle_t CublasLt::HandleOf(const Context& context) const {
  static cuda::PerDevice<cublasLtHandle_t> handles;
  return handles.Get(context, [&] {
    cublasLtHandle_t handle = nullptr;
    Check(create(&handle), "starting cuBLASLt");
    return handle;
  });
}

void CublasLt::Check(cublasStatus_t status, const char* action) const {
  if (status != CUBLAS_STATUS_SUCCESS) {
    FailBackend(action, " failed: ", status_string(status));
  }
}

}  // namespace infini::ops::nvidia
