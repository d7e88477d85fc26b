// A call's function and arguments, by ATen's names.

#ifndef INFINI_OPS_TORCH_ATEN_NAMED_STACK_H_
#define INFINI_OPS_TORCH_ATEN_NAMED_STACK_H_

#include <ATen/core/Tensor.h>
#include <ATen/core/function_schema.h>
#include <ATen/core/stack.h>

#include <algorithm>
#include <string_view>

namespace infini::ops::aten {

// The function's name without `aten::`.
inline std::string_view BaseName(const c10::FunctionSchema& schema) {
  return std::string_view(schema.name()).substr(sizeof("aten::") - 1);
}

// Whether that name starts with one of `stems`.
inline bool IsNamedAfter(const c10::FunctionSchema& schema,
                         std::initializer_list<std::string_view> stems) {
  return std::any_of(stems.begin(), stems.end(), [&](std::string_view stem) {
    return BaseName(schema).starts_with(stem);
  });
}

struct NamedStack {
  c10::IValue& operator[](const char* name) const {
    return stack[schema.argumentIndexWithName(name).value()];
  }

  // False for a parameter that is `None`, or that this overload lacks.
  bool Has(const char* name) const {
    const auto index = schema.argumentIndexWithName(name);
    return index && !stack[*index].isNone();
  }

  const at::Tensor& tensor(const char* name) const {
    return (*this)[name].toTensor();
  }

  const c10::FunctionSchema& schema;
  torch::jit::Stack& stack;
};

}  // namespace infini::ops::aten

#endif  // INFINI_OPS_TORCH_ATEN_NAMED_STACK_H_
