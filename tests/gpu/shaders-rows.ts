// The cases of rows.wgsl.

import assert from "node:assert/strict";
import { it } from "node:test";
import {
  assertNear,
  bitsOf,
  type Operation,
  Pass,
  Random,
  type Region,
  rotatedMatrix,
  type Target,
} from "./shaders-pass.ts";
import {
  ACTIVATIONS,
  largestGroupNorm,
  layerNorm,
  MAX_ACTIVATION_NORM,
  peak,
  type Row,
  rmsNorm,
  rotate,
  SPAN,
  scaleOf,
  times,
  unrotate,
} from "./shaders-reference.ts";

const FLOAT_WIDTHS = [20, 1028];
/** Each a width and a rotation. 4,096 floats are all the workgroup memory that there is. */
const ROTATED_SHAPES = [
  [64, 64],
  [192, 48],
  [384, 384],
  [576, 576],
  [960, 960],
  [1536, 1536],
  [2560, 2560],
  [41 * 64, 41 * 64],
  [3072, 3072],
  [3840, 1280],
  [4096, 4096],
];

function awkwardRows(random: Random, width: number, rotation: number): Row[] {
  const rows = [
    random.row(width, 6),
    times(width, () => 0),
    random.row(width).map((value, i) => (i === width - 3 ? -3000 : value)),
    random.row(width).map((value) => value + 8),
    random.row(width, 1e-3),
    random.row(width, 1e-25),
    random.row(width, 1e15),
  ];
  if (rotation === 0) return rows;
  // Once rotated, the last value sets the scale of one, and the last group that of the other.
  const peaked = random.row(width).map((value, i) => (i === width - 1 ? -9 : value));
  const dense = random.row(width).map((value, i) => (i >= width - SPAN && i % 4 > 1 ? 2 : value));
  return [...rows, ...[peaked, dense].map((row) => unrotate(row, rotation).map(Math.fround))];
}

interface Step {
  name: string;
  source: Region;
  how: Operation;
  expected: Row[];
}

/** The operations whose names match, each on its own copy of the rows. */
function stepsOf(pass: Pass, width: number, rotation: number, gap: number, names = /./): Step[] {
  const random = new Random(width);
  const rows = awkwardRows(random, width, rotation);
  const [weight, bias] = [random.row(width, 2), random.row(width)];
  const norm = [pass.buffer(bitsOf(weight)), pass.buffer(bitsOf(bias))];
  const gateRows = rows.map(() => random.row(width, 2));
  const gates = pass.place(gateRows, gap);
  const step = (name: string, how: Operation, apply: (row: Row, index: number) => Row): Step[] =>
    names.test(name)
      ? [{ name, how, source: pass.place(rows, gap), expected: rows.map(apply) }]
      : [];
  return [
    step("copy", {}, (row) => row),
    step("RMS norm", { operation: 1, epsilon: 1e-5, norm }, (row) => rmsNorm(row, weight, 1e-5)),
    step("layer norm", { operation: 2, epsilon: 1e-7, norm }, (row) =>
      layerNorm(row, weight, bias, 1e-7),
    ),
    ...Object.entries(ACTIVATIONS).flatMap(([name, activate], index) => [
      step(name, { operation: 3 + index }, (row) => row.map(activate)),
      step(`gated ${name}`, { operation: 3 + index, gates }, (row, at) =>
        row.map((value, i) => activate(value) * gateRows[at][i]),
      ),
    ]),
  ].flat();
}

async function checkFloats(target: Target, width: number, isInPlace: boolean): Promise<void> {
  const pass = new Pass();
  const steps = stepsOf(pass, width, 0, isInPlace ? 0 : 5);
  const outs = steps.map(({ source, how }) => {
    const out = isInPlace ? source : pass.blank(source.rows, width);
    pass.addRows(source, 0, out, how);
    return out;
  });
  const results = await pass.run(target, outs);
  for (const [index, { name, expected }] of steps.entries()) {
    for (const [row, values] of expected.entries()) {
      const unit = Math.min(1, peak(values));
      const slack = (column: number): number => 1e-5 * (unit + Math.abs(values[column]));
      assertNear(results[index][row], values, slack, `${name}, row ${row}`);
    }
  }
}

const IDENTITY = rotatedMatrix(
  times(SPAN, (row) => times(SPAN, (column) => Number(row === column))),
  times(SPAN, () => 1),
  64,
);

/** Only a product can read codes. This one takes each span for a row, and copies it. */
function copyCodes(pass: Pass, { rows, width }: Region): Region {
  const spans = (4 * Math.ceil(rows / 4) * width) / SPAN;
  const ones = pass.place([times(spans, () => 1)]);
  const out = pass.blank(spans, SPAN);
  const buffers = [pass.buffer(IDENTITY)];
  const parameters = [spans, SPAN, SPAN, ones.at, 64, out.at, SPAN];
  pass.add({ shader: "tiles", items: [SPAN, spans], buffers }, parameters);
  return out;
}

async function checkCodes(target: Target, width: number, rotation: number): Promise<void> {
  const pass = new Pass();
  // No operation depends on the rotation, so wide rows have only a few.
  const steps = stepsOf(pass, width, rotation, 7, width > 192 ? /copy|layer/ : /./);
  const outs = steps.flatMap(({ source, how }) => {
    const scales = pass.blank(1, source.rows);
    pass.addRows(source, rotation, scales, how);
    return [scales, copyCodes(pass, source)];
  });
  const results = await pass.run(target, outs);
  for (const [index, { name, expected }] of steps.entries()) {
    const [[scales], spans] = results.slice(2 * index);
    for (const [row, values] of expected.entries()) {
      const label = `${name}, row ${row}`;
      const first = (row - (row % 4)) * (width / SPAN) + (row % 4);
      const codes = times(width / SPAN, (span) => spans[first + 4 * span]).flat();
      const rotated = rotate(values, rotation);
      const scale = scaleOf(rotated);
      assertNear([scales[row]], [scale], () => 2e-5 * scale, `the scale of ${label}`);
      const unrounded = rotated.map((value) => value / scale);
      assertNear(codes, unrounded, () => 0.505, label);
      assert.ok(largestGroupNorm(codes) <= MAX_ACTIVATION_NORM, `${label} is past the norm bound`);
    }
  }
}

export function testRows(target: Target): void {
  for (const width of FLOAT_WIDTHS) {
    it(`rows: ${width} floats, strided and in place`, async () => {
      await checkFloats(target, width, false);
      await checkFloats(target, width, true);
    });
  }
  for (const [width, rotation] of ROTATED_SHAPES) {
    it(`rows: ${width} codes, rotated in pieces of ${rotation}`, () =>
      checkCodes(target, width, rotation));
  }
}

/** This closes the device, whose shaders then have to be compiled again. */
export function testNotANumber(target: Target): void {
  it("rows: rounding does not hide a value that is no number", async () => {
    const pass = new Pass();
    const scales = pass.blank(1, 1);
    const norm = [pass.buffer(bitsOf(times(192, (i) => (i === 100 ? Number.NaN : 1))))];
    pass.addRows(pass.place([new Random(1).row(192)]), 48, scales, { operation: 1, norm });
    await assert.rejects(pass.run(target, [scales]), /no number/);
  });
}
