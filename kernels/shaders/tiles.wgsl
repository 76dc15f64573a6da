// The product of many rows. Items are outputs and rows: a workgroup takes 64 of each, and a thread
// four of each.

// Threads write these along words, and read weights along quads. So that neighbours use different
// banks of memory both ways, they are [quad][word] and [word][quad ^ word].
var<workgroup> input_blocks: array<array<Block, DEPTH>, 16>;
var<workgroup> weight_blocks: array<array<Block, 16>, DEPTH>;

@compute @workgroup_size(16, 16)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_id) thread: vec3u) {
  let words = p.columns / 4;
  let own = group.xy * 16 + thread.xy;
  // At an edge, a thread fetches the last four again, and their sums are dropped.
  let fetched = min(group.xy * 16 + thread.y, (vec2u(p.outputs, p.rows) - 1) / 4);
  var sums: array<vec4<Sum>, 4>;
  for (var start = 0u; start < words; start += DEPTH) {
    workgroupBarrier();
    if (thread.x < DEPTH) {
      weight_blocks[thread.x][thread.y ^ thread.x] = signed_weights(fetched.x, start + thread.x);
      input_blocks[thread.y][thread.x] = to_block(codes[fetched.y * words + start + thread.x]);
    }
    workgroupBarrier();
    for (var word = 0u; word < DEPTH; word++) {
      let inputs = input_blocks[thread.y][word];
      let block = weight_blocks[word][thread.x ^ word];
      sums[0] += dot_block(inputs[0], block);
      sums[1] += dot_block(inputs[1], block);
      sums[2] += dot_block(inputs[2], block);
      sums[3] += dot_block(inputs[3], block);
    }
  }
  write_outputs(4 * own.y, own.x, vec4f(sums[0]));
  write_outputs(4 * own.y + 1, own.x, vec4f(sums[1]));
  write_outputs(4 * own.y + 2, own.x, vec4f(sums[2]));
  write_outputs(4 * own.y + 3, own.x, vec4f(sums[3]));
}
