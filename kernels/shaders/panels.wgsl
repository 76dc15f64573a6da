// The product where tiles would leave most of a GPU idle: of few rows, or with few outputs. If
// EXACT, the weights are floats. Items are outputs and rows: a workgroup takes one panel of eight
// outputs and one row, and its threads share out the columns.

var<workgroup> partials: array<vec4f, 64>;

@compute @workgroup_size(64)
fn main(@builtin(workgroup_id) group: vec3u, @builtin(local_invocation_index) thread: u32) {
  let quad = 2 * group.x + thread % 2;
  let row = group.y;
  var sums = vec4f();
  if (EXACT != 0) {
    for (var column = thread / 2; column < p.columns; column += 32) {
      let four = bitcast<vec4f>(weights[place_of(quad, column, p.columns)]);
      sums += four * scratch[p.input + row * p.columns + column];
    }
  } else {
    let words = p.columns / 4;
    var dots = vec4<Sum>();
    for (var word = thread / 2; word < words; word += 32) {
      let input = to_four(codes[row / 4 * words + word][row % 4]);
      dots += dot_block(input, signed_weights(quad, word));
    }
    sums = vec4f(dots);
  }
  partials[thread] = sums;
  workgroupBarrier();
  if (thread >= 2) { return; }
  for (var other = thread + 2; other < 64; other += 2) { sums += partials[other]; }
  write_outputs(row, quad, sums);
}
