// The cases of tiles.wgsl and panels.wgsl.

import assert from "node:assert/strict";
import { it } from "node:test";
import type { DotProduct } from "../../web/sdk/engine/gpu.ts";
import {
  assertNear,
  bitsOf,
  floatMatrix,
  nameOf,
  Pass,
  Random,
  rotatedMatrix,
  type Target,
} from "./shaders-pass.ts";
import {
  dot,
  largestGroupNorm,
  MAX_ACTIVATION_NORM,
  MAX_WEIGHT_NORM,
  type Row,
  rotate,
  scaleOf,
  sum,
  times,
  unrotate,
} from "./shaders-reference.ts";

interface Shape {
  rows: number;
  outputs: number;
  columns: number;
  bits: number;
  bias?: true;
  adds?: true;
  rank?: number;
}

const SHAPES: Shape[] = [
  { rows: 1, outputs: 1, columns: 64, bits: 7 },
  { rows: 3, outputs: 7, columns: 192, bits: 2, bias: true, rank: 2 },
  { rows: 5, outputs: 61, columns: 576, bits: 3, adds: true, rank: 3 },
  { rows: 9, outputs: 130, columns: 384, bits: 4, bias: true, adds: true, rank: 12 },
  { rows: 63, outputs: 65, columns: 64, bits: 5, rank: 64 },
  { rows: 64, outputs: 64, columns: 192, bits: 6, bias: true },
  { rows: 65, outputs: 12, columns: 960, bits: 7, adds: true },
  { rows: 130, outputs: 139, columns: 64, bits: 7, bias: true, adds: true, rank: 3 },
  { rows: 1, outputs: 2, columns: 4, bits: 32 },
  { rows: 3, outputs: 3, columns: 20, bits: 32, bias: true },
  { rows: 5, outputs: 12, columns: 100, bits: 32, adds: true, rank: 2 },
  { rows: 65, outputs: 67, columns: 384, bits: 32, bias: true, adds: true, rank: 12 },
];

/** The one that shaders-rows.ts has, so that nothing more is compiled. */
const rotationOf = (columns: number): number => (columns === 192 ? 48 : columns);

/** A row's values are its scale times these. Floats have a scale of 1. */
interface Scaled {
  values: Row;
  scale: number;
}

interface Operands {
  inputs: Row[];
  weights: Scaled[];
}

/** Codes with the given extremes, which keep the bounds on norms. */
function randomCodes(random: Random, columns: number, lowest: number, highest: number): Row {
  const size = Math.min(-lowest, 16);
  const codes = times(columns, () => random.below(2 * size) - size);
  codes[4 * random.below(columns / 4) + 1] = lowest;
  codes[4 * random.below(columns / 4) + 2] = highest;
  return codes;
}

/** Rotated inputs are whole multiples of their scale, so no rounding is in doubt. */
function randomOperands({ rows, outputs, columns, bits }: Shape): Operands {
  const random = new Random(rows + outputs);
  if (bits === 32) {
    const weights = times(outputs, () => ({ values: random.row(columns), scale: 1 }));
    return { inputs: times(rows, () => random.row(columns)), weights };
  }
  const zeroCode = 2 ** (bits - 1);
  const scale = (): number => Math.fround((1 + random.below(1000)) / 30_000);
  const inputs = times(rows, () => {
    const size = scale();
    const rotated = randomCodes(random, columns, -127, 127).map((code) => code * size);
    return unrotate(rotated, rotationOf(columns));
  });
  const codes = (): Row => randomCodes(random, columns, -zeroCode, zeroCode - 1);
  return { inputs, weights: times(outputs, () => ({ values: codes(), scale: scale() })) };
}

function quantized(row: Row): Scaled {
  const rotated = rotate(row, rotationOf(row.length));
  const scale = scaleOf(rotated);
  return { values: rotated.map((value) => Math.round(value / scale)), scale };
}

