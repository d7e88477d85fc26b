// A function writes straight into the caller's memory where that is safe: one
// output, apart from the inputs, in a view that throws when it is resized.
// Otherwise it works on copies, which are stored only if all have kept their
// shapes. A direct call that may fail midway is undone from a backup.

#include "torch/aten/function.h"

#include <ATen/core/dispatch/Dispatcher.h>

#include <vector>

#include "core/fail.h"
#include "core/overlap.h"
#include "torch/aten/precedent.h"
#include "torch/aten/stack.h"
#include "torch/bridge/tensors.h"

namespace infini::ops::aten {
namespace {

// Drops ATen's warning about resizing an output, which we make an error.
class ResizeWarningFilter : public c10::WarningHandler {
 public:
  void process(const c10::Warning& warning) override {
    if (warning.msg().find("was resized") == std::string::npos)
      next_->process(warning);
  }

 private:
  c10::WarningHandler* next_ = c10::WarningUtils::get_warning_handler();
  c10::WarningUtils::WarningHandlerGuard guard_{this};
};

// ATen cannot tell: to it, each of our views has memory of its own.
bool Meets(const Tensor& out, const Argument::Value& input,
           bool may_be_in_place) {
  const auto meets = [&](const std::optional<Tensor>& tensor) {
    return tensor && tensor->numel() > 0 &&
           !(may_be_in_place && SameElements(out, *tensor)) &&
           Overlap(out, *tensor);
  };
  if (const auto* tensor = std::get_if<const Tensor*>(&input))
    return meets(**tensor);
  if (const auto* list = std::get_if<Span<Tensor>>(&input))
    return std::any_of(list->begin(), list->end(), meets);
  const auto* list = std::get_if<Span<std::optional<Tensor>>>(&input);
  return list != nullptr && std::any_of(list->begin(), list->end(), meets);
}

bool MayWriteDirectly(const c10::OperatorHandle& function,
                      Arguments arguments) {
  const Argument* written = nullptr;
  for (const c10::Argument& parameter : function.schema().arguments()) {
    if (!IsWritten(parameter)) continue;
    if (written != nullptr) return false;
    written = Find(arguments, parameter.name());
  }
  const Tensor out = *std::get<const Tensor*>(written->value);
  // Some other kernels take their output to be contiguous without looking.
  const bool is_pointwise = function.hasTag(at::Tag::pointwise);
  if (out.numel() == 0 || !(is_pointwise || out.IsContiguous())) return false;
  return std::none_of(
      arguments.begin(), arguments.end(), [&](const Argument& argument) {
        return &argument != written && Meets(out, argument.value, is_pointwise);
      });
}

bool IsRefusedResize(const c10::Error& error) {
  return error.msg().find("is not allowed on a Tensor created from") !=
             std::string::npos ||
         error.msg().find("not resizable") != std::string::npos;
}

void CallDirectly(const c10::OperatorHandle& function, Arguments arguments) {
  torch::jit::Stack stack = MakeStack(function.schema(), arguments);
  const Precedent precedent(function, arguments);
  if (!precedent.MayFailMidway()) return function.callBoxed(stack);
  const std::vector<c10::Argument>& parameters = function.schema().arguments();
  const auto written =
      std::find_if(parameters.begin(), parameters.end(), IsWritten);
  // A view of its own: ATen may restride the one that it is given.
  const at::Tensor out = OutputNamed(arguments, written->name());
  const at::Tensor backup = out.clone();
  try {
    function.callBoxed(stack);
  } catch (const std::exception&) {
    out.copy_(backup);
    throw;
  }
  precedent.NoteSuccess();
}

struct Output {
  std::string_view name;
  at::Tensor given;
  at::Tensor copy;
};

// Two results cannot both be right in one place.
void RequireApart(const std::vector<Output>& outputs, Arguments arguments) {
  for (size_t i = 0; i < outputs.size(); ++i) {
    const Tensor& out = TensorNamed(arguments, outputs[i].name);
    for (size_t j = 0; j < i && out.numel() > 0; ++j) {
      Require(!Meets(out, Find(arguments, outputs[j].name)->value, false), "`",
              outputs[i].name, "` must not overlap `", outputs[j].name, "`");
    }
  }
}

// `outputs` are those that the function returns.
void CallOnCopies(const c10::OperatorHandle& function, Arguments arguments,
                  std::vector<Output> outputs = {}) {
  torch::jit::Stack stack = MakeStack(function.schema(), arguments);
  const size_t returned = outputs.size();
  for (size_t i = 0; i < stack.size(); ++i) {
    const c10::Argument& parameter = function.schema().arguments()[i];
    if (!IsWritten(parameter)) continue;
    const at::Tensor given = stack[i].toTensor();
    outputs.push_back(
        {parameter.name(), given, given.clone(at::MemoryFormat::Contiguous)});
    stack[i] = outputs.back().copy;
  }
  RequireApart(outputs, arguments);
  function.callBoxed(stack);
  for (size_t i = 0; i < returned; ++i) outputs[i].copy = stack[i].toTensor();
  for (const Output& output : outputs)
    RequireFits(output.name, output.given, output.copy);
  for (const Output& output : outputs) output.given.copy_(output.copy);
}

}  // namespace

const c10::OperatorHandle& Function::handle() {
  const c10::OperatorHandle* known = handle_.load(std::memory_order_acquire);
  if (known != nullptr) return *known;
  auto found = std::make_unique<c10::OperatorHandle>(
      c10::Dispatcher::singleton().findSchemaOrThrow(name_, overload_));
  return handle_.compare_exchange_strong(known, found.get()) ? *found.release()
                                                             : *known;
}

void Function::Call(Arguments arguments) {
  const c10::OperatorHandle& function = handle();
  const ResizeWarningFilter filter;
  const bool is_direct =
      !reshapes_outputs_ && MayWriteDirectly(function, arguments);
  if (is_direct) {
    try {
      return CallDirectly(function, arguments);
    } catch (const c10::Error& error) {
      if (!IsRefusedResize(error))
        throw;  // Else copies tell whether it was wrong.
    }
  }
  CallOnCopies(function, arguments);
  if (is_direct) reshapes_outputs_ = true;
}

void Function::CallForResults(std::initializer_list<const char*> outputs,
                              Arguments arguments) {
  std::vector<Output> returned;
  for (const char* name : outputs)
    returned.push_back({name, OutputNamed(arguments, name), {}});
  CallOnCopies(handle(), arguments, std::move(returned));
}

void Function::CallOnCopy(const Tensor& out, Arguments arguments) {
  torch::jit::Stack stack = MakeStack(handle().schema(), arguments);
  const at::Tensor target = ToTorch(out);
  const at::Tensor input = stack.front().toTensor();
  RequireFits("out", target, input);
  const at::Tensor copy = input.to(target.scalar_type(), false, true);
  stack.front() = copy;
  handle().callBoxed(stack);
  RequireFits("out", target, copy);
  // `set_` leaves it a view of an input, which `out` may overlap.
  target.copy_(copy.storage().resizable() ? copy : copy.clone());
}

}  // namespace infini::ops::aten
