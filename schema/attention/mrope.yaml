signature: >-
  mrope(Tensor q, Tensor k, Tensor cos, Tensor sin, Tensor p, int32 head, int32 rot, int32 st,
  int32 sh, int32 sw, bool interleaved=False) -> Tensor qo, Tensor ko
aliasing: {qo: [q], ko: [k]}
outputs:
  ko: new(k.shape)
doc: |
  Multimodal rotary embedding of `q` and `k` [T, heads * head], by tables `cos` and `sin`
  [P, rot / 2]. Channels i and i + rot / 2 of each head turn together, and the rest are copied.
  The positions `p` [3, T] are time, height and width; [T] serves all three. The first `st` pairs
  take the time, the next `sh` the height, and the last `sw` the width. With `interleaved`, pair i
  takes the height if i % 3 = 1 and i < 3 sh, the width if i % 3 = 2 and i < 3 sw, or else the time.
  The tables may have another float dtype than the heads.
