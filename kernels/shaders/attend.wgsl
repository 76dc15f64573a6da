// Attention, plain or relative (kernels/relative_attention.h), which replaces each query by its
// result. Items are tiles of up to four queries, and heads.
//
// A workgroup takes 64 keys at a time and keeps a running softmax (Milakov and Gimelshein 2018).
// Keys come in the order of their runs, so a result does not depend on the rest of its tile.

struct Parameters {
  key_heads: u32,
  rotary_size: u32,
  has_norm: u32,
  epsilon: f32,
  tiles: u32,  // In `tables`: see `tile_at`.
  queries: u32,
  stride: u32,
  heads_per_key: u32,
  scale: f32,
  trunk_slots: u32,
  branch_slots: u32,
  bucket_slots: u32,
  buckets: u32,        // 0 for plain attention.
  zero_distance: u32,  // In `head_table`, which then has a 16-bit bucket for each distance.
}

// A tile's first run of keys is in `trunk`, and the other three in `branches`.
@group(1) @binding(0) var<storage, read> trunk: array<vec4<Half>>;
@group(1) @binding(1) var<storage, read> branches: array<vec4<Half>>;
// A memory without values, whose slots have the buckets' keys and then their queries.
@group(1) @binding(2) var<storage, read> bucket_heads: array<vec4<Half>>;

struct Tile {
  first_row: u32,
  count: u32,
  position: u32,
  visible: vec4u,  // For each query, how many of the runs' keys it sees.
  angles: vec4u,
  run_slots: vec4u,
  run_positions: vec4u,
  run_counts: vec4u,
}

fn table4(at: u32) -> vec4u {
  return vec4u(tables[at], tables[at + 1], tables[at + 2], tables[at + 3]);
}

fn tile_at(index: u32) -> Tile {
  let at = p.tiles + 23 * index;
  return Tile(tables[at], tables[at + 1], tables[at + 2], table4(at + 3), table4(at + 7),
              table4(at + 11), table4(at + 15), table4(at + 19));
}

const KEYS = 64u;
const HIDDEN = -1e30;
const IN_BRANCHES = 0x80000000u;
// A query's result is shared out among 16 threads.
const OWN_QUADS = (QUADS + 15) / 16;

var<workgroup> queries: array<mat4x4f, QUADS>;
var<workgroup> scores: array<vec4f, KEYS>;
var<workgroup> weights: array<vec4f, KEYS>;
var<workgroup> slots: array<u32, KEYS>;

fn key_at(head: u32, slot: u32, quad: u32) -> vec4f {
  if (slot < IN_BRANCHES) { return vec4f(trunk[key_place(p.trunk_slots, head, slot, quad)]); }
  return vec4f(branches[key_place(p.branch_slots, head, slot - IN_BRANCHES, quad)]);
}

fn value_at(head: u32, slot: u32, quad: u32) -> vec4f {
  if (slot < IN_BRANCHES) { return vec4f(trunk[value_place(p.trunk_slots, head, slot, quad)]); }
  return vec4f(branches[value_place(p.branch_slots, head, slot - IN_BRANCHES, quad)]);
}

fn bucket_at(distance: u32) -> u32 {
  return extractBits(head_table[distance / 2], distance % 2 * 16, 16);
}

fn relative_term(head: u32, quad: u32, bucket: u32, query: vec4f, key: vec4f) -> f32 {
  let at = key_place(p.bucket_slots, head, bucket, quad);
  return dot(query, vec4f(bucket_heads[at])) + dot(key, vec4f(bucket_heads[at + p.buckets]));
}

// One key against the four queries. `distance` is the first one's place in `head_table`.
fn score(head: u32, slot: u32, distance: u32) -> vec4f {
  var buckets = vec4u();
  if (p.buckets != 0) {
    buckets = vec4u(bucket_at(distance), bucket_at(distance + 1), bucket_at(distance + 2),
                    bucket_at(distance + 3));
  }
  var sums = vec4f();
  for (var quad = 0u; quad < QUADS; quad++) {
    let key = key_at(head, slot, quad);
    let four = queries[quad];
    sums += vec4f(dot(four[0], key), dot(four[1], key), dot(four[2], key), dot(four[3], key));
    if (p.buckets == 0) { continue; }
    sums += vec4f(relative_term(head, quad, buckets.x, four[0], key),
                  relative_term(head, quad, buckets.y, four[1], key),
                  relative_term(head, quad, buckets.z, four[2], key),
                  relative_term(head, quad, buckets.w, four[3], key));
  }
  return sums * (p.scale * LOG2_E);
}

@compute @workgroup_size(KEYS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let tile = tile_at(group.x);
  let head = group.y / p.heads_per_key;
  let first = p.queries + tile.first_row * p.stride + group.y * WIDTH;
  let query = thread / 16;
  for (var quad = thread % 16; quad < QUADS && query < tile.count; quad += 16) {
    queries[quad][query] = positioned(first + query * p.stride, quad, tile.angles[query]);
  }

  let all_keys = dot(tile.run_counts, vec4u(1));
  var peaks = vec4f(HIDDEN);
  var total = 0.0;
  var sums: array<vec4f, OWN_QUADS>;
  for (var start = 0u; start < all_keys; start += KEYS) {
    workgroupBarrier();
    let count = min(KEYS, all_keys - start);
    let seen = vec4u(start + thread) < tile.visible;
    var own = vec4f(HIDDEN);
    if (thread < count) {
      var run = 0u;
      var index = start + thread;
      for (; index >= tile.run_counts[run]; run++) { index -= tile.run_counts[run]; }
      let slot = tile.run_slots[run] + index + select(IN_BRANCHES, 0, run == 0);
      let distance = p.zero_distance + tile.position - (tile.run_positions[run] + index);
      own = select(own, score(head, slot, distance), seen);
      slots[thread] = slot;
    }
    scores[thread] = own;
    workgroupBarrier();

    let before = peaks[query];
    for (var key = 0u; key < count; key++) { peaks = max(peaks, scores[key]); }
    weights[thread] = select(vec4f(), exp2(max(own - peaks, vec4f(-100))), seen);
    workgroupBarrier();

    let kept = select(exp2(max(before - peaks[query], -100)), 1, before == peaks[query]);
    total *= kept;
    for (var i = 0u; i < OWN_QUADS; i++) { sums[i] *= kept; }
    for (var key = 0u; key < count && query < tile.count; key++) {
      let weight = weights[key][query];
      total += weight;
      for (var i = 0u; i < OWN_QUADS; i++) {
        sums[i] += weight * value_at(head, slots[key], min(thread % 16 + 16 * i, QUADS - 1));
      }
    }
  }

  // Other threads have read the channels that this one writes.
  storageBarrier();
  for (var quad = thread % 16; quad < QUADS && query < tile.count; quad += 16) {
    store4(first + query * p.stride + 4 * quad, sums[quad / 16] / total);
  }
}
