#include "torch/aten/shape_guards.h"

#include <ATen/core/Reduction.h>

#include <algorithm>
#include <vector>

#include "core/fail.h"
#include "torch/aten/arguments.h"

namespace infini::ops::aten {
namespace {

void RequireSizes(const NamedStack& call, const char* name,
                  c10::IntArrayRef wanted) {
  const c10::IntArrayRef given = call.tensor(name).sizes();
  Require(given == wanted, "`", name, "` must have shape ",
          Span<int64_t>(wanted), ", got ", Span<int64_t>(given));
}

void RequireCount(const NamedStack& call, const char* name, int64_t wanted) {
  const int64_t given = call.tensor(name).numel();
  Require(given == wanted, "`", name, "` must have ", wanted, " elements, got ",
          given);
}

void RequireInputDtype(const NamedStack& call, const char* name) {
  const c10::ScalarType wanted = call.stack.front().toTensor().scalar_type();
  const c10::ScalarType given = call.tensor(name).scalar_type();
  if (given != wanted) {
    FailType("`", name, "` must have the dtype of `input`, ",
             c10::toString(wanted), ", got ", c10::toString(given));
  }
}

}  // namespace

void RequireWholeLists(const NamedStack& call) {
  for (size_t i = 0; i < call.stack.size(); ++i) {
    const c10::Argument& parameter = call.schema.arguments()[i];
    const size_t wanted = parameter.N().value_or(0);
    if (wanted < 2 || !call.stack[i].isIntList()) continue;
    const size_t given = call.stack[i].toIntList().size();
    // A pool with no stride steps by its kernel.
    const bool may_be_empty =
        parameter.name() == "stride" &&
        BaseName(call.schema).find("pool") != std::string_view::npos;
    Require(given >= wanted || (given == 0 && may_be_empty), "`",
            parameter.name(), "` must have 1 or ", wanted, " values, got ",
            given);
  }
}

void RequireSomeTensors(const NamedStack& call) {
  Require(!call["tensors"].toListRef().empty(), "`tensors` must not be empty");
}

void RequireTensorsWithDimensions(const NamedStack& call) {
  for (const c10::IValue& each : call["tensors"].toListRef()) {
    Require(each.toTensor().dim() > 0,
            "each of `tensors` must have at least 1 dimension");
  }
}

void RequireDistinctDims(const NamedStack& call) {
  const int64_t rank = call.tensor("self").dim();
  const std::vector<int64_t> dims = call["dim"].toIntVector();
  const auto is_valid = [&](int64_t dim) {
    return 0 <= dim && dim < rank && std::ranges::count(dims, dim) == 1;
  };
  Require(!dims.empty() && std::ranges::all_of(dims, is_valid),
          "`dim` must name distinct dimensions from 0 to ", rank - 1, ", got ",
          Span<int64_t>(dims));
}

void RequireFloatInput(const NamedStack& call) {
  const at::Tensor& input = call.tensor("self");
  if (!input.is_floating_point()) {
    FailType("`input` must have a float dtype, got ",
             c10::toString(input.scalar_type()));
  }
}

void RequireOutLikeInput(const NamedStack& call) {
  RequireInputDtype(call, "out");
}

void RequireChannelVectors(const NamedStack& call) {
  const int64_t channels = call.tensor("input").size(1);
  for (const char* name :
       {"weight", "bias", "running_mean", "running_var", "mean", "invstd"}) {
    if (call.Has(name)) RequireCount(call, name, channels);
  }
  Require(call.Has("running_mean") == call.Has("running_var"),
          "`running_mean` and `running_var` must be given together");
  if (call.Has("training") && !call.Has("running_mean"))
    RequireTraining(call["training"].toBool());
}

void RequireGradientLikeOutput(const NamedStack& call) {
  RequireSizes(call, "grad_output", call.tensor("output").sizes());
}

void RequireGradientOfEachLoss(const NamedStack& call) {
  const at::Tensor& input = call.tensor("self");
  if (call["reduction"].toInt() == at::Reduction::None && input.dim() == 2) {
    RequireCount(call, "grad_output", input.size(0));
  } else {
    Require(call.tensor("grad_output").numel() > 0,
            "`grad_output` must not be empty");
  }
}

void RequireConvolvedGradient(const NamedStack& call) {
  const at::Tensor& input = call.tensor("self");
  const at::Tensor& weight = call.tensor("weight");
  const at::Tensor& gradient = call.tensor("grad_output");
  Require(
      input.dim() == 4 && weight.dim() == 4 && input.size(1) == weight.size(1),
      "`input` and `weight` must have 4 dimensions and the same channels");
  RequireSizes(
      call, "grad_output",
      {input.size(0), weight.size(0), gradient.size(-2), gradient.size(-1)});
}

void RequireWeightOfKernelSize(const NamedStack& call) {
  const std::vector<int64_t> kernel = call["kernel_size"].toIntVector();
  const c10::IntArrayRef sizes = call.tensor("weight").sizes();
  if (sizes.size() != kernel.size() + 2) return;  // Flattened, or refused.
  Require(sizes.slice(2) == c10::IntArrayRef(kernel),
          "`kernel_size` must be that of `weight`, ",
          Span<int64_t>(sizes.slice(2)), ", got ", Span<int64_t>(kernel));
}

void RequireCoefficientOfEachInput(const NamedStack& call) {
  RequireInputDtype(call, "coefficients");
  RequireSizes(
      call, "coefficients",
      {call.tensor("coefficients").size(0), call.tensor("input").size(0)});
}

void RequirePivotOfEachRow(const NamedStack& call) {
  const at::Tensor& matrices = call.tensor("LU_data");
  if (!call["unpack_pivots"].toBool() || matrices.dim() < 2) return;
  std::vector<int64_t> sizes = matrices.sizes().vec();
  sizes.pop_back();
  sizes.back() = std::min(matrices.size(-2), matrices.size(-1));
  RequireSizes(call, "LU_pivots", sizes);
}

template <size_t kRank>
void RequireSamePlanes(const NamedStack& call) {
  const c10::IntArrayRef input = call.tensor("self").sizes();
  const c10::IntArrayRef gradient = call.tensor("grad_output").sizes();
  Require(input.size() == kRank + 1 || input.size() == kRank + 2,
          "`input` must have ", kRank + 1, " or ", kRank + 2,
          " dimensions, got ", input.size());
  Require(gradient.size() == input.size() &&
              std::equal(input.begin(), input.end() - kRank, gradient.begin()),
          "`grad_output` must be shaped like `input`, ", Span<int64_t>(input),
          ", but for its last ", kRank, " dimensions, got ",
          Span<int64_t>(gradient));
  Require(call.tensor("self").numel() > 0 ||
              call.tensor("grad_output").numel() == 0,
          "`input` must not be empty unless `grad_output` is");
  if (call.Has("indices")) RequireSizes(call, "indices", gradient);
}

template <size_t kRank>
void RequirePaddedPlanes(const NamedStack& call) {
  const std::vector<int64_t> padding = call["padding"].toIntVector();
  Require(padding.size() == 2 * kRank, "`padding` must have 1 or ", 2 * kRank,
          " values, got ", padding.size());
  RequireSamePlanes<kRank>(call);
  if (!IsNamedAfter(call.schema, {"reflection"})) return;
  for (size_t i = 0; i < padding.size(); ++i) {
    const int64_t size = call.tensor("self").sizes().rbegin()[i / 2];
    Require(padding[i] < size,
            "`padding` must be less than the size that it reflects, ", size,
            ", got ", padding[i]);
  }
}

template void RequirePaddedPlanes<1>(const NamedStack& call);
template void RequirePaddedPlanes<2>(const NamedStack& call);
template void RequirePaddedPlanes<3>(const NamedStack& call);
template void RequireSamePlanes<2>(const NamedStack& call);
template void RequireSamePlanes<3>(const NamedStack& call);

}  // namespace infini::ops::aten
