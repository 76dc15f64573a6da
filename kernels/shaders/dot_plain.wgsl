// The same in floats, for GPUs that lack the instruction or only imitate it. The bounds on codes
// (kernels/encoding.h) keep every sum of up to 16,384 columns under 2^24, so these are the same
// integers in any order.

alias Sum = f32;
alias Four = vec4<Half>;
alias Block = mat4x4<Half>;

fn to_four(word: u32) -> Four {
  return Four(bitcast<vec4i>(vec4u(word) << vec4u(24, 16, 8, 0)) >> vec4u(24));
}
fn to_block(words: vec4u) -> Block {
  return Block(to_four(words.x), to_four(words.y), to_four(words.z), to_four(words.w));
}

fn dot_block(input: Four, block: Block) -> vec4<Sum> { return vec4f(input) * mat4x4f(block); }

const DEPTH = 8u;
