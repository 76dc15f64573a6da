// Writes rows' keys and values to a layer's memory. Items are a row's quads of channels, of which a
// workgroup takes 64, and rows.

struct Parameters {
  key_heads: u32,
  rotary_size: u32,
  has_norm: u32,
  epsilon: f32,
  places: u32,  // In `tables`: each row's slot, and the address of its angles or NONE.
  keys: u32,
  values: u32,  // Or NONE.
  stride: u32,
  slots: u32,
}

@group(1) @binding(0) var<storage, read_write> memory: array<vec4<Half>>;

// What a half cannot hold becomes a NaN. Left to itself, a GPU may make the largest half of it, and
// so a wrong answer.
fn to_halves(values: vec4f) -> vec4<Half> {
  if (!HAS_HALVES) { return vec4<Half>(values); }
  let no_numbers = bitcast<vec4f>(bitcast<vec4u>(values) | vec4u(0x7FC00000u));
  return vec4<Half>(select(values, no_numbers, abs(values) > vec4f(65504)));
}

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) item: vec3u) {
  let head = item.x / QUADS;
  let quad = item.x % QUADS;
  if (head >= p.key_heads) { return; }
  let slot = tables[p.places + 2 * item.y];
  let at = item.y * p.stride + head * WIDTH;
  let key = positioned(p.keys + at, quad, tables[p.places + 2 * item.y + 1]);
  memory[key_place(p.slots, head, slot, quad)] = to_halves(key);
  if (p.values == NONE) { return; }
  memory[value_place(p.slots, head, slot, quad)] = to_halves(load4(p.values + at + 4 * quad));
}
