#include "ops/attention/index_checks.h"
#include "core/fail.h"

namespace infini::ops::rules {

namespace {

// Only the pages that are read or written count. Those before the window may
// have been freed, and those after the last key are padding.
void CheckPages(const Attention& attention, const Sequence& sequence) {
  if (attention.block_table == nullptr) return;
  const int first =
      Min(attention.FirstSeenKey(sequence), sequence.keys - attention.appended);
  for (int key = first; key < sequence.keys;) {
    const KeyPlace place = attention.PlaceOf(sequence, key);
    Require(attention.Exists(place), "`block_table` must name pages from 0 to ",
            attention.outers - 1, ", got ", place.outer, " for sequence ",
            sequence.batch);
    key += attention.page_size - place.token;
  }
}

// Returns the sequence's length.
int CheckOffsets(const char* name, const int32_t* offsets, int batch, int end) {
  const int first = offsets[batch];
  const int last = offsets[batch + 1];
  Require(0 <= first && first <= last && last <= end, "`", name,
          "` must ascend from 0 to at most ", end, ", got ", first, " and ",
          last, " for sequence ", batch);
  return last - first;
}

int CheckKeyCount(const Attention& attention, int batch) {
  const int room =
      attention.key_offsets
          ? CheckOffsets("cu_seqlens_k", attention.key_offsets, batch,
                         attention.block_table ? INT32_MAX : attention.capacity)
          : attention.capacity;
  if (attention.key_counts == nullptr) return room;
  const int count = attention.key_counts[batch];
  Require(0 <= count && count <= room, "`seqused_k` must be from 0 to ", room,
          ", got ", count, " for sequence ", batch);
  return count;
}

}  // namespace

void CheckPackedIndices(const Attention& attention) {
  for (int batch = 0; batch < attention.batches; ++batch) {
    const int queries = CheckOffsets("cu_seqlens_q", attention.query_offsets,
                                     batch, attention.total_queries);
    Require(queries <= attention.max_queries,
            "`max_seqlen_q` must be at least ", queries,
            ", the length of sequence ", batch, ", got ",
            attention.max_queries);
    const int keys = CheckKeyCount(attention, batch);
    Require(keys <= attention.capacity, "`block_table` has room for ",
            attention.capacity, " keys, but sequence ", batch, " has ", keys);
    CheckPages(attention, attention.SequenceAt(batch));
  }
}

void CheckCacheIndices(const Attention& attention) {
  const int room = attention.capacity - attention.appended;
  for (int batch = 0; batch < attention.batches; ++batch) {
    const int cached = attention.CachedTokens(batch);
    Require(0 <= cached && cached <= room, "`cache_seqlens` must be from 0 to ",
            room, ", got ", cached, " for sequence ", batch);
    const Sequence sequence = attention.SequenceAt(batch);
    Require(InRange(sequence.cache_row, attention.cache_row_count),
            "`cache_batch_idx` must be from 0 to ",
            attention.cache_row_count - 1, ", got ", sequence.cache_row,
            " for sequence ", batch);
    const int pad = attention.left_pads ? attention.left_pads[batch] : 0;
    Require(0 <= pad && pad <= cached, "`cache_leftpad` must be from 0 to ",
            cached, ", got ", pad, " for sequence ", batch);
    CheckPages(attention, sequence);
  }
}

void CheckRotaryPositions(const Attention& attention,
                          const CacheAppend& append) {
  const int tokens = Max(attention.appended,
                         append.queries_advance ? attention.max_queries : 1);
  for (int batch = 0; batch < attention.batches && append.pairs > 0; ++batch) {
    const int needed = attention.CachedTokens(batch) + tokens;
    Require(needed <= append.positions, "`rotary_cos` must have at least ",
            needed, " rows for sequence ", batch, ", got ", append.positions);
  }
}

}  // namespace infini::ops::rules
