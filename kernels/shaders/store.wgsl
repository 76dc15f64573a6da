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

@compute @workgroup_size(64)
fn main(@builtin(global_invocation_id) item: vec3u) {
  let head = item.x / QUADS;
  let quad = item.x % QUADS;
  if (head >= p.key_heads) { return; }
  let slot = tables[p.places + 2 * item.y];
  let at = item.y * p.stride + head * WIDTH;
  let key = positioned(p.keys + at, quad, tables[p.places + 2 * item.y + 1]);
  memory[key_place(p.slots, head, slot, quad)] = vec4<Half>(key);
  if (p.values == NONE) { return; }
  memory[value_place(p.slots, head, slot, quad)] = vec4<Half>(load4(p.values + at + 4 * quad));
}
