#include "bindings/call.h"

#include <cstring>
#include <memory>
#include <new>
#include <string>

#include "bindings/arguments.h"
#include "bindings/interpreter.h"
#include "bindings/scratch.h"
#include "bindings/tensors.h"
#include "bindings/torch_traits.h"
#include "bindings/workspace.h"

namespace infini::ops::python {
namespace {

// Below this many elements, handing over the GIL costs more than the call.
constexpr size_t kElementsWorthReleasingTheGil = 1 << 14;

// Constructs no more values than the overload has parameters.
class Values {
 public:
  explicit Values(size_t count) : count_(count) {
    std::uninitialized_default_construct_n(items, count);
  }
  Values(const Values&) = delete;
  Values& operator=(const Values&) = delete;
  ~Values() { std::destroy_n(items, count_); }

  union {
    Value items[kMaxParameters];
  };

 private:
  size_t count_;
};

std::string Naming(const Binding& binding, std::string_view argument) {
  return std::string(binding.name) + ": `" + std::string(argument) + "`";
}

// Runs `read`, naming the operator and the argument in whatever it throws.
template <typename Function>
auto Reading(const Binding& binding, std::string_view name, Function read) {
  const auto failure = [&](Error::Code code, const std::string& cause) {
    return Error(code, Naming(binding, name) + ": " + cause);
  };
  try {
    return read();
  } catch (const Error& error) {
    throw failure(error.code(), error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw failure(Error::Code::kInvalidType, Printed(error.value()));
  } catch (const nb::cast_error&) {
    throw failure(Error::Code::kInvalidType,
                  "its attributes are not those of a tensor");
  }
}

std::optional<size_t> ReadKeyword(const Binding& binding, const RawCall& call,
                                  const char* name) {
  PyObject* object = call.Find(name);
  if (object == nullptr) return std::nullopt;
  return Reading(binding, name, [&] {
    const int64_t value = ReadInteger(object);
    if (value < 0) {
      throw Error(Error::Code::kInvalidValue,
                  "must not be negative, got " + std::to_string(value));
    }
    return static_cast<size_t>(value);
  });
}

bool IsWritten(const Parameter& parameter, const Value* values) {
  const int condition = parameter.written_only_with;
  return parameter.Is(kWritten) && (condition < 0 || values[condition].present);
}

void RequireWritable(const Binding& binding, Span<Parameter> parameters,
                     const Value* values) {
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (!values[i].read_only || !IsWritten(parameters[i], values)) continue;
    throw Error(Error::Code::kInvalidValue,
                Naming(binding, parameters[i].name) +
                    " is written, but the array is read-only");
  }
}

void TellAutograd(const Binding& binding, const Match& match,
                  const Value* values) {
  const auto tell = [&](nb::handle tensor) {
    if (IsTorchTensor(tensor)) NoteWrite(tensor, binding.name);
  };
  const Span<Parameter> parameters = match.overload->parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    const nb::handle argument = match.arguments[i];
    if (!argument || !IsWritten(parameters[i], values)) continue;
    if (parameters[i].kind == Kind::kTensor) {
      tell(argument);
    } else {
      for (const nb::handle item : argument) tell(item);
    }
  }
}

void ReadArguments(const Binding& binding, const Match& match,
                   ArgumentReader& reader, Value* values) {
  const Span<Parameter> parameters = match.overload->parameters;
  for (size_t i = 0; i < parameters.size(); ++i) {
    if (match.arguments[i] == nullptr) continue;
    Reading(binding, parameters[i].name,
            [&] { reader.Read(parameters[i], match.arguments[i], values[i]); });
  }
}

Outputs InferOutputs(const Overload& overload, const Value* values) {
  Outputs specs;
  overload.apply(values, {{}, &specs});
  return specs;
}

bool IsNumber(Kind kind) {
  return kind == Kind::kBool || kind == Kind::kInt || kind == Kind::kUnsigned ||
         kind == Kind::kFloat || kind == Kind::kScalar;
}

// A tensor of one element converts to a number, so an output that is passed too
// early would be read as one, and left unwritten.
void RequireNoMisplacedOutput(const Binding& binding, const RawCall& call,
                              const Match& match, const Outputs& specs) {
  if (call.positional_count == 0 || !specs[0] || specs[0]->numel() != 1) return;
  const size_t last = call.positional_count - 1;
  const Span<Parameter> parameters = match.overload->parameters;
  const Parameter& parameter = parameters[last];
  if (!parameter.Is(kOptional | kHasDefault) || !IsNumber(parameter.kind) ||
      !Accepts(Kind::kTensor, call.values[last], Strictness::kExact))
    return;
  std::optional<Tensor> given;
  TensorReader(std::nullopt).Read(call.values[last], given);
  if (given->dtype() != specs[0]->dtype()) return;
  throw Error(Error::Code::kInvalidType,
              Naming(binding, parameter.name) + " must be " +
                  Describe(parameter.kind) +
                  ", got a tensor like the result; pass an output as `" +
                  std::string(parameters[match.input_count()].name) + "=`");
}

// Returns the one output, or a tuple of several.
nb::object AllocateOutputs(const Binding& binding, const RawCall& call,
                           const Match& match, ArgumentReader& reader,
                           Value* values) {
  const Span<Parameter> parameters = match.overload->parameters;
  const size_t first = match.input_count();
  for (size_t i = first; i < parameters.size(); ++i) {
    // Inference does not look at outputs, but `Args` must refer to some.
    if (!parameters[i].Is(kOptional))
      values[i].tensor.emplace(nullptr, Tensor::Shape());
  }
  const Outputs specs = InferOutputs(*match.overload, values);
  RequireNoMisplacedOutput(binding, call, match, specs);
  const nb::handle like = reader.tensors.first();
  const Tensor* const view = like.is(match.arguments[0]) && values[0].tensor
                                 ? &*values[0].tensor
                                 : nullptr;
  nb::list outputs;
  for (size_t i = first; i < parameters.size(); ++i) {
    const std::optional<Tensor>& spec = specs[i - first];
    if (!spec) continue;
    const nb::object output = Allocate(like, view, *spec);
    outputs.append(output);
    Reading(binding, parameters[i].name,
            [&] { reader.Read(parameters[i], output.ptr(), values[i]); });
  }
  return outputs.size() == 1 ? nb::object(outputs[0]) : nb::tuple(outputs);
}

// Whether the tensors that are given as outputs are like those that the call
// would allocate.
bool OutputsSuit(const Binding& binding, const Match& match) {
  const Span<Parameter> parameters = match.overload->parameters;
  ArgumentReader reader(std::nullopt);
  Values values(parameters.size());
  ReadArguments(binding, match, reader, values.items);
  const Outputs specs = InferOutputs(*match.overload, values.items);
  const Value* const given = values.items + match.input_count();
  for (size_t i = 0; i < specs.size(); ++i) {
    const std::optional<Tensor>& tensor = given[i].tensor;
    if (!tensor) continue;
    if (!specs[i] || given[i].read_only || tensor->HasBroadcastDim() ||
        tensor->dtype() != specs[i]->dtype() ||
        tensor->shape() != specs[i]->shape())
      return false;
  }
  return true;
}

bool IsBadArgument(const Error& error) {
  return error.code() == Error::Code::kInvalidType ||
         error.code() == Error::Code::kInvalidValue;
}

nb::object Run(const Binding& binding, CallOptions::Mode mode,
               const RawCall& call, const Match& match) try {
  const Span<Parameter> parameters = match.overload->parameters;
  std::optional<void*> stream;
  std::optional<size_t> slot;
  PyObject* workspace = nullptr;
  if (call.keywords != nullptr) {
    if (const auto address = ReadKeyword(binding, call, kStreamKeyword))
      stream = reinterpret_cast<void*>(*address);
    slot = ReadKeyword(binding, call, kSlotKeyword);
    workspace = call.Find(kWorkspaceKeyword);
  }
  ArgumentReader reader(stream);
  TensorReader& tensors = reader.tensors;
  Values values(parameters.size());
  ReadArguments(binding, match, reader, values.items);
  RequireWritable(binding, parameters, values.items);
  nb::object result =
      match.allocates_outputs
          ? AllocateOutputs(binding, call, match, reader, values.items)
          : nb::none();

  Handle handle;
  handle.set_stream(tensors.Stream());
  FrameworkAllocator allocator(tensors.first(), stream.has_value());
  handle.set_allocator(&allocator);
  if (workspace != nullptr) {
    Reading(binding, kWorkspaceKeyword, [&] {
      ReadWorkspace(workspace, {values.items, parameters.size()}, tensors,
                    handle);
    });
  }
  const Request request{{mode, slot, &handle}};
  std::optional<KernelScope> release;
  if (tensors.device().type() == Device::Type::kCpu &&
      tensors.elements() >= kElementsWorthReleasingTheGil) {
    release.emplace();
  }
  match.overload->apply(values.items, request);
  release.reset();
  if (mode != CallOptions::Mode::kCheck)
    TellAutograd(binding, match, values.items);
  return result;
} catch (FrameworkAllocator::Failure& failure) {
  throw std::move(failure.error);
}

// Runs a call whose last tensors were refused as outputs, as `other` takes
// them: as inputs. The first attempt has been traced, and has written nothing.
nb::object RunAsInputs(const Binding& binding, const RawCall& call,
                       const Match& other, const Error& refusal) try {
  return Run(binding, CallOptions::Mode::kPrepared, call, other);
} catch (const Error& error) {
  if (!IsBadArgument(error) || std::strcmp(error.what(), refusal.what()) == 0)
    throw;
  const size_t prefix = std::strlen(binding.name) + std::strlen(": ");
  throw Error(refusal.code(), std::string(refusal.what()) +
                                  "\n  As an input instead: " +
                                  std::string(error.what()).substr(prefix));
}

}  // namespace

nb::object Call(const Binding& binding, CallOptions::Mode mode,
                const RawCall& call) {
  const bool may_allocate = mode == CallOptions::Mode::kCall;
  Match match;
  Resolve(binding, call, may_allocate, match);
  try {
    return Run(binding, mode, call, match);
  } catch (const Error& error) {
    Match other;
    if (!may_allocate || !IsBadArgument(error) ||
        !ResolveAsInputs(binding, call, match, other) ||
        OutputsSuit(binding, match))
      throw;
    return RunAsInputs(binding, call, other, error);
  }
}

}  // namespace infini::ops::python
