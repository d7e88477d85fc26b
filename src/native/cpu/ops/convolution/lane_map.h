#ifndef INFINI_OPS_NATIVE_CPU_OPS_CONVOLUTION_LANE_MAP_H_
#define INFINI_OPS_NATIVE_CPU_OPS_CONVOLUTION_LANE_MAP_H_

#include <vector>

#include "native/cpu/simd/chunks.h"

namespace infini::ops::cpu::INFINI_OPS_ISA {

// Moves elements between a tensor and a buffer of vectors whose lanes are
// channels. Where elements lie side by side in each channel, as in NCHW,
// squares of them are transposed.
class LaneMap {
 public:
  // Elements at `offset` from the start of each channel make vector `index`.
  void Add(int64_t offset, int64_t index) {
    const bool follows =
        !entries_.empty() && entries_.back().offset + 1 == offset;
    neighbours_ = follows ? neighbours_ + 1 : 1;
    entries_.push_back({offset, index, false});
    if (neighbours_ >= kLanes) entries_.end()[-kLanes].starts_square = true;
  }

  // `channels` holds the first element of each of `lanes` channels.
  template <typename T>
  void Gather(Run<T> channels, int lanes, Vec* vectors) const {
    Walk(
        channels, lanes,
        [&](T* data, const Entry* entries) {
          Vec square[kLanes];
#pragma GCC unroll 16
          for (int i = 0; i < kLanes; ++i)
            square[i] = i < lanes ? Load(data + i * channels.stride) : Vec{};
          Transpose(square);
#pragma GCC unroll 16
          for (int i = 0; i < kLanes; ++i)
            vectors[entries[i].index] = square[i];
        },
        [&](Run<T> run, auto chunk, int64_t index) {
          vectors[index] = Load(run, chunk);
        });
  }

  template <typename T>
  void Scatter(const Vec* vectors, Run<T> channels, int lanes) const {
    Walk(
        channels, lanes,
        [&](T* data, const Entry* entries) {
          Vec square[kLanes];
#pragma GCC unroll 16
          for (int i = 0; i < kLanes; ++i)
            square[i] = vectors[entries[i].index];
          Transpose(square);
#pragma GCC unroll 16
          for (int i = 0; i < kLanes; ++i) {
            if (i < lanes) Store(square[i], data + i * channels.stride);
          }
        },
        [&](Run<T> run, auto chunk, int64_t index) {
          Store(vectors[index], run, chunk);
        });
  }

 private:
  struct Entry {
    int64_t offset;
    int64_t index;
    bool starts_square;
  };

  template <typename T, typename MoveSquare, typename MoveVector>
  void Walk(Run<T> channels, int lanes, MoveSquare move_square,
            MoveVector move_vector) const {
    const bool is_whole = channels.stride == 1 && lanes == kLanes;
    for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
      const Run<T> run{channels.data + entry->offset, channels.stride};
      if (is_whole) {
        move_vector(run, WholeChunk{0}, entry->index);
      } else if (entry->starts_square) {
        move_square(run.data, &*entry);
        entry += kLanes - 1;
      } else {
        move_vector(run, PartialChunk{0, lanes}, entry->index);
      }
    }
  }

  std::vector<Entry> entries_;
  int64_t neighbours_ = 0;
};

}  // namespace infini::ops::cpu::INFINI_OPS_ISA

#endif  // INFINI_OPS_NATIVE_CPU_OPS_CONVOLUTION_LANE_MAP_H_
