#include "bindings/call.h"

#include <memory>
#include <new>
#include <string>

#include "bindings/arguments.h"
#include "bindings/tensors.h"
#include "bindings/torch_traits.h"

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

// Runs `read`, naming the operator and the argument in whatever it throws.
template <typename Function>
auto Reading(const Binding& binding, const char* name, Function read) {
  const auto failure = [&](Error::Code code, const std::string& cause) {
    return Error(code,
                 std::string(binding.name) + ": `" + name + "`: " + cause);
  };
  try {
    return read();
  } catch (const Error& error) {
    throw failure(error.code(), error.what());
  } catch (const nb::python_error& error) {
    if (!error.matches(PyExc_Exception)) throw;
    throw failure(Error::Code::kInvalidType, nb::str(error.value()).c_str());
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
                std::string(binding.name) + ": `" + parameters[i].name +
                    "` is written, but the array is read-only");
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

// Returns the one output, or a tuple of several.
nb::object AllocateOutputs(const Binding& binding, const Overload& overload,
                           TensorReader& tensors, Value* values) {
  const Span<Parameter> parameters = overload.parameters;
  size_t first = parameters.size();
  while (parameters[first - 1].Is(kOutput)) {
    // Inference does not look at outputs, but `Args` must refer to some.
    if (!parameters[--first].Is(kOptional)) {
      values[first].tensor.emplace(nullptr, Tensor::Shape());
    }
  }
  Outputs specs;
  overload.apply(values, {{}, &specs});
  nb::list outputs;
  for (size_t i = first; i < parameters.size(); ++i) {
    const std::optional<Tensor>& spec = specs[i - first];
    if (!spec) continue;
    const nb::object output = Allocate(tensors.first(), *spec);
    outputs.append(output);
    Reading(binding, parameters[i].name,
            [&] { Read(parameters[i], output.ptr(), tensors, values[i]); });
  }
  return outputs.size() == 1 ? nb::object(outputs[0]) : nb::tuple(outputs);
}

}  // namespace

nb::object Call(const Binding& binding, CallOptions::Mode mode,
                const RawCall& call) {
  Match match;
  Resolve(binding, call, mode == CallOptions::Mode::kCall, match);
  const Span<Parameter> parameters = match.overload->parameters;

  std::optional<void*> stream;
  if (const auto address = ReadKeyword(binding, call, kStreamKeyword)) {
    stream = reinterpret_cast<void*>(*address);
  }
  TensorReader tensors(stream);
  Values values(parameters.size());
  for (size_t i = 0; i < parameters.size(); ++i) {
    Reading(binding, parameters[i].name, [&] {
      Read(parameters[i], match.arguments[i], tensors, values.items[i]);
    });
  }
  RequireWritable(binding, parameters, values.items);
  nb::object result =
      match.allocates_outputs
          ? AllocateOutputs(binding, *match.overload, tensors, values.items)
          : nb::none();

  Handle handle;
  handle.set_stream(tensors.Stream());
  const Request request{
      {mode, ReadKeyword(binding, call, kSlotKeyword), &handle}};
  std::optional<nb::gil_scoped_release> release;
  if (tensors.device().type() == Device::Type::kCpu &&
      tensors.elements() >= kElementsWorthReleasingTheGil) {
    release.emplace();
  }
  match.overload->apply(values.items, request);
  release.reset();
  if (mode != CallOptions::Mode::kCheck)
    TellAutograd(binding, match, values.items);
  return result;
}

}  // namespace infini::ops::python
