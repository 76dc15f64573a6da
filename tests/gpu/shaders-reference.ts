// What the shaders should compute, from the definitions, one double at a time.

export type Row = number[];

/** As in kernels/encoding.h. */
export const SPAN = 64;
export const MAX_WEIGHT_NORM = 144;
export const MAX_ACTIVATION_NORM = 227;

export const times = <Item>(length: number, make: (index: number) => Item): Item[] =>
  Array.from({ length }, (_, index) => make(index));
export const sum = (row: Row): number => row.reduce((total, value) => total + value, 0);
export const dot = (a: Row, b: Row): number => a.reduce((total, x, i) => total + x * b[i], 0);
export const peak = (row: Row): number => Math.max(...row.map(Math.abs));
export const split = (row: Row, size: number): Row[] =>
  times(row.length / size, (index) => row.slice(index * size, (index + 1) * size));

export function rmsNorm(row: Row, weight: Row, epsilon: number): Row {
  const root = Math.sqrt(dot(row, row) / row.length + epsilon);
  return row.map((value, i) => (value / root) * weight[i]);
}

export function layerNorm(row: Row, weight: Row, bias: Row, epsilon: number): Row {
  const mean = sum(row) / row.length;
  const centred = row.map((value) => value - mean);
  return rmsNorm(centred, weight, epsilon).map((value, i) => value + bias[i]);
}

/** By the series whose terms are all of one sign. */
function erf(x: number): number {
  if (Math.abs(x) > 6) return Math.sign(x);
  let total = 0;
  for (let n = 0, term = x; total + term !== total; n++, term *= (2 * x * x) / (2 * n + 1)) {
    total += term;
  }
  return (2 / Math.sqrt(Math.PI)) * Math.exp(-x * x) * total;
}

/** In the order of kernels::Activation. */
export const ACTIVATIONS: Record<string, (x: number) => number> = {
  relu: (x) => Math.max(x, 0),
  gelu_erf: (x) => (x / 2) * (1 + erf(x / Math.SQRT2)),
  gelu_tanh: (x) => (x / 2) * (1 + Math.tanh(Math.sqrt(2 / Math.PI) * (x + 0.044715 * x ** 3))),
  silu: (x) => x / (1 + Math.exp(-x)),
};

function flipped(piece: Row): Row {
  return piece.map((value, index) => {
    const hash = Math.imul((index % 1024) + 1, 0x9e3779b1);
    return Math.imul(hash ^ (hash >>> 15), 0x85ebca6b) < 0 ? -value : value;
  });
}

/** Sylvester's construction: H(2n) is [H(n) H(n); H(n) -H(n)]. */
function hadamard(run: Row): Row {
  if (run.length === 1) return run;
  const [low, high] = split(run, run.length / 2).map(hadamard);
  return low.map((value, i) => value + high[i]).concat(low.map((value, i) => value - high[i]));
}

export function hartleyWave(rotation: number): Row {
  const odd = rotation / (rotation & -rotation);
  return times(odd, (k) => Math.cos((2 * Math.PI * k) / odd) + Math.sin((2 * Math.PI * k) / odd));
}

/** It is its own inverse. */
function mixed(piece: Row): Row {
  const wave = hartleyWave(piece.length);
  const runs = split(piece, piece.length / wave.length).map(hadamard);
  const mixRun = (k: number): Row =>
    runs[0].map((_, i) => sum(runs.map((run, j) => run[i] * wave[(j * k) % wave.length])));
  return times(runs.length, mixRun)
    .flat()
    .map((value) => value / Math.sqrt(piece.length));
}

/** See kernels/rotation.h. */
export const rotate = (row: Row, rotation: number): Row =>
  split(row, rotation).flatMap((piece) => mixed(flipped(piece)));
export const unrotate = (row: Row, rotation: number): Row =>
  split(row, rotation).flatMap((piece) => flipped(mixed(piece)));

/** In each span, columns 0 and 1 of every four are a group, and 2 and 3 another. */
export function largestGroupNorm(row: Row): number {
  const groups = split(row, SPAN).flatMap((span) => [
    span.filter((_, column) => column % 4 < 2),
    span.filter((_, column) => column % 4 >= 2),
  ]);
  return peak(groups.map((group) => Math.hypot(...group)));
}

/** `rotated_scale` of kernels/activations.cpp. */
export const scaleOf = (rotated: Row): number =>
  Math.max(peak(rotated) / 127, largestGroupNorm(rotated) / (MAX_ACTIVATION_NORM - 2.9), 1e-19);

/** Turns each pair (i, i + half) of a head's first `2 * angles.length` channels. */
export function rotary(head: Row, angles: Row): Row {
  const turned = [...head];
  for (const [i, angle] of angles.entries()) {
    const [x, y] = [head[i], head[i + angles.length]];
    turned[i] = x * Math.cos(angle) - y * Math.sin(angle);
    turned[i + angles.length] = x * Math.sin(angle) + y * Math.cos(angle);
  }
  return turned;
}

/** The values, weighted by the softmax of their scores. */
export function attention(scores: Row, values: Row[]): Row {
  const highest = Math.max(...scores);
  const weights = scores.map((score) => Math.exp(score - highest));
  const total = sum(weights);
  return values[0].map((_, i) => sum(values.map((value, key) => value[i] * weights[key])) / total);
}
