// The product with inputs rounded to int8. Threads share the weight's tiles.
// A few tokens meet the codes where they lie, and are bound by memory. For
// more, a stretch of a tile is unpacked into the L1 cache, and they are bound
// by the integer multiply rate. A token's bits are the same either way.

#include "native/cpu/ops/quantization/int8_product.h"

#include "native/cpu/isa.h"
#include "native/cpu/ops/quantization/int8_dots.h"
#include "native/cpu/ops/quantization/terms.h"
#include "native/cpu/scratch.h"
#include "native/cpu/simd/tiles.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

namespace {

// A stretch of a task's tokens stays in the L2 cache for all its columns.
constexpr int kStretch = 512;
constexpr int kTaskTokens = 256;
constexpr int kTaskColumns = 4 * kTileHeight;

struct TaskMemory {
  uint8_t codes[kStretch * kTileHeight];
  BlockTerms terms[kStretch / kCodeBlock * kTileVectors];
  float sums[kTaskTokens * kTaskColumns];
};

struct Range {
  int64_t first;
  int64_t count;
};

void LoadBlockTerms(const WeightTile& tile, Range places, float excess,
                    BlockTerms* terms) {
  ForEachTerms(tile, places.first, places.count,
               Int8BlockOf(tile.weight.bits()),
               [=](int64_t i, int lane, Vec zero, Vec scale, Vec minimum) {
                 terms[i * kTileVectors + lane / kLanes] = {
                     scale, MulAdd(-excess - zero, scale, minimum)};
               });
}

template <int kBits>
[[gnu::flatten]] void Unpack(const uint8_t* from, int64_t length, uint8_t* to) {
  constexpr int kBlock = BlockOf(kBits);
  for (; length > 0; length -= kBlock, from += BytesOf(kBits, kBlock)) {
    Prefetch<BytesOf(kBits, kBlock)>(from + kCodesAhead);
#pragma GCC unroll 32
    for (int i = 0; i < kBlock / 4 * kTileVectors; ++i, to += sizeof(Vec)) {
      const BitsVec quads = LoadQuad<kBits>(
          from + i % kTileVectors * sizeof(Vec), i / kTileVectors);
      std::memcpy(to, &quads, sizeof(quads));
    }
  }
}

// Adds the bias to a tile's sums, and stores them.
void Finish(const LinearArgs& args, const LoopNest<1>& rows, Range tokens,
            Range columns, const float* sums) {
  VisitType(FloatTypes{}, args.out.dtype(), [&](auto type) {
    using T = decltype(type);
    const auto from_first = [&](const Tensor& tensor, int64_t offset) {
      return RowAt<T>(tensor, offset + columns.first * tensor.stride(-1));
    };
    const Run<T> bias = args.bias ? from_first(*args.bias, 0) : Run<T>{{}, 1};
    for (int64_t i = 0; i < tokens.count; ++i) {
      const Run<T> out = from_first(args.out, rows.At(tokens.first + i)[0]);
      ForEachChunk(columns.count, AreDense(bias, out), [&](auto chunk) {
        const Vec sum = Load(sums + i * kTaskColumns + chunk.first);
        Store(args.bias ? sum + Load(bias, chunk) : sum, out, chunk);
      });
    }
  });
}

template <int kBits, bool kHasQuadProducts>
class Int8Product {
 public:
  Int8Product(const PackedWeight& weight, const LinearArgs& args,
              shared::Temporaries& temporaries)
      : args_(args),
        tiles_(weight, temporaries),
        out_rows_(RowsOf(args.out)),
        blocks_(weight.depth() / Dots::kBlock),
        inputs_(temporaries
                    .Take({out_rows_.count, blocks_, int64_t{sizeof(Input)}},
                          DataType::kUInt8)
                    .template data<Input>()) {}

