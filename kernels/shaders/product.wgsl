// What the two shaders of the matrix product share, so that a row's result is the same in both.

struct Parameters {
  rows: u32,
  outputs: u32,
  columns: u32,
  input: u32,  // What rows.wgsl wrote at its `out`.
  zero_code: u32,
  out: u32,
  stride: u32,
  adds: u32,
  has_bias: u32,
  rank: u32,      // Of an adapter's update, or 0.
  low_rank: u32,  // The rows' products with its A.
}

@group(0) @binding(3) var<storage, read_write> codes: array<vec4u>;
// Both as a kernels::Matrix lays them out, so an element is of four rows. Scales follow the codes.
@group(1) @binding(0) var<storage, read> weights: array<vec4u>;
@group(1) @binding(1) var<storage, read> update: array<vec4f>;
@group(1) @binding(2) var<storage, read> bias: array<f32>;

// In a matrix whose rows have `words` words. A quad is four outputs, and half of a panel.
fn place_of(quad: u32, word: u32, words: u32) -> u32 {
  return (quad / 2 * words + word) * 2 + quad % 2;
}

// With the zero code taken from each byte. The top bits keep one from borrowing from the next.
fn signed_weights(quad: u32, word: u32) -> Block {
  let tops = vec4u(0x80808080u);
  let stored = weights[place_of(quad, word, p.columns / 4)];
  return to_block(((stored | tops) - p.zero_code * 0x01010101u) ^ tops);
}

fn write_outputs(row: u32, quad: u32, sums: vec4f) {
  if (row >= p.rows || 4 * quad >= p.outputs) { return; }
  var scales = vec4f(1);
  if (EXACT == 0) {
    let after_codes = (p.outputs + 7) / 8 * (p.columns / 2);
    scales = bitcast<vec4f>(weights[after_codes + quad]) * scratch[p.input + row];
  }
  var extra = vec4f();
  for (var i = 0u; i < p.rank; i++) {
    let factor = vec4f(scratch[p.low_rank + row * p.rank + i]);
    extra = fma(factor, update[place_of(quad, i, p.rank)], extra);
  }
  let values = fma(sums, scales, extra);
  for (var lane = 0u; lane < min(4, p.outputs - 4 * quad); lane++) {
    let at = p.out + row * p.stride + 4 * quad + lane;
    var value = values[lane];
    if (p.has_bias != 0) { value += bias[4 * quad + lane]; }
    if (p.adds != 0) { value += scratch[at]; }
    scratch[at] = value;
  }
}
