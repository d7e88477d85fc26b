#include "torch/aten/stack.h"

#include <ATen/core/Reduction.h>

#include <cmath>
#include <vector>

#include "core/fail.h"
#include "torch/aten/named_stack.h"
#include "torch/aten/safeguards.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {
namespace {

struct Boxer {
  c10::IValue operator()(std::monostate /*none*/) const { return {}; }
  c10::IValue operator()(bool value) const { return value; }
  c10::IValue operator()(int64_t value) const { return value; }
  c10::IValue operator()(double value) const { return value; }
  c10::IValue operator()(DataType dtype) const { return ToTorch(dtype); }
  c10::IValue operator()(std::string_view text) const {
    return std::string(text);
  }
  c10::IValue operator()(const Tensor* tensor) const {
    return ToTorch(*tensor);
  }

  template <typename T>
  c10::IValue operator()(Span<T> items) const {
    if constexpr (std::is_arithmetic_v<T>) {
      return std::vector<T>(items);
    } else if constexpr (std::is_same_v<T, Tensor>) {
      c10::List<at::Tensor> list;
      for (const T& item : items) list.push_back(ToTorch(item));
      return list;
    } else {
      c10::List<Optional<at::Tensor>> list;
      for (const T& item : items)
        list.push_back(item ? ToTorch(*item) : Optional<at::Tensor>());
      return list;
    }
  }
};

bool IsScalar(const c10::Argument& parameter) {
  const auto* optional = parameter.type()->castRaw<c10::OptionalType>();
  return (optional ? optional->getElementType() : parameter.type())->kind() ==
         c10::TypeKind::NumberType;
}

bool HoldsIntegers(const c10::IValue& value) {
  return value.isTensor() &&
         c10::isIntegralType(value.toTensor().scalar_type(), true);
}

// ATen wraps an integer `other` round into the dtype of `self`. Only arithmetic
// that wraps anyway is none the worse for that.
bool WouldWrapWrongly(const NamedStack& call, double other) {
  const at::Tensor& input = call.stack.front().toTensor();
  if (input.scalar_type() == at::kBool) return false;  // It is promoted.
  const double range = std::exp2(8 * input.element_size());
  const double least = input.is_signed() ? -range / 2 : 0;
  if (least <= other && other < least + range) return false;
  return !IsNamedAfter(call.schema, {"add", "bitwise_", "mul", "sub"}) ||
         (call.Has("out") && call.tensor("out").dtype() != input.dtype());
}

// Our scalars may be doubles, with which ATen would compute in floating point.
// Between integer inputs and outputs, whole ones count as integers.
void NarrowScalars(const c10::FunctionSchema& schema,
                   torch::jit::Stack& stack) {
  if (!HoldsIntegers(stack.front())) return;
  if (schema.arguments().back().is_out() && !HoldsIntegers(stack.back()))
    return;
  const bool is_bool = stack.front().toTensor().scalar_type() == at::kBool;
  for (size_t i = 0; i < stack.size(); ++i) {
    if (!stack[i].isDouble() || !IsScalar(schema.arguments()[i])) continue;
    const double value = stack[i].toDouble();
    if (schema.arguments()[i].name() == "other" &&
        WouldWrapWrongly({schema, stack}, value))
      continue;
    if (is_bool && (value == 0 || value == 1)) {
      stack[i] = value == 1;
    } else if (std::trunc(value) == value && std::abs(value) < 0x1p63) {
      stack[i] = static_cast<int64_t>(value);
    }
  }
}

// uint8 may stand for bool.
void ViewMaskAsBool(std::string_view name, c10::IValue& value) {
  if ((name == "mask" || name == "condition") &&
      value.toTensor().scalar_type() == at::kByte) {
    value = value.toTensor().view(at::kBool);
  }
}

// As in torch, one number stands for all of a list whose length is fixed.
void RepeatLoneInteger(const c10::Argument& parameter, c10::IValue& value) {
  if (parameter.N() && value.isIntList() && value.toIntList().size() == 1)
    value = std::vector<int64_t>(*parameter.N(), value.toIntList().get(0));
}

bool IsReducedLoss(Arguments arguments) {
  const Argument* const reduction = Find(arguments, "reduction");
  return reduction != nullptr && Find(arguments, "self") != nullptr &&
         std::holds_alternative<int64_t>(reduction->value) &&
         std::get<int64_t>(reduction->value) != at::Reduction::None;
}

}  // namespace

const Tensor& TensorNamed(Arguments arguments, std::string_view name) {
  return *std::get<const Tensor*>(Find(arguments, name)->value);
}

at::Tensor OutputNamed(Arguments arguments, std::string_view name) {
  const Tensor& out = TensorNamed(arguments, name);
  // ATen shrinks such an output to its first element, and callers rely on it.
  if (name == "out" && IsReducedLoss(arguments) && out.numel() > 0 &&
      out.shape() == TensorNamed(arguments, "self").shape()) {
    return ToTorch(
        Tensor(out.data(), Tensor::Shape(), out.dtype(), out.device()));
  }
  return ToTorch(out);
}

const Argument* Find(Arguments arguments, std::string_view name) {
  for (const Argument& argument : arguments) {
    if (name == argument.name) return &argument;
  }
  return nullptr;
}

torch::jit::Stack MakeStack(const c10::FunctionSchema& schema,
                            Arguments arguments) {
  torch::jit::Stack stack;
  stack.reserve(schema.arguments().size());
  for (const c10::Argument& parameter : schema.arguments()) {
    if (parameter.is_out()) {
      stack.emplace_back(OutputNamed(arguments, parameter.name()));
      continue;
    }
    const Argument* const given = Find(arguments, parameter.name());
    stack.push_back(given ? std::visit(Boxer(), given->value)
                          : parameter.default_value().value());
    ViewMaskAsBool(parameter.name(), stack.back());
    RepeatLoneInteger(parameter, stack.back());
  }
  NarrowScalars(schema, stack);
  Safeguard(schema, stack);
  return stack;
}

void RequireFits(std::string_view name, const at::Tensor& out,
                 const at::Tensor& result) {
  const auto shape = [](const at::Tensor& tensor) {
    return Span<int64_t>(tensor.sizes());
  };
  Require(shape(out) == shape(result), "`", name == "self" ? "input" : name,
          "` must have shape ", shape(result), ", got ", shape(out));
  if (!c10::canCast(result.scalar_type(), out.scalar_type())) {
    FailType("`", name, "` must have a dtype that holds ",
             c10::toString(result.scalar_type()), ", got ",
             c10::toString(out.scalar_type()));
  }
}

}  // namespace infini::ops::aten
