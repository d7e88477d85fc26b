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
  if (strictness == Strictness::kExact)
    return PyFloat_Check(object) || PyLong_CheckExact(object);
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

bool IsListOf(Kind element, PyObject* object, Strictness strictness,
              bool may_have_gaps = false) {
  if (!PyList_Check(object) && !PyTuple_Check(object)) return false;
  const Span<PyObject*> items = Items(object);
  return std::all_of(items.begin(), items.end(), [&](PyObject* item) {
    return (may_have_gaps && item == Py_None) ||
           Accepts(element, item, strictness);
  });
}

double ReadFloat(PyObject* object) {
  const double value = PyFloat_AsDouble(object);
  if (value == -1 && PyErr_Occurred()) throw nb::python_error();
  return value;
}

uint64_t ReadUnsigned(PyObject* object) {
  const nb::object number = nb::steal(PyNumber_Index(object));
  if (!number) throw nb::python_error();
  const uint64_t value = PyLong_AsUnsignedLongLong(number.ptr());
  if (PyErr_Occurred() == nullptr) return value;
  PyErr_Clear();
  throw Error(Error::Code::kInvalidValue,
              std::string(nb::str(number).c_str()) + " does not fit uint64");
}

template <typename List, typename ReadItem>
List ReadList(PyObject* object, ReadItem read) {
  List list;
  // By index, since reading an item runs Python code, which may change the
  // list.
  for (size_t i = 0; i < Items(object).size(); ++i)
    list.push_back(read(nb::borrow(Items(object)[i]).ptr()));
  return list;
}

std::vector<int64_t> ReadIntegers(PyObject* object) {
  return ReadList<std::vector<int64_t>>(object, ReadInteger);
}

void ReadAs(Kind kind, PyObject* object, TensorReader& tensors, Value& value) {
  const auto read_tensor = [&](PyObject* item) {
    std::optional<Tensor> tensor;
    if (item != Py_None) tensors.Read(item, tensor);
    return tensor;
  };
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
    case Kind::kUnsigned:
      value.integer = static_cast<int64_t>(ReadUnsigned(object));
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
      if (Items(object).size() > kMaxRank) {
        value.list = ReadIntegers(object);
      } else {
        value.list = ReadList<Dims<int64_t>>(object, ReadInteger);
      }
      break;
    case Kind::kIntLists:
      value.list =
          ReadList<std::vector<std::vector<int64_t>>>(object, ReadIntegers);
      break;
    case Kind::kFloatList:
      value.list = ReadList<std::vector<double>>(object, ReadFloat);
      break;
    case Kind::kTensorList:
      value.list = ReadList<std::vector<Tensor>>(
          object, [&](PyObject* item) { return read_tensor(item).value(); });
      break;
    case Kind::kOptionalTensorList:
      value.list =
          ReadList<std::vector<std::optional<Tensor>>>(object, read_tensor);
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
    case Kind::kUnsigned:
      return IsInteger(object, strictness);
    case Kind::kFloat:
      return IsFloat(object, strictness);
    case Kind::kDataType:
      return !IsPlainNumber(object) && !IsTensor(object);
    case Kind::kString:
      return PyUnicode_Check(object);
    case Kind::kIntList:
      return IsListOf(Kind::kInt, object, strictness);
    case Kind::kIntLists:
      return IsListOf(Kind::kIntList, object, strictness);
    case Kind::kFloatList:
      return IsListOf(Kind::kFloat, object, strictness);
    case Kind::kTensorList:
    case Kind::kOptionalTensorList:
      return IsListOf(Kind::kTensor, object, strictness,
                      kind == Kind::kOptionalTensorList);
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
    case Kind::kUnsigned:
      return "an int";
    case Kind::kFloat:
      return "a float";
    case Kind::kDataType:
      return "a dtype";
    case Kind::kString:
      return "a str";
    case Kind::kIntList:
      return "a list of ints";
    case Kind::kIntLists:
      return "a list of lists of ints";
    case Kind::kFloatList:
      return "a list of floats";
    case Kind::kTensorList:
      return "a list of tensors";
    case Kind::kOptionalTensorList:
      return "a list of tensors or None";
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
