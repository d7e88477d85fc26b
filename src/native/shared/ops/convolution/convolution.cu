// A convolution as a matrix product (im2col): the weights times columns that
// hold each output's inputs. The bias is one more weight, whose input is 1.
// Bound by the product, or with few channels, by gathering the columns.

#include "core/views.h"
#include "native/shared/for_each.cuh"
#include "native/shared/ops/convolution/convolution.h"
#include "native/shared/strided.h"
#include "native/shared/temporaries.h"
#include "ops/convolution/window.h"
#include "steps.h"

namespace infini::ops::shared {

namespace {

constexpr int64_t kMostColumnElements = 1 << 24;

Tensor WithAllSpatialDims(Tensor tensor) {
  while (tensor.ndim() < 2 + kMostSpatialDims) tensor = Unsqueeze(tensor, -1);
  return tensor;
}

// Counts are for one group.
struct Geometry {
  explicit Geometry(const ConvolutionArgs& args)
      : groups(args.groups),
        inputs(Extent(args.input, 1) / groups),
        outputs(Extent(args.out, 1) / groups),
        terms(inputs),
        transposed(args.transposed) {
    for (int64_t dim = 0; dim < static_cast<int64_t>(args.input.ndim()) - 2;
         ++dim) {
      windows[dim] = WindowOf(args, dim);
      terms *= windows[dim].kernel;
      places *= windows[dim].output;
    }
  }

  // The terms and the bias, in whole 16-byte runs.
  INFINI_OPS_HOST_DEVICE int64_t depth() const { return RoundUp(terms + 1, 8); }

  Window windows[kMostSpatialDims];
  int64_t groups;
  int64_t inputs;
  int64_t outputs;
  int64_t terms;
  int64_t places = 1;
  bool transposed;
};

// To [groups, outputs, depth].
struct GatherWeights {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t item) const {
    int64_t channel = item;
    int64_t term = TakeLast(channel, geometry.depth());
    float value = term == geometry.terms && bias ? bias(channel) : 0;
    if (term < geometry.terms) {
      const int64_t z = TakeLast(term, geometry.windows[2].kernel);
      const int64_t y = TakeLast(term, geometry.windows[1].kernel);
      const int64_t x = TakeLast(term, geometry.windows[0].kernel);
      value = geometry.transposed
                  ? weight(channel / geometry.outputs * geometry.inputs + term,
                           channel % geometry.outputs, x, y, z)
                  : weight(channel, term, x, y, z);
    }
    out.StoreAtOffset(value, item);
  }

  Geometry geometry;
  Floats<5> weight;
  Floats<1> bias;
  AnyVector<float, FloatTypes> out;
};

// To [images, groups, places, depth], a row for each place.
struct GatherColumns {
  INFINI_OPS_HOST_DEVICE void operator()(int64_t row) const {
    int64_t image = row;
    int64_t place = first_place + TakeLast(image, places);
    const int64_t first_channel =
        TakeLast(image, geometry.groups) * geometry.inputs;
    int64_t at[kMostSpatialDims];
    for (int dim = kMostSpatialDims - 1; dim >= 0; --dim)
      at[dim] = TakeLast(place, geometry.windows[dim].output);

    const int64_t taps = geometry.windows[0].kernel *
                         geometry.windows[1].kernel *
                         geometry.windows[2].kernel;
    const int64_t first = row * geometry.depth();
    for (int64_t tap = 0; tap < taps; ++tap) {
      int64_t source[kMostSpatialDims];
      const bool exists = Locate(at, tap, source);
      for (int64_t channel = team::Lane(); channel < geometry.inputs;
           channel += team::kSize) {
        out.StoreAtOffset(exists ? input(image, first_channel + channel,
                                         source[0], source[1], source[2])
                                 : 0,
                          first + channel * taps + tap);
      }
    }
    for (int64_t term = geometry.terms + team::Lane(); term < geometry.depth();
         term += team::kSize) {
      out.StoreAtOffset(term == geometry.terms ? 1 : 0, first + term);
    }
  }

  // Finds the input that a tap of the kernel meets at an output's place.
  INFINI_OPS_HOST_DEVICE bool Locate(const int64_t* at, int64_t tap,
                                     int64_t* source) const {
    bool exists = true;
    for (int dim = kMostSpatialDims - 1; dim >= 0; --dim) {
      const Window& window = geometry.windows[dim];
      const int64_t shift =
          TakeLast(tap, window.kernel) * window.dilation - window.padding;
      source[dim] = geometry.transposed ? at[dim] - shift
                                        : at[dim] * window.stride + shift;
      if (geometry.transposed)
        exists &= TakeLast(source[dim], window.stride) == 0;
      exists &= InRange(source[dim], window.input);
    }
    return exists;
  }

  Geometry geometry;
  Floats<5> input;
  int64_t first_place;
  int64_t places;
  AnyVector<float, FloatTypes> out;
};

}  // namespace

void Convolution(const Context& context, const ConvolutionArgs& args) {
  const Geometry geometry(args);
  const DataType dtype = args.out.dtype();
  const int64_t images = Extent(args.input, 0);
  const int64_t groups = geometry.groups;
  const int64_t depth = geometry.depth();
  const int64_t most_rows =
      Max<int64_t>(kMostColumnElements / (groups * depth), 1);
  const int64_t place_step = Min(most_rows, geometry.places);
  const int64_t image_step = Min(most_rows / place_step, images);

  Temporaries temporaries(context);
  const Tensor weights =
      temporaries.Take({groups, geometry.outputs, depth}, dtype);
  void* const room =
      temporaries.Take({image_step, groups, place_step, depth}, dtype).data();
  const Tensor dense = args.out.IsContiguous()
                           ? args.out
                           : temporaries.Take(args.out.shape(), dtype);
  const Tensor products(dense.data(),
                        {images, groups, geometry.outputs, geometry.places},
                        dtype, context.device);
  const Context steps = temporaries.context();

  using Elements = AnyVector<float, FloatTypes>;
  ForEachItem(steps, Numel(weights),
              GatherWeights{geometry, WithAllSpatialDims(args.weight),
                            args.bias, Elements(weights)});
  for (int64_t image = 0; image < images; image += image_step) {
    const int64_t count = Min(image_step, images - image);
    const Tensor input =
        WithAllSpatialDims(Narrow(args.input, 0, image, count));
    for (int64_t place = 0; place < geometry.places; place += place_step) {
      const int64_t places = Min(place_step, geometry.places - place);
      const Tensor columns(room, {count, groups, places, depth}, dtype,
                           context.device);
      ForEachRow(
          steps, count * groups * places, depth,
          GatherColumns{geometry, input, place, places, Elements(columns)});
      Run(steps, MatmulArgs{weights, SwapDims(columns, -1, -2),
                            Narrow(Narrow(products, 0, image, count), -1, place,
                                   places)});
    }
  }
  if (dense.data() != args.out.data())
    Run(steps, CopyArgs{dense, false, args.out});
}

}  // namespace infini::ops::shared
