// What comes before every shader. The host declares the dispatch's constants WIDTH, ROTATION and
// EXACT, and `Half`, which is f16 if HAS_HALVES, and otherwise f32.
//
// The host refuses a result that is no number, so shaders pass a NaN on and do not hide it. WGSL
// does not promise that a GPU keeps one.

@group(0) @binding(0) var<uniform> p: Parameters;
// The pass's floats, at the addresses that parameters give.
@group(0) @binding(1) var<storage, read_write> scratch: array<f32>;
@group(0) @binding(2) var<storage, read> tables: array<u32>;

// An address that stands for nothing.
const NONE = 0xFFFFFFFFu;
const LOG2_E = 1.44269504;

fn load4(at: u32) -> vec4f {
  return vec4f(scratch[at], scratch[at + 1], scratch[at + 2], scratch[at + 3]);
}

fn store4(at: u32, values: vec4f) {
  scratch[at] = values.x;
  scratch[at + 1] = values.y;
  scratch[at + 2] = values.z;
  scratch[at + 3] = values.w;
}
