// Takes rows of WIDTH floats through a norm or an activation. Then it rotates and quantizes them
// for a product, as kernels/activations.cpp does, or with a ROTATION of 0 leaves them as floats.
// An item is a row.

struct Parameters {
  source: u32,
  stride: u32,
  operation: u32,
  epsilon: f32,
  gates: u32,    // What multiplies an activation, with the same stride, or NONE.
  out: u32,      // A scale for each row, or the rows end to end, which may be the source's own.
  hartley: u32,  // In `tables`: cos + sin of 2 pi k / ODD.
}

// After 0, which copies. The activations are in the order of kernels::Activation.
const RMS_NORM = 1u;
const LAYER_NORM = 2u;
const RELU = 3u;
const GELU_ERF = 4u;
const GELU_TANH = 5u;

// [row / 4][column / 4][row % 4], with four codes in a word.
@group(0) @binding(3) var<storage, read_write> codes: array<u32>;
@group(1) @binding(0) var<storage, read> norm_weight: array<vec4f>;
@group(1) @binding(1) var<storage, read> norm_bias: array<vec4f>;

const QUADS = WIDTH / 4;
// Older versions of naga, which is Firefox's compiler, have no `select` in constants.
const THREADS = min((WIDTH + 1023) / 1024 * 64, 128);
const PIECE = max(ROTATION / 4, 1);
const RUN = 1u << countTrailingZeros(PIECE);
const ODD = PIECE / RUN;
const OWN_QUADS = (QUADS + THREADS - 1) / THREADS;

var<workgroup> row: array<vec4f, max(QUADS, THREADS)>;

// Of two that are not negative. Unlike `max`, it keeps a NaN.
fn larger(a: f32, b: f32) -> f32 {
  return bitcast<f32>(max(bitcast<u32>(a), bitcast<u32>(b)));
}

// The sum of all threads' partials, or the largest. They borrow the start of the row, because a
// width such as 4,096 or 8,192 takes all of a GPU's workgroup memory.
fn reduce(thread: u32, partial: f32, adds: bool) -> f32 {
  workgroupBarrier();
  let borrowed = row[thread];
  row[thread] = vec4f(partial);
  workgroupBarrier();
  var result = 0.0;
  for (var i = 0u; i < THREADS; i++) {
    result = select(larger(result, row[i].x), result + row[i].x, adds);
  }
  workgroupBarrier();
  row[thread] = borrowed;
  return result;
}

fn mean_of(thread: u32, sums: vec4f) -> f32 {
  return reduce(thread, dot(sums, vec4f(1)), true) / f32(WIDTH);
}

fn normalize_row(thread: u32) {
  var mean = 0.0;
  if (p.operation == LAYER_NORM) {
    var sums = vec4f();
    for (var i = thread; i < QUADS; i += THREADS) { sums += row[i]; }
    mean = mean_of(thread, sums);
  }
  var squares = vec4f();
  for (var i = thread; i < QUADS; i += THREADS) { squares += (row[i] - mean) * (row[i] - mean); }
  let scale = inverseSqrt(mean_of(thread, squares) + p.epsilon);
  for (var i = thread; i < QUADS; i += THREADS) {
    var values = (row[i] - mean) * scale * norm_weight[i];
    if (p.operation == LAYER_NORM) { values += norm_bias[i]; }
    row[i] = values;
  }
}

// With the slopes of kernels/vector_ops.cpp.
fn activate(x: vec4f) -> vec4f {
  if (p.operation == RELU) { return max(x, vec4f()); }
  // Beyond this the sigmoid is 0 or 1, and further on the polynomial would overflow.
  let near = clamp(x, vec4f(-70), vec4f(70));
  let square = near * near;
  var slope = vec4f(-LOG2_E);
  if (p.operation == GELU_TANH) {
    slope = square * -0.102943239 - 2.30220819;
  } else if (p.operation == GELU_ERF) {
    slope = (square * -3.22898841e-6 + 8.82381278e-5) * square + 3.60274552e-4;
    slope = (slope * square - 0.105226688) * square - 2.30204539;
  }
  return x / (1 + exp2(clamp(near * slope, vec4f(-100), vec4f(100))));
}

