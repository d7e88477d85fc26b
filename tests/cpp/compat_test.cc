// What programs written for the original use. They include short names, and
// get InfiniRT's header through those.

#include <base/add.h>
#include <base/cat.h>
#include <base/gemm.h>
#include <base/rms_norm.h>
#include <base/softmax.h>
#include <operator.h>

#include <unordered_set>
#include <vector>

#include "config.h"
#include "data_type.h"
#include "device.h"
#include "expect.h"
#include "handle.h"
#include "runtime.h"
#include "tensor.h"

namespace infini::ops {

constexpr auto kCpu = Device::Type::kCpu;

struct Scaled : Cloneable<Config, Scaled> {
  float factor = 1;
};

struct Shifted : Cloneable<Handle, Shifted> {
  float shift = 0;
};

class Affine : public Operator<Affine> {
 public:
  Affine(const Tensor& /*x*/, const Tensor& /*y*/) {}
  virtual void operator()(const Tensor& x, const Tensor& y) const = 0;
};

// Its specializations follow.
inline void CallAffineEarly(const Tensor& x) { Affine::Call(x, x); }

template <>
class Operator<Affine, kCpu, 4> : public Affine {
 public:
  using Affine::Affine;
  void operator()(const Tensor& x, const Tensor& y) const override {
    *y.data<float>() = -*x.data<float>();
    testing::Expect(config_ptr_->implementation_index() == 4);
  }
};

template <>
class Operator<Affine, kCpu, 6> : public Affine {
 public:
  using Affine::Affine;
  void operator()(const Tensor& x, const Tensor& y) const override {
    *y.data<float>() =
        *x.data<float>() * dynamic_cast<const Scaled&>(*config_ptr_).factor +
        dynamic_cast<const Shifted&>(*handle_ptr_).shift;
    testing::Expect(stream_ == handle_ptr_->stream());
  }
};

// It is declared in InfiniRT's types.
struct SizeOf : Operator<SizeOf> {
  SizeOf(rt::TensorView /*x*/, rt::DataType /*dtype*/) {}
  size_t operator()(rt::TensorView x, rt::DataType dtype) const {
    return x.size * kDataTypeToSize.at(dtype);
  }
};

template <>
struct Operator<SizeOf, kCpu> : SizeOf {
  using SizeOf::SizeOf;
};

namespace generated_dispatch {

// NOLINTBEGIN(performance-unnecessary-value-param)
[[gnu::weak]] std::unique_ptr<Operator<RmsNorm>> MakeRmsNorm(
    const Config& config, Tensor input, Tensor weight, float eps, Tensor out);
// NOLINTEND(performance-unnecessary-value-param)

}  // namespace generated_dispatch

namespace {

using testing::Expect;
using testing::ExpectError;
using Floats = std::vector<float>;

Tensor ViewOf(Floats& values) { return {values.data(), {values.size()}}; }
rt::TensorView TheirViewOf(Floats& values) {
  return {values.data(), values.size()};
}

void TheirPartsMakeATensor() {
  int32_t data[4];
  const rt::Device device{rt::Device::Type::kNvidia, 3};
  const Tensor tensor(data, rt::TensorView::Shape{2}, rt::DataType::kInt32,
                      device, rt::TensorView::Strides{2});
  Expect(tensor.ToString() ==
         "Tensor(shape=[2], dtype=int32, device=nvidia:3, strides=[2])");
  Expect(tensor.dtype() == rt::DataType::kInt32 && device == tensor.device());
  Expect(rt::Device::Type::kCpu != tensor.device().type());
  Expect(tensor.shape() == rt::TensorView::Shape{2});
  Expect(Tensor(data, {2}, rt::DataType::kFloat64).element_size() == 8);
  Expect(Tensor(data, {2}, device).device().index() == 3);
  Expect(kDataTypeToSize.at(rt::DataType::kFloat64) == 8);
  Expect(Device::StringFromType(rt::Device::Type::kNvidia) == "nvidia");
  Expect(Device(rt::Device::Type::kCount).type() == Device::Type::kCount);
  Expect(Add::active_implementation_indices(rt::Device::Type::kCpu).at(0) == 0);
}

void CallsTakeTheirTypes() {
  Floats x{3, 3};
  Floats y(2);
  const rt::TensorView in = TheirViewOf(x);
  const rt::TensorView out = TheirViewOf(y);
  const std::optional<rt::DataType> dtype = rt::DataType::kFloat32;
  Softmax::Call({}, {}, in, 0, dtype, out);
  Expect(y == Floats{0.5, 0.5});
  y = {0, 0};
  (*Softmax::Make(in, 0, dtype, out))(Handle(), in, 0, *dtype, out);
  Expect(y == Floats{0.5, 0.5});
  ExpectError(Error::Code::kInvalidType, "float64",
              [&] { Softmax::Call(in, 0, rt::DataType::kFloat64, out); });

  Floats both(4);
  Cat::Call(std::vector<rt::TensorView>{in, out}, 0, TheirViewOf(both));
  Expect(both == Floats{3, 3, 0.5, 0.5});

  const Tensor one(x.data(), {1, 1});
  const std::optional<rt::TensorView> c = rt::TensorView{y.data(), 1};
  Gemm::Call(one, one, c, 1.0F, 2.0F, 0, 0, Tensor(both.data(), {1, 1}));
  Expect(both[0] == 10);
}

struct TheirOwner : rt::TensorView {
  static TheirOwner Empty(const Shape& shape, rt::DataType /*dtype*/,
                          rt::Device /*device*/) {
    static float memory[4];
    return {{memory, shape.front()}};
  }
};

void OwnersAndOwnOperatorsMayKeepTheirTypes() {
  Floats x{1, 2};
  const TheirOwner in{TheirViewOf(x)};
  const TheirOwner sum = Add::Call(in, in);
  Expect(sum.size == 2 && sum.values[1] == 4);
  Expect(SizeOf::Call(TheirViewOf(x), rt::DataType::kFloat64) == 16);
  Expect(Runtime<rt::Device::Type::kCpu>::kDeviceType == kCpu);
}

void CallsGoThroughTheBase() {
  using Base = Operator<Add>;
  Floats x{1, 2};
  Floats y(2);
  Base::Call(ViewOf(x), ViewOf(x), ViewOf(y));
  Base::Call({}, {}, ViewOf(x), ViewOf(y), 2.0, ViewOf(y));
  Expect(y == Floats{5, 10});
  const std::unique_ptr<Base> add =
      Base::Make({}, ViewOf(x), ViewOf(x), ViewOf(y));
  (*add)(ViewOf(x), ViewOf(y), ViewOf(y));
  std::as_const (*add)(Shifted(), ViewOf(x), ViewOf(y), ViewOf(y));
  Expect(y == Floats{7, 14});
  Expect(Base::active_implementation_indices(kCpu).at(0) == 0);
}

void DefaultsAreNamed() {
  Expect(Add::DefaultConfig(kCpu).implementation_index() == 0);
  Expect(Affine::DefaultConfig(kCpu).implementation_index() == 4);
  ExpectError(Error::Code::kInvalidValue, "no implementation on mars",
              [] { Add::DefaultConfig(Device::Type::kMars); });
  Floats x{1};
  Add::Call({}, Config::Automatic(), ViewOf(x), ViewOf(x), ViewOf(x));
  Expect(x == Floats{2});
}

void AProgramHasOperatorsOfItsOwn() {
  Floats x{5};
  Floats y(1);
  Expect(Affine::active_implementation_indices(kCpu) ==
         std::vector<size_t>{4, 6});
  CallAffineEarly(ViewOf(x));
  (*Affine::Make(ViewOf(x), ViewOf(y)))(TheirViewOf(x), ViewOf(y));
  Expect(x == Floats{-5} && y == Floats{5});

  Scaled config;
  config.factor = 3;
  config.set_implementation_index(6);
  Shifted handle;
  handle.shift = 1;
  handle.set_stream(&handle);
  Affine::Call(handle, config, ViewOf(y), ViewOf(y));
  const auto kept = Affine::Make(config, ViewOf(y), ViewOf(y));
  config.factor = 0;
  (*kept)(handle, ViewOf(y), ViewOf(y));
  Expect(y == Floats{49});
  ExpectError(Error::Code::kInvalidValue, "in slot 0 on cpu",
              [&] { Affine::Call({}, {}, ViewOf(y), ViewOf(y)); });
}

void KeysHoldAllButAddresses() {
  Floats a(4);
  Floats b(4);
  const CacheKeyBuilder<Add> key;
  Config other;
  other.set_implementation_index(1);
  const std::optional<Tensor> none;
  const std::unordered_set<detail::CacheKey> keys{
      key({}, ViewOf(a), 1.0),
      key({}, TheirViewOf(b), 1.0),  // The same.
      key(other, ViewOf(a), 1.0),
      key({}, ViewOf(a), 2.0),
      key({}, Tensor(a.data(), {2}), 1.0),
      key({}, Tensor(a.data(), {2}, DataType::kFloat32, {}, {2}), 1.0),
      key({}, Tensor(a.data(), {4}, DataType::kInt32), 1.0),
      key({}, none, "tanh", std::vector<int64_t>{1, 2}),
      key({}, none, std::string("tanh"), std::vector<int64_t>{1, 2}),  // Too.
      key({}, none, "none", std::vector<int64_t>{1, 2}),
      key({}, none, "none", std::vector<int64_t>{2, 1}),
  };
  Expect(keys.size() == 9);
  const std::unordered_set<Tensor> layouts{ViewOf(a), ViewOf(b), ViewOf(a)[0]};
  Expect(layouts.size() == 2);
}

void MakersAreExported() {
  Floats x{2, 2};
  Floats y(2);
  const Tensor in = ViewOf(x);
  const Tensor out = ViewOf(y);
  (*generated_dispatch::MakeRmsNorm({}, in, in, 0, out))(in, in, 0.0F, out);
  (*generated_dispatch::Make<Add>({}, in, out, out))(in, out, out);
  Expect(y == Floats{4, 4});
}

void CoreTypesAreThere() {
  static_assert(sizeof(Float16) == 2 && sizeof(BFloat16) == 2);
  static_assert(
      std::is_same_v<ReducedFloatTypes,
                     DataTypeList<DataType::kFloat16, DataType::kBFloat16>>);
  Expect(Float16::FromFloat(1.5F).bits == 0x3e00);
  Expect(BFloat16{0xc040}.ToFloat() == -3);
  const Tensor::Shape shape{2, 3};
  const Tensor tensor(nullptr, shape);
  const Tensor::ShapeView view = tensor.shape();
  Expect(std::vector<size_t>(view.cbegin(), view.cend()) ==
         std::vector<size_t>(shape.cbegin(), shape.cend()));
}

template <Device::Type kDevice>
void ARuntimeHoldsMemory() {
  using Memory = Runtime<kDevice>;
  Floats host{1, 2};
  float* data = nullptr;
  Expect(Memory::Malloc(&data, 8) == Memory::kSuccess);
  Memory::Memcpy(data, host.data(), 8, Memory::kMemcpyHostToDevice);
  Memory::Memset(data, 0, 4);
  const Tensor tensor(data, {2}, Device(kDevice));
  Add::Call(tensor, tensor, tensor);
  Memory::DeviceSynchronize();
  Memory::Memcpy(host.data(), data, 8, Memory::kMemcpyDeviceToHost);
  Memory::Free(data);
  Expect(host == Floats{0, 4});
}

}  // namespace
}  // namespace infini::ops

int main() {
  using infini::ops::Device;
  infini::ops::TheirPartsMakeATensor();
  infini::ops::CallsTakeTheirTypes();
  infini::ops::OwnersAndOwnOperatorsMayKeepTheirTypes();
  infini::ops::CallsGoThroughTheBase();
  infini::ops::DefaultsAreNamed();
  infini::ops::AProgramHasOperatorsOfItsOwn();
  infini::ops::KeysHoldAllButAddresses();
  infini::ops::MakersAreExported();
  infini::ops::CoreTypesAreThere();
  infini::ops::ARuntimeHoldsMemory<Device::Type::kCpu>();
  if (infini::ops::AvailableDevices().back().device.type() ==
      Device::Type::kNvidia) {
    infini::ops::ARuntimeHoldsMemory<Device::Type::kNvidia>();
  }
  return testing::failures;
}
