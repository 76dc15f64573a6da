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
// Threads form teams of this many, which share out a head's channels. Each value is read by one
// team, for all four queries.
const LANES = min((QUADS + 7) / 8 * 8, 16);
const TEAMS = KEYS / LANES;
const OWN_QUADS = (QUADS + LANES - 1) / LANES;

var<workgroup> queries: array<array<vec4f, QUADS>, 4>;
var<workgroup> slots: array<u32, KEYS>;
// The four queries' scores, then their weights, and at the end their totals.
var<workgroup> by_thread: array<vec4f, KEYS>;
var<workgroup> partial_peaks: array<vec4f, 8>;
var<workgroup> partial_sums: array<array<vec4f, KEYS>, 4>;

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
    let four = mat4x4f(queries[0][quad], queries[1][quad], queries[2][quad], queries[3][quad]);
    sums += vec4f(dot(four[0], key), dot(four[1], key), dot(four[2], key), dot(four[3], key));
    if (p.buckets == 0) { continue; }
    sums += vec4f(relative_term(head, quad, buckets.x, four[0], key),
                  relative_term(head, quad, buckets.y, four[1], key),
                  relative_term(head, quad, buckets.z, four[2], key),
                  relative_term(head, quad, buckets.w, four[3], key));
  }
  return sums * (p.scale * LOG2_E);
}

fn peaks_of(thread: u32, scores: vec4f) -> vec4f {
  by_thread[thread] = scores;
  workgroupBarrier();
  if (thread < 8) {
    var partial = scores;
    for (var i = 1u; i < KEYS / 8; i++) { partial = max(partial, by_thread[thread + 8 * i]); }
    partial_peaks[thread] = partial;
  }
  workgroupBarrier();
  var peaks = partial_peaks[0];
  for (var i = 1u; i < 8; i++) { peaks = max(peaks, partial_peaks[i]); }
  return peaks;
}

// 2 to powers that are not positive. It is exact at 0, which `exp2` need not be.
fn decay(powers: vec4f) -> vec4f {
  let inexact = select(exp2(powers), vec4f(), powers < vec4f(-100));
  return select(inexact, vec4f(1), powers == vec4f());
}

fn scale_columns(columns: mat4x4f, by: vec4f) -> mat4x4f {
  return mat4x4f(columns[0] * by.x, columns[1] * by.y, columns[2] * by.z, columns[3] * by.w);
}

@compute @workgroup_size(KEYS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let tile = tile_at(group.x);
  let head = group.y / p.heads_per_key;
  let team = thread / LANES;
  let lane = thread % LANES;
  // Each of the first teams also reads one query, and writes its result.
  let has_query = team < tile.count;
  let query = p.queries + (tile.first_row + team) * p.stride + group.y * WIDTH;
  for (var quad = lane; quad < QUADS && team < 4; quad += LANES) {
    var values = vec4f();
    if (has_query) { values = positioned(query, quad, tile.angles[team]); }
    queries[team][quad] = values;
  }

  let all_keys = dot(tile.run_counts, vec4u(1));
  var peaks = vec4f(HIDDEN);
  var totals = vec4f();
  var sums: array<mat4x4f, OWN_QUADS>;  // A column for each query.
  for (var start = 0u; start < all_keys; start += KEYS) {
    workgroupBarrier();
    let count = min(KEYS, all_keys - start);
    let seen = vec4u(start + thread) < tile.visible;
    var scores = vec4f(HIDDEN);
    if (thread < count) {
      var run = 0u;
      var index = start + thread;
      for (; index >= tile.run_counts[run]; run++) { index -= tile.run_counts[run]; }
      let slot = tile.run_slots[run] + index + select(IN_BRANCHES, 0u, run == 0);
      let distance = p.zero_distance + tile.position - (tile.run_positions[run] + index);
      scores = select(scores, score(head, slot, distance), seen);
      slots[thread] = slot;
    }
    let before = peaks;
    peaks = max(before, peaks_of(thread, scores));
    by_thread[thread] = select(vec4f(), decay(scores - peaks), seen);
    workgroupBarrier();

    let kept = decay(before - peaks);
    totals *= kept;
    for (var i = 0u; i < OWN_QUADS; i++) { sums[i] = scale_columns(sums[i], kept); }
    for (var key = team; key < count; key += TEAMS) {
      let weights = by_thread[key];
      totals += weights;
      for (var i = 0u; i < OWN_QUADS; i++) {
        let value = value_at(head, slots[key], min(lane + LANES * i, QUADS - 1));
        sums[i] += scale_columns(mat4x4f(value, value, value, value), weights);
      }
    }
  }

  // Other threads have read the channels that this one writes.
  storageBarrier();
  for (var i = 0u; i < OWN_QUADS; i++) {
    workgroupBarrier();
    by_thread[thread] = totals;
    for (var column = 0u; column < 4; column++) { partial_sums[column][thread] = sums[i][column]; }
    workgroupBarrier();
    let quad = lane + LANES * i;
    if (has_query && quad < QUADS) {
      var total = 0.0;
      var sum = vec4f();
      for (var other = lane; other < KEYS; other += LANES) {
        total += by_thread[other][team];
        sum += partial_sums[team][other];
      }
      store4(query + 4 * quad, sum / total);
    }
  }
}
