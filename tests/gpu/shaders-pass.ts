// Builds a `Submission` of kernels/device.h by hand, and checks what comes of it.

import assert from "node:assert/strict";
import type { DotProduct } from "../../web/sdk/engine/gpu.ts";
import { Generator } from "../fuzz/generate.ts";
import type { Adapter } from "./shaders-adapters.ts";
import { hartleyWave, type Row, times } from "./shaders-reference.ts";

export const NONE = 0xffffffff;
const SHADERS = ["rows", "tiles", "panels", "store", "attend"] as const;
/** Lies around and between the rows, where reading it would ruin a result. */
const FILLER = 2 ** 60;

export interface Target extends Pick<Adapter, "run"> {
  hasHalves: boolean;
}

/** Rows in the scratch buffer. */
export interface Region {
  at: number;
  rows: number;
  width: number;
  stride: number;
}

interface Call {
  shader: (typeof SHADERS)[number];
  constants?: { width?: number; rotation?: number; exact?: boolean };
  items: [number, number];
  buffers: number[];
}

/** The parameters of rows.wgsl, with the buffers of a norm. */
export interface Operation {
  operation?: number;
  epsilon?: number;
  gates?: Region;
  norm?: number[];
}

export const bitsOf = (floats: Row): number[] => [
  ...new Uint32Array(Float32Array.from(floats).buffer),
];

export const nameOf = (shape: object): string =>
  Object.entries(shape)
    .map(([field, value]) => (value === true ? field : `${field} ${JSON.stringify(value)}`))
    .join(", ");

export class Random extends Generator {
  /** Float32 values between `-size` and `size`. */
  row(width: number, size = 1): Row {
    return times(width, () => Math.fround((this.below(2 ** 24) / 2 ** 23 - 1) * size));
  }
}

export class Pass {
  private readonly scratch: Row = [];
  private readonly tables: number[] = [];
  private readonly dispatches: number[] = [];
  private readonly buffers: Uint32Array[] = [];
  private codeWords = 0;

  /** With `gap` floats between rows. Addresses are of any alignment. */
  place(rows: Row[], gap = 0): Region {
    const at = this.scratch.push(FILLER, FILLER, FILLER);
    for (const row of rows) this.scratch.push(...row, ...times(gap, () => FILLER));
    this.scratch.push(...times(8, () => FILLER));
    return { at, rows: rows.length, width: rows[0].length, stride: rows[0].length + gap };
  }

  blank(rows: number, width: number, gap = 0): Region {
    const row = times(width, () => FILLER);
    return this.place(Array(rows).fill(row), gap);
  }

  table(words: number[]): number {
    return this.tables.push(NONE, ...words) - words.length;
  }

  buffer(words: ArrayLike<number>): number {
    return this.buffers.push(Uint32Array.from(words));
  }

  add({ shader, constants = {}, items, buffers }: Call, parameters: (number | boolean)[]): void {
    const padded = (words: (number | boolean)[], length: number): number[] =>
      times(length, (i) => Number(words[i] ?? 0));
    const { width = 0, rotation = 0, exact = false } = constants;
    this.dispatches.push(...padded(parameters, 54), SHADERS.indexOf(shader));
    this.dispatches.push(...padded([width, rotation, exact, ...items, ...buffers], 9));
  }

  addRows(source: Region, rotation: number, out: Region, how: Operation = {}): void {
    const { operation = 0, epsilon = 0, gates, norm = [] } = how;
    const { at, rows, width, stride } = source;
    const hartley = rotation === 0 ? 0 : this.table(bitsOf(hartleyWave(rotation)));
    this.codeWords = Math.max(this.codeWords, Math.ceil(rows / 4) * width);
    this.add({ shader: "rows", constants: { width, rotation }, items: [rows, 1], buffers: norm }, [
      ...[at, stride, operation, ...bitsOf([epsilon])],
      ...[gates?.at ?? NONE, out.at, hartley],
    ]);
  }

  /** Resolves to the rows of each of `written`. Any other change to the scratch is a failure. */
  async run(target: Target, written: Region[], dot: DotProduct = "packed"): Promise<Row[][]> {
    const before = Float32Array.from(this.scratch);
    const parts = [this.dispatches, new Uint32Array(before.buffer), this.tables, ...this.buffers];
    const image = new Uint32Array(parts.reduce((words, { length }) => words + length, 10));
    let end = 10;
    const [dispatches, inputs, tables, ...buffers] = parts.map((part) => {
      image.set(part, end);
      end += part.length;
      return { address: 4 * (end - part.length), words: part.length };
    });
    image.set([dispatches.address, dispatches.words / 64, inputs.address, inputs.words]);
    image.set([tables.address, tables.words, inputs.words, this.codeWords, 0, inputs.words], 4);

    const outcome = await target.run({ image, buffers, dot });
    assert.equal(outcome.hasHalves, target.hasHalves, "whether the device has shader-f16");
    if ("fault" in outcome) throw new Error(outcome.fault);
    const read = ({ at, rows, width, stride }: Region): Row[] =>
      times(rows, (row) => {
        const values = outcome.results.subarray(at + row * stride, at + row * stride + width);
        before.set(values, at + row * stride);
        return [...values];
      });
    const regions = written.map(read);
    const stray = before.findIndex((value, at) => value !== outcome.results[at]);
    assert.equal(stray, -1, `the float at ${stray} is no output, but was written`);
    return regions;
  }
}

/** `slack` gives the error that is allowed in each column. */
export function assertNear(
  actual: Row,
  expected: Row,
  slack: (column: number) => number,
  label: string,
): void {
  assert.equal(actual.length, expected.length, label);
  const at = actual.findIndex((value, i) => !(Math.abs(value - expected[i]) <= slack(i)));
  assert.ok(at < 0, `${label}, column ${at}: ${actual[at]} should be ${expected[at]}`);
}

/** The words of a kernels::Matrix whose rows have `rows` as words. */
function inPanels(rows: number[][]): number[] {
  return times(Math.ceil(rows.length / 8), (panel) =>
    rows[0].flatMap((_, word) => times(8, (row) => rows[8 * panel + row]?.[word] ?? 0)),
  ).flat();
}

export const floatMatrix = (rows: Row[]): number[] => inPanels(rows.map(bitsOf));

/** `codes` are signed. */
export function rotatedMatrix(codes: Row[], scales: Row, zeroCode: number): number[] {
  const words = codes.map((row) => [
    ...new Uint32Array(Uint8Array.from(row, (code) => code + zeroCode).buffer),
  ]);
  return inPanels(words).concat(floatMatrix(scales.map((scale) => [scale])));
}