/** Runs every shader and dot product that takes the shape, and the last row alone too. */
async function checkProduct(target: Target, shape: Shape, operands: Operands): Promise<Row[]> {
  const { rows, outputs, columns, bits, rank = 0 } = shape;
  const { inputs, weights } = operands;
  const exact = bits === 32;
  const zeroCode = exact ? 0 : 2 ** (bits - 1);
  const random = new Random(columns);
  const bias = random.row(outputs);
  const before = times(rows, () => random.row(outputs));
  const lowRank = times(rows, () => random.row(rank));
  const update = times(outputs, () => random.row(rank));

  const pass = new Pass();
  const [values, scales] = [weights.map((row) => row.values), weights.map((row) => row.scale)];
  const buffers = [
    pass.buffer(exact ? floatMatrix(values) : rotatedMatrix(values, scales, zeroCode)),
    rank === 0 ? 0 : pass.buffer(floatMatrix(update)),
    pass.buffer(bitsOf(bias)),
  ];
  const multiply = (shader: "tiles" | "panels", first: number) => {
    const source = pass.place(inputs.slice(first));
    const input = exact ? source : pass.blank(1, source.rows);
    if (!exact) pass.addRows(source, rotationOf(columns), input);
    const out = pass.place(before.slice(first), 5);
    pass.add({ shader, constants: { exact }, items: [outputs, out.rows], buffers }, [
      ...[out.rows, outputs, columns, input.at, zeroCode, out.at, out.stride],
      ...[shape.adds ?? false, shape.bias ?? false, rank, pass.place(lowRank.slice(first)).at],
    ]);
    return { out, scales: exact ? [] : [input] };
  };
  const calls = [multiply("panels", 0), multiply("panels", rows - 1)];
  if (!exact) calls.push(multiply("tiles", 0), multiply("tiles", rows - 1));
  const written = [...calls.map(({ out }) => out), ...calls.flatMap(({ scales }) => scales)];

  const results: Row[][] = [];
  for (const dotProduct of (exact ? ["plain"] : ["packed", "plain"]) as DotProduct[]) {
    results.push(...(await pass.run(target, written, dotProduct)).slice(0, calls.length));
  }
  for (const [row, floats] of inputs.entries()) {
    const input = exact ? { values: floats, scale: 1 } : quantized(floats);
    const terms = weights.map(({ values, scale }, output) => [
      dot(input.values, values) * input.scale * scale,
      dot(lowRank[row], update[output]),
      shape.bias ? bias[output] : 0,
      shape.adds ? before[row][output] : 0,
    ]);
    const slack = (output: number): number => 5e-6 * (1 + Math.abs(terms[output][0]));
    assertNear(results[0][row], terms.map(sum), slack, `row ${row}`);
  }
  for (const [index, result] of results.entries()) {
    assert.deepEqual(result, results[0].slice(-result.length), `run ${index} has other bits`);
  }
  return results[0];
}

export function testProducts(target: Target): void {
  for (const shape of SHAPES) {
    it(`products: ${nameOf(shape)}`, async () => {
      await checkProduct(target, shape, randomOperands(shape));
    });
  }

  it("products: the largest sums that the bounds on norms allow", async () => {
    const columns = 4096;
    const signs = new Random(1).row(columns).map(Math.sign);
    const inputs = [1, -1].map((sign) => unrotate(signs, columns).map((value) => sign * value));
    const values = signs.map((sign, i) => sign * (i % 64 < 28 ? 26 : 25));
    assert.equal(Math.ceil(largestGroupNorm(values)), MAX_WEIGHT_NORM);
    assert.equal(Math.ceil(largestGroupNorm(quantized(inputs[0]).values)), MAX_ACTIVATION_NORM);
    // The second differs by one code, which a sum that had been rounded would lose.
    const weights = [values, values.with(0, 25 * signs[0])].map((values) => ({ values, scale: 1 }));
    const shape = { rows: 2, outputs: 2, columns, bits: 7 };
    const [[first, second]] = await checkProduct(target, shape, { inputs, weights });
    assertNear([first - second], [40 * quantized(inputs[0]).scale], () => 0.02, "the difference");
  });
}
