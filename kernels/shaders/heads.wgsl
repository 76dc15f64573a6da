// What the shaders of attention share. WIDTH is a head's size. Their parameters have `key_heads`,
// `rotary_size`, and `has_norm` with its `epsilon`.

const QUADS = WIDTH / 4;

// The weight of a head's RMS norm, or the buckets of relative attention.
@group(1) @binding(3) var<storage, read> head_table: array<u32>;

// A layer's memory has all of its keys, by slot within a quad of channels, and then its values, by
// quad within a slot. So neighbouring threads read neighbouring elements of both.
fn key_place(slots: u32, head: u32, slot: u32, quad: u32) -> u32 {
  return (head * QUADS + quad) * slots + slot;
}
fn value_place(slots: u32, head: u32, slot: u32, quad: u32) -> u32 {
  return ((p.key_heads + head) * slots + slot) * QUADS + quad;
}

fn weighted_channel(head: u32, channel: u32) -> f32 {
  if (p.has_norm == 0) { return scratch[head + channel]; }
  return scratch[head + channel] * bitcast<f32>(head_table[channel]);
}

// Four channels of the query or key at `head`, normalised, and turned by the cosines and sines at
// `angles` unless that is NONE.
fn positioned(head: u32, quad: u32, angles: u32) -> vec4f {
  var values = vec4f();
  let pairs = p.rotary_size / 2;
  for (var lane = 0u; lane < 4; lane++) {
    let channel = 4 * quad + lane;
    var value = weighted_channel(head, channel);
    if (angles != NONE && channel < p.rotary_size) {
      let is_first = channel < pairs;
      let pair = select(channel - pairs, channel, is_first);
      let other = weighted_channel(head, select(pair, pair + pairs, is_first));
      let sine = scratch[angles + pairs + pair];
      value = value * scratch[angles + pair] + other * select(sine, -sine, is_first);
    }
    values[lane] = value;
  }
  if (p.has_norm == 0) { return values; }
  var squares = 0.0;
  for (var i = 0u; i < WIDTH; i++) { squares += scratch[head + i] * scratch[head + i]; }
  return values * inverseSqrt(squares / f32(WIDTH) + p.epsilon);
}