  void Multiply() const {
    RoundInputs();
    const int64_t m = out_rows_.count;
    const int64_t n = tiles_.weight().rows;
    const int64_t width = m <= kMostTokens ? kTileHeight : kTaskColumns;
    const int64_t height =
        RoundUp(CeilDiv(m, CeilDiv(m, kTaskTokens)), kMostTokens);
    const int64_t across = CeilDiv(n, width);
    const int64_t work = height * width * tiles_.weight().depth() / 16;
    ParallelForEach(CeilDiv(m, height) * across, work, [&](int64_t task) {
      const int64_t token = task / across * height;
      const int64_t column = task % across * width;
      RunTask({token, Min(height, m - token)},
              {column, Min(width, n - column)});
    });
  }

 private:
  using Dots = Int8Dots<kBits, kHasQuadProducts>;
  using Input = typename Dots::Input;

  void RoundInputs() const {
    const LoopNest<1> rows = RowsOf(args_.input);
    VisitType(FloatTypes{}, args_.input.dtype(), [&](auto type) {
      ParallelForEach(rows.count, tiles_.weight().depth(), [&](int64_t row) {
        RoundRow(RowAt<decltype(type)>(args_.input, rows.At(row)[0]), blocks_,
                 inputs_ + row * blocks_);
      });
    });
  }

  void RunTask(Range tokens, Range columns) const {
    TaskMemory& memory = *ThreadScratch<TaskMemory>();
    std::memset(memory.sums, 0, tokens.count * kTaskColumns * sizeof(float));
    const int64_t depth = tiles_.weight().depth();
    for (int64_t place = 0; place < depth; place += kStretch) {
      for (int64_t i = 0; i < columns.count; i += kTileHeight) {
        AddStretch(tiles_.At(columns.first + i),
                   {place, Min<int64_t>(depth - place, kStretch)}, tokens,
                   memory, memory.sums + i);
      }
    }
    Finish(args_, out_rows_, tokens, columns, memory.sums);
  }

  void AddStretch(const WeightTile& tile, Range places, Range tokens,
                  TaskMemory& memory, float* sums) const {
    LoadBlockTerms(tile, places, Dots::kExcess, memory.terms);
    const uint8_t* const packed = tile.CodesAt(places.first);
    const auto operands = [&](const uint8_t* codes, int64_t token) {
      return
          typename Dots::Operands{codes,
                                  memory.terms,
                                  places.count / Dots::kBlock,
                                  inputs_ + (tokens.first + token) * blocks_ +
                                      places.first / Dots::kBlock,
                                  blocks_,
                                  sums + token * kTaskColumns,
                                  kTaskColumns};
    };
    int64_t token = 0;
    if (tokens.count >= 2 * kMostTokens) {
      Unpack<kBits>(packed, places.count, memory.codes);
      for (; token + kMostTokens <= tokens.count; token += kMostTokens)
        Dots::template Add<kMostTokens, false>(operands(memory.codes, token));
    }
    const auto add = [&](int64_t first, auto count) {
      Dots::template Add<count(), true>(operands(packed, first));
    };
    ForEachGroup<kMostTokens>(tokens.count, add, token);
  }

  const LinearArgs& args_;
  const WeightTiles tiles_;
  const LoopNest<1> out_rows_;
  const int64_t blocks_;  // Of a token.
  Input* const inputs_;
};

}  // namespace

bool SuitsInt8Input(const PackedWeight& weight) {
  return weight.type <= CodeType::kInt8 &&
         weight.padded_group % Int8BlockOf(weight.bits()) == 0;
}

void MultiplyInt8(const Context& context, const PackedWeight& weight,
                  const LinearArgs& args) {
  shared::Temporaries temporaries(context);
  VisitCodeType<CodeType::kInt4, CodeType::kInt5, CodeType::kInt6,
                CodeType::kInt8>(weight.type, [&](auto type) {
    constexpr int kBits = BitsOf(decltype(type)::value);
    if constexpr (kMayHaveQuadProducts) {
      if (HasQuadProducts())
        return Int8Product<kBits, true>(weight, args, temporaries).Multiply();
    }
    Int8Product<kBits, false>(weight, args, temporaries).Multiply();
  });
}

}  // namespace infini::ops::cpu::INFINI_OPS_ISA
