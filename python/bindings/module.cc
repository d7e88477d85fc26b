// The extension module `infini.ops._core`.

#include <nanobind/nanobind.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "bindings/call.h"
#include "bindings/descriptions.h"
#include "bindings/function.h"
#include "bindings/interpreter.h"
#include "bindings/tensors.h"
#include "bindings/torch_traits.h"
#include "infini/ops/providers.h"
#include "infini/ops/runtime.h"

namespace infini::ops::python {
namespace {

namespace nb = nanobind;
using Mode = CallOptions::Mode;

PyObject* ExceptionType(Error::Code code) {
  switch (code) {
    case Error::Code::kInvalidType:
      return PyExc_TypeError;
    case Error::Code::kInvalidValue:
      return PyExc_ValueError;
    case Error::Code::kUnsupported:
      return PyExc_NotImplementedError;
    default:
      return PyExc_RuntimeError;
  }
}

const Binding& BindingNamed(std::string_view name) {
  for (const Binding& binding : Bindings()) {
    if (name == binding.name) return binding;
  }
  throw Error(Error::Code::kInvalidValue,
              "no operator is named " + std::string(name));
}

template <Mode kMode>
nb::object CallOrTrace(const Binding& binding, const RawCall& call) try {
  return Call(binding, kMode, call);
} catch (const IsTraced&) {
  if (kMode == Mode::kCheck) return nb::none();  // The run will check.
  const nb::object traced =
      nb::module_::import_("infini.ops._torch.spelling").attr("call");
  const nb::object bound =
      nb::steal(PyMethod_New(traced.ptr(), nb::str(binding.name).ptr()));
  return nb::steal(PyObject_Vectorcall(bound.ptr(), call.values,
                                       call.positional_count, call.keywords));
}

// The index of the overload that fits, and whether it would allocate outputs.
nb::object ResolveOnly(const Binding& binding, const RawCall& call) {
  Match match;
  Resolve(binding, call, true, match);
  return nb::make_tuple(match.overload - binding.overloads.begin(),
                        match.allocates_outputs);
}

// The indices of the overload that fits and of one that would take its outputs
// as inputs, or `None`.
nb::object ResolveInputsOnly(const Binding& binding, const RawCall& call) {
  Match match;
  Match other;
  Resolve(binding, call, true, match);
  if (!ResolveAsInputs(binding, call, match, other)) return nb::none();
  return nb::make_tuple(match.overload - binding.overloads.begin(),
                        other.overload - binding.overloads.begin());
}

using Action = nb::object(const Binding& binding, const RawCall& call);

template <Action kAction>
PyObject* Entry(PyObject* self, PyObject* const* values, Py_ssize_t count,
                PyObject* keywords) {
  const CallScope scope;
  try {
    return kAction(BindingOf(self),
                   {values, static_cast<size_t>(count), keywords})
        .release()
        .ptr();
  } catch (const Error& error) {
    PyErr_SetString(ExceptionType(error.code()), error.what());
  } catch (nb::python_error& error) {
    error.restore();
  } catch (const std::exception& error) {
    PyErr_SetString(PyExc_RuntimeError, error.what());
  }
  return nullptr;
}

nb::list Operators() {
  nb::list operators;
  for (const Binding& binding : Bindings()) {
    operators.append(nb::make_tuple(
        binding.class_name,
        MakeFunction(binding, Entry<CallOrTrace<Mode::kCall>>),
        MakeFunction(binding, Entry<CallOrTrace<Mode::kCheck>>),
        MakeFunction(binding, Entry<CallOrTrace<Mode::kPrepared>>)));
  }
  return operators;
}

std::vector<size_t> ActiveSlots(std::string_view name,
                                std::string_view device) try {
  return BindingNamed(name).active_slots(Device::TypeFromString(device));
} catch (const Error&) {
  return {};
}

std::vector<std::string_view> Platforms() {
  std::vector<std::string_view> names;
  for (const Device::Type platform : BuiltPlatforms()) {
    names.push_back(Device::StringFromType(platform));
  }
  return names;
}

std::vector<std::pair<std::string, std::string>> Devices() {
  std::vector<std::pair<std::string, std::string>> devices;
  for (const DeviceInfo& info : AvailableDevices()) {
    devices.emplace_back(info.device.ToString(), info.description);
  }
  return devices;
}

void SetThreadCount(int count) try {
  SetCpuThreadCount(count);
} catch (const Error& error) {
  throw nb::value_error(error.what());
}

nb::list Providers() {
  nb::list rows;
  for (const ProviderInfo& info : LinkedProviders()) {
    rows.append(nb::make_tuple(info.operator_name,
                               Device::StringFromType(info.platform), info.slot,
                               info.package, info.version));
  }
  return rows;
}

}  // namespace
}  // namespace infini::ops::python

NB_MODULE(_core, module) {
  namespace python = infini::ops::python;
  python::WatchExitAndForks();
  python::LoadFrameworkSupport();
  module.attr("version") = infini::ops::Version();
  module.def("operators", python::Operators);
  module.def("active_slots", python::ActiveSlots);
  module.def("overloads", [](std::string_view name) {
    return python::DescribeOverloads(python::BindingNamed(name));
  });
  module.def("resolver", [](std::string_view name) {
    return python::MakeFunction(python::BindingNamed(name),
                                python::Entry<python::ResolveOnly>);
  });
  module.def("input_resolver", [](std::string_view name) {
    return python::MakeFunction(python::BindingNamed(name),
                                python::Entry<python::ResolveInputsOnly>);
  });
  module.def("platforms", python::Platforms);
  module.def("providers", python::Providers);
  module.def("devices", python::Devices);
  module.def("get_num_threads", infini::ops::CpuThreadCount);
  module.def("set_num_threads", python::SetThreadCount);
}
