#include "bindings/arguments.h"

#include <algorithm>
#include <string>

namespace infini::ops::python {
namespace {

bool IsPlainNumber(PyObject* object) {
  return PyLong_Check(object) || PyFloat_Check(object);
}

// Only a try tells: every torch tensor has `__index__`, but few are integers.
bool Converts(PyObject* object, PyObject* (*convert)(PyObject*)) {
  if (PyUnicode_Check(object) || PyNumber_Check(object) == 0) return false;
  const nb::object converted = nb::steal(convert(object));
  if (!converted) PyErr_Clear();
  return converted.is_valid();
}

bool IsInteger(PyObject* object, Strictness strictness) {
  if (strictness == Strictness::kExact) return PyLong_CheckExact(object);
  return Converts(object, PyNumber_Index);
}

bool IsFloat(PyObject* object, Strictness strictness) {
  if (strictness == Strictness::kExact) return PyFloat_Check(object);
  return Converts(object, PyNumber_Float);
}

bool IsBool(PyObject* object, Strictness strictness) {
  if (strictness == Strictness::kExact) return PyBool_Check(object);
  const std::string_view type = Py_TYPE(object)->tp_name;
  return type.substr(0, 10) == "numpy.bool" || IsInteger(object, strictness);
}

Span<PyObject*> Items(PyObject* list) {
  return {PySequence_Fast_ITEMS(list),
          static_cast<size_t>(PySequence_Fast_GET_SIZE(list))};
}

bool IsListOf(Kind element, PyObject* object, Strictness strictness) {
  if (!PyList_Check(object) && !PyTuple_Check(object)) return false;
  const Span<PyObject*> items = Items(object);
  return std::all_of(items.begin(), items.end(), [&](PyObject* item) {
    return Accepts(element, item, strictness);
  });
}

double ReadFloat(PyObject* object) {
  const double value = PyFloat_AsDouble(object);
  if (value == -1 && PyErr_Occurred()) throw nb::python_error();
  return value;
}

void ReadAs(Kind kind, PyObject* object, TensorReader& tensors, Value& value) {
  switch (kind) {
    case Kind::kTensor:
      value.read_only = tensors.Read(object, value.tensor);
      break;
    case Kind::kBool:
      value.integer = PyObject_IsTrue(object);
      break;
    case Kind::kInt:
      value.integer = ReadInteger(object);
      break;
    case Kind::kFloat:
      value.real = ReadFloat(object);
      break;
    case Kind::kDataType:
      value.integer = static_cast<int64_t>(ReadDataType(object));
      break;
    case Kind::kString:
      value.text = ReadText(object);
      break;
    case Kind::kIntList:
      for (PyObject* item : Items(object)) {
        value.integers.push_back(ReadInteger(item));
      }
      break;
    case Kind::kTensorOrInt:
      return ReadAs(IsTensor(object) ? Kind::kTensor : Kind::kInt, object,
                    tensors, value);
    case Kind::kTensorOrFloat:
      return ReadAs(IsTensor(object) ? Kind::kTensor : Kind::kFloat, object,
                    tensors, value);
  }
}

}  // namespace

bool Accepts(Kind kind, PyObject* object, Strictness strictness) {
  switch (kind) {
    case Kind::kTensor:
      return !IsPlainNumber(object) && IsTensor(object);
    case Kind::kBool:
      return IsBool(object, strictness);
    case Kind::kInt:
      return IsInteger(object, strictness);
    case Kind::kFloat:
      return IsFloat(object, strictness);
    case Kind::kDataType:
      return !IsPlainNumber(object) && !IsTensor(object);
    case Kind::kString:
      return PyUnicode_Check(object);
    case Kind::kIntList:
      return IsListOf(Kind::kInt, object, strictness);
    case Kind::kTensorOrInt:
      return Accepts(Kind::kTensor, object, strictness) ||
             IsInteger(object, strictness);
    case Kind::kTensorOrFloat:
      return Accepts(Kind::kTensor, object, strictness) ||
             IsFloat(object, strictness);
  }
  return false;
}

const char* Describe(Kind kind) {
  switch (kind) {
    case Kind::kTensor:
      return "a tensor";
    case Kind::kBool:
      return "a bool";
    case Kind::kInt:
      return "an int";
    case Kind::kFloat:
      return "a float";
    case Kind::kDataType:
      return "a dtype";
    case Kind::kString:
      return "a str";
    case Kind::kIntList:
      return "a list of ints";
    case Kind::kTensorOrInt:
      return "a tensor or an int";
    case Kind::kTensorOrFloat:
      return "a tensor or a float";
  }
  return "";
}

void Read(const Parameter& parameter, PyObject* object, TensorReader& tensors,
          Value& value) {
  value.present = object != nullptr || parameter.Is(kHasDefault);
  if (object != nullptr) return ReadAs(parameter.kind, object, tensors, value);
  value.real = parameter.default_value;
  value.integer = static_cast<int64_t>(parameter.default_value);
}

int64_t ReadInteger(PyObject* object) {
  int overflow = 0;
  const int64_t value = PyLong_AsLongLongAndOverflow(object, &overflow);
  if (value == -1 && PyErr_Occurred()) throw nb::python_error();
  if (overflow != 0) {
    throw Error(Error::Code::kInvalidValue,
                std::string(nb::str(object).c_str()) + " does not fit int64");
  }
  return value;
}

std::string_view ReadText(PyObject* object) {
  Py_ssize_t size = 0;
  const char* text = PyUnicode_AsUTF8AndSize(object, &size);
  if (text == nullptr) throw nb::python_error();
  return {text, static_cast<size_t>(size)};
}

}  // namespace infini::ops::python