fn signs_at(quad: u32) -> vec4f {
  var hash = ((vec4u(0, 1, 2, 3) + quad * 4) % 1024 + 1) * 0x9E3779B1u;
  hash = (hash ^ (hash >> vec4u(15))) * 0x85EBCA6Bu;
  return 1 - 2 * vec4f(hash >> vec4u(31));
}

// See kernels/rotation.h.
fn rotate_row(thread: u32) {
  for (var i = thread; i < QUADS; i += THREADS) {
    let flipped = row[i] * signs_at(i % PIECE) * inverseSqrt(f32(4 * PIECE));
    let pairs = flipped * vec4f(1, -1, 1, -1) + flipped.yxwz;
    row[i] = pairs * vec4f(1, 1, -1, -1) + pairs.zwxy;
  }
  for (var gap = 1u; gap < RUN; gap *= 2) {
    workgroupBarrier();
    for (var i = thread; i < QUADS / 2; i += THREADS) {
      let low = 2 * i - (i & (gap - 1));
      let first = row[low];
      let second = row[low + gap];
      row[low] = first + second;
      row[low + gap] = first - second;
    }
  }
  workgroupBarrier();
  if (ODD == 1) { return; }
  // Loops of a constant length can be unrolled, which keeps this in registers.
  var mixed: array<vec4f, OWN_QUADS>;
  for (var turn = 0u; turn < OWN_QUADS; turn++) {
    let i = thread + turn * THREADS;
    if (i >= QUADS) { continue; }
    let own = i % PIECE / RUN;
    var sum = vec4f();
    for (var run = 0u; run < ODD; run++) {
      sum += row[i - own * RUN + run * RUN] * bitcast<f32>(tables[p.hartley + own * run % ODD]);
    }
    mixed[turn] = sum;
  }
  workgroupBarrier();
  for (var turn = 0u; turn < OWN_QUADS; turn++) {
    let i = thread + turn * THREADS;
    if (i < QUADS) { row[i] = mixed[turn]; }
  }
  workgroupBarrier();
}

// Codes are at most 127, and a group's norm keeps kMaxActivationNorm.
fn scale_of_row(thread: u32) -> f32 {
  var least = 1e-19;
  for (var span = thread * 16; span < QUADS; span += THREADS * 16) {
    var sums = vec4f();
    var peaks = vec4f();
    for (var i = 0u; i < 16; i++) {
      // Neighbours start at different quads, or all would wait for one bank of memory.
      let values = row[span + (thread + i) % 16];
      sums += values * values;
      peaks = max(peaks, abs(values));
    }
    let peak = max(max(peaks.x, peaks.y), max(peaks.z, peaks.w));
    let norm = sqrt(larger(sums.x + sums.y, sums.z + sums.w));
    least = larger(least, larger(peak / 127, norm / (227 - 2.9)));
  }
  return reduce(thread, least, false);
}

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let index = group.x;
  for (var i = thread; i < QUADS; i += THREADS) {
    let at = index * p.stride + 4 * i;
    var values = load4(p.source + at);
    if (p.operation >= RELU) { values = activate(values); }
    if (p.gates != NONE) { values *= load4(p.gates + at); }
    row[i] = values;
  }
  if (p.operation == RMS_NORM || p.operation == LAYER_NORM) { normalize_row(thread); }

  if (ROTATION == 0) {
    for (var i = thread; i < QUADS; i += THREADS) { store4(p.out + index * WIDTH + 4 * i, row[i]); }
    return;
  }
  rotate_row(thread);
  let scale = scale_of_row(thread);
  if (thread == 0) { scratch[p.out + index] = scale; }
  for (var i = thread; i < QUADS; i += THREADS) {
    let bytes = (vec4u(vec4i(round(row[i] / scale))) & vec4u(0xFF)) << vec4u(0, 8, 16, 24);
    codes[(index / 4 * QUADS + i) * 4 + index % 4] = bytes.x | bytes.y | bytes.z | bytes.w;
  }
}
