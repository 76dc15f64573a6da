// Dot products of codes, by the packed 8-bit instruction. A `Block` is four codes of four rows.

alias Sum = i32;
alias Four = u32;
alias Block = vec4u;

fn to_four(word: u32) -> Four { return word; }
fn to_block(words: vec4u) -> Block { return words; }

fn dot_block(input: Four, block: Block) -> vec4<Sum> {
  return vec4i(dot4I8Packed(input, block.x), dot4I8Packed(input, block.y),
               dot4I8Packed(input, block.z), dot4I8Packed(input, block.w));
}

// The words of a row that a tile holds at once.
const DEPTH = 16u;
