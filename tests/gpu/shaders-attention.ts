// The cases of store.wgsl and attend.wgsl. Only the second can read what the first has written.

import assert from "node:assert/strict";
import { it } from "node:test";
import {
  assertNear,
  bitsOf,
  NONE,
  nameOf,
  Pass,
  Random,
  type Region,
  type Target,
} from "./shaders-pass.ts";
import { attention, dot, type Row, rmsNorm, rotary, split, times } from "./shaders-reference.ts";

const EPSILON = 0.01;
const LARGEST_HALF = 65504;

interface Heads {
  size: number;
  keyHeads: number;
  /** Keys and values are kept as 32-bit floats on any adapter. */
  exact?: true;
}

interface Memory extends Heads {
  buffer: number;
  slots: number;
}

/** What is done to queries or keys: a norm's weight, and each row's angles. */
interface Positioning {
  norm?: Row;
  angles?: Row[];
}

interface Run {
  slot: number;
  position: number;
  count: number;
}

/** 16-bit floats hold these exactly. */
const coarseRows = (random: Random, rows: number, width: number): Row[] =>
  times(rows, () => times(width, () => (random.below(1025) - 512) / 256));

/** A slot that was never stored holds what is no number in either format. */
function newMemory(pass: Pass, target: Target, heads: Heads, slots: number): Memory {
  const floats = 2 * slots * heads.keyHeads * heads.size;
  const words = target.hasHalves && !heads.exact ? floats / 2 : floats;
  return { ...heads, slots, buffer: pass.buffer(new Uint32Array(words).fill(NONE)) };
}

/** The parameters that both shaders start with, the norm's buffer and each row's angles. */
function describeHeads(pass: Pass, { keyHeads }: Heads, { norm, angles }: Positioning) {
  const waves =
    angles && pass.place(angles.map((row) => [...row.map(Math.cos), ...row.map(Math.sin)]));
  return {
    parameters: [keyHeads, waves?.width ?? 0, norm?.length ?? 0, ...bitsOf([EPSILON])],
    normBuffer: norm ? pass.buffer(bitsOf(norm)) : 0,
    anglesOf: (row: number): number => (waves ? waves.at + row * waves.stride : NONE),
  };
}

/** By row and head. */
function positioned(rows: Row[], size: number, { norm, angles }: Positioning = {}): Row[][] {
  return rows.map((row, index) =>
    split(row, size).map((head) =>
      rotary(norm ? rmsNorm(head, norm, EPSILON) : head, angles?.[index] ?? []),
    ),
  );
}

function store(
  pass: Pass,
  memory: Memory,
  firstSlot: number,
  { keys, values }: { keys: Row[]; values?: Row[] },
  positioning: Positioning = {},
): void {
  const { size: width, exact, keyHeads, buffer, slots } = memory;
  const { parameters, normBuffer, anglesOf } = describeHeads(pass, memory, positioning);
  const places = pass.table(keys.flatMap((_, row) => [firstSlot + row, anglesOf(row)]));
  const { at, stride } = pass.place(keys, 3);
  const items: [number, number] = [(keyHeads * width) / 4, keys.length];
  pass.add(
    { shader: "store", constants: { width, exact }, items, buffers: [buffer, 0, 0, normBuffer] },
    [...parameters, places, at, values ? pass.place(values, 3).at : NONE, stride, slots],
  );
}

interface Tiling {
  rows: number;
  /** The tiles' sizes, which repeat. */
  sizes: number[];
  position?: number;
  runs(visible: number[]): Run[];
  visible(row: number): number;
  anglesOf(row: number): number;
}

function addTiles(pass: Pass, tiling: Tiling): { address: number; count: number } {
  const { rows, sizes, position = 0 } = tiling;
  const four = (words: number[]): number[] => times(4, (i) => words[i] ?? 0);
  const tiles: number[][] = [];
  for (let first = 0, count = 0; first < rows; first += count) {
    count = Math.min(sizes[tiles.length % sizes.length], rows - first);
    const own = times(count, (query) => first + query);
    const visible = own.map(tiling.visible);
    const runs = tiling.runs(visible);
    tiles.push([
      ...[first, count, position + first, ...four(visible), ...four(own.map(tiling.anglesOf))],
      ...(["slot", "position", "count"] as const).flatMap((field) =>
        four(runs.map((run) => run[field])),
      ),
    ]);
  }
  return { address: pass.table(tiles.flat()), count: tiles.length };
}

/** Runs the queries in tiles of four, and in tiles of every size, which must give the same bits. */
async function checkTilings(
  pass: Pass,
  target: Target,
  attend: (sizes: number[]) => Region,
  expected: Row[],
  slack: number,
): Promise<void> {
  const [whole, ragged] = await pass.run(target, [attend([4]), attend([1, 3, 2, 4])]);
  for (const [row, values] of expected.entries()) {
    assertNear(whole[row], values, () => slack, `row ${row}`);
  }
  assert.deepEqual(ragged, whole, "a query's bits depend on its tile");
}

interface PlainCase extends Heads {
  keys: number;
  headsPerKey?: number;
  /** The queries are then those of the last keys. */
  causal?: true;
  norms?: true;
  /** How many of a head's channels turn. */
  rotary?: number;
  /** What multiplies the usual scale of scores. */
  sharpness?: number;
}

const PLAIN_CASES: PlainCase[] = [
  { size: 16, keyHeads: 1, keys: 1 },
  { size: 16, keyHeads: 17, keys: 9, causal: true, rotary: 16 },
  { size: 32, keyHeads: 3, keys: 63 },
  { size: 32, keyHeads: 2, keys: 200, sharpness: 300 },
  { size: 32, keyHeads: 1, keys: 133, causal: true, sharpness: 300 },
  { size: 48, keyHeads: 2, keys: 64, headsPerKey: 3, causal: true, rotary: 10 },
  { size: 64, keyHeads: 3, keys: 65, headsPerKey: 2, causal: true, rotary: 64 },
  { size: 80, keyHeads: 2, keys: 70, norms: true },
  { size: 96, keyHeads: 1, keys: 200, causal: true, norms: true, rotary: 24, exact: true },
  { size: 128, keyHeads: 2, keys: 65, headsPerKey: 2, causal: true, norms: true, rotary: 128 },
  { size: 256, keyHeads: 2, keys: 66, causal: true, rotary: 64 },
];

async function checkPlain(target: Target, shape: PlainCase): Promise<void> {
  const { size, keyHeads, exact, keys: count, headsPerKey = 1, sharpness = 1 } = shape;
  const random = new Random(size + count);
  const rows = 11;
  const heads = keyHeads * headsPerKey;
  const scale = Math.fround(sharpness / Math.sqrt(size));
  const [keys, values] = times(2, () => coarseRows(random, count, keyHeads * size));
  const queries = coarseRows(random, rows, heads * size);
  const [ofKeys, ofQueries] = [count, rows].map((length) => ({
    norm: shape.norms && random.row(size, 1.5),
    angles: shape.rotary ? times(length, () => random.row(Number(shape.rotary) / 2, 4)) : undefined,
  }));
  const visible = (row: number): number =>
    shape.causal ? Math.max(1, count - rows + row + 1) : count;

  const pass = new Pass();
  const slot = 8;
  const memory = newMemory(pass, target, shape, slot + 8 * Math.ceil(count / 8));
  store(pass, memory, slot, { keys, values }, ofKeys);
  // Another sequence lies just before.
  const other = coarseRows(random, slot, keyHeads * size);
  store(pass, memory, 0, { keys: other, values: other });
  const attend = (sizes: number[]): Region => {
    const { parameters, normBuffer, anglesOf } = describeHeads(pass, shape, ofQueries);
    const runs = (seen: number[]): Run[] => [{ slot, position: 0, count: Math.max(...seen) }];
    const tiles = addTiles(pass, { rows, sizes, runs, visible, anglesOf });
    const out = pass.place(queries, 5);
    const [constants, buffers] = [{ width: size, exact }, [memory.buffer, 0, 0, normBuffer]];
    pass.add({ shader: "attend", constants, items: [tiles.count, heads], buffers }, [
      ...parameters,
      ...[tiles.address, out.at, out.stride, headsPerKey, ...bitsOf([scale]), memory.slots],
    ]);
    return out;
  };

  const [allKeys, allValues] = [positioned(keys, size, ofKeys), positioned(values, size)];
  const expected = positioned(queries, size, ofQueries).map((own, row) =>
    own.flatMap((query, head) => {
      const seen = (all: Row[][]): Row[] =>
        all.slice(0, visible(row)).map((token) => token[Math.floor(head / headsPerKey)]);
      const scores = seen(allKeys).map((key) => scale * dot(query, key));
      return attention(scores, seen(allValues));
    }),
  );
  const roundsKeys = target.hasHalves && !exact && (shape.norms || shape.rotary);
  await checkTilings(pass, target, attend, expected, roundsKeys ? 2e-3 : 5e-6 * (1 + sharpness));
}

interface RelativeCase extends Heads {
  /** Of the first query. */
  position: number;
  /** The trunk's, and then three in the branches. */
  runs: [position: number, count: number][];
}

/** DeBERTa's positions, and the slack that its table of buckets has beyond them. */
const REACH = 1024 + 8;

// biome-ignore format: one case a line
const RELATIVE_CASES: RelativeCase[] = [
  { size: 16, keyHeads: 1, position: 0, runs: [[0, 1], [0, 0], [0, 0], [0, 0]] },
  { size: 64, keyHeads: 3, position: 60, runs: [[0, 57], [57, 3], [60, 11], [71, 66]] },
  { size: 48, keyHeads: 2, position: 64, runs: [[0, 64], [0, 0], [0, 0], [64, 11]] },
  { size: 32, keyHeads: 2, position: 3, runs: [[0, 0], [0, 0], [0, 65], [0, 0]] },
  { size: 96, keyHeads: 2, position: 1013, runs: [[0, 70], [500, 9], [0, 0], [1013, 11]], exact: true },
  { size: 80, keyHeads: 1, position: 0, runs: [[0, 11], [960, 64], [0, 0], [0, 0]] },
];

async function checkRelative(target: Target, shape: RelativeCase): Promise<void> {
  const { size, keyHeads, exact, position } = shape;
  const random = new Random(size);
  const [rows, buckets, width] = [11, 300, keyHeads * size];
  const scale = Math.fround(1 / Math.sqrt(3 * size));
  // Unlike a model's, these differ between any two neighbouring distances.
  const bucketOf = times(2 * REACH + 1, (index) => (index * 7) % buckets);
  const [bucketKeys, bucketQueries] = times(2, () => coarseRows(random, buckets, width));
  const queries = coarseRows(random, rows, width);
  // The branches lie in another order than they are read in.
  const runs = shape.runs.map(([position, count], index) => {
    const [keys, values] = times(2, () => coarseRows(random, count, width));
    return { slot: [0, 160, 0, 80][index], position, count, keys, values };
  });

  const pass = new Pass();
  const [trunk, branches, bucketHeads] = [72, 232, 2 * buckets + 8].map((slots) =>
    newMemory(pass, target, shape, slots),
  );
  for (const [index, run] of runs.entries()) {
    if (run.count > 0) store(pass, index === 0 ? trunk : branches, run.slot, run);
  }
  store(pass, bucketHeads, 0, { keys: bucketKeys });
  store(pass, bucketHeads, buckets, { keys: bucketQueries });
  const table = pass.buffer(new Uint32Array(Uint16Array.of(...bucketOf, 0).buffer));
  const tokens = runs.flatMap((run) =>
    run.keys.map((key, i) => ({ key, value: run.values[i], position: run.position + i })),
  );
  const attend = (sizes: number[]): Region => {
    const seen = { runs: () => runs, visible: () => tokens.length, anglesOf: () => NONE };
    const tiles = addTiles(pass, { rows, sizes, position, ...seen });
    const out = pass.place(queries);
    const buffers = [trunk.buffer, branches.buffer, bucketHeads.buffer, table];
    const constants = { width: size, exact };
    pass.add({ shader: "attend", constants, items: [tiles.count, keyHeads], buffers }, [
      ...[keyHeads, 0, 0, 0, tiles.address, out.at, width, 1, ...bitsOf([scale])],
      ...[trunk.slots, branches.slots, bucketHeads.slots, buckets, REACH],
    ]);
    return out;
  };

  const expected = queries.map((own, row) =>
    split(own, size).flatMap((query, head) => {
      const of = (all: Row): Row => all.slice(head * size, (head + 1) * size);
      const scores = tokens.map((token) => {
        const bucket = bucketOf[REACH + position + row - token.position];
        const key = of(token.key);
        const relative = dot(query, of(bucketKeys[bucket])) + dot(of(bucketQueries[bucket]), key);
        return scale * (dot(query, key) + relative);
      });
      const values = tokens.map(({ value }) => of(value));
      return attention(scores, values);
    }),
  );
  await checkTilings(pass, target, attend, expected, 1e-5);
}

/** With one key, a query's result is the value as it was stored. Rows start with the numbers. */
async function storedValue(target: Target, heads: Heads, key: Row, value: Row): Promise<Row> {
  const [keys, values] = [key, value].map((start) => [times(heads.size, (i) => start[i] ?? 0)]);
  const pass = new Pass();
  const memory = newMemory(pass, target, heads, 8);
  store(pass, memory, 0, { keys, values });
  const runs = (): Run[] => [{ slot: 0, position: 0, count: 1 }];
  const seen = { runs, visible: () => 1, anglesOf: () => NONE };
  const tiles = addTiles(pass, { rows: 1, sizes: [1], ...seen });
  const out = pass.place([times(heads.size, () => -1)]);
  const constants = { width: heads.size, exact: heads.exact };
  pass.add({ shader: "attend", constants, items: [1, 1], buffers: [memory.buffer] }, [
    ...[1, 0, 0, 0, tiles.address, out.at, out.stride, 1, ...bitsOf([1]), memory.slots],
  ]);
  const [[result]] = await pass.run(target, [out]);
  return result.slice(0, value.length);
}

const SMALL: Heads = { size: 16, keyHeads: 1 };

export function testAttention(target: Target): void {
  for (const shape of PLAIN_CASES) {
    it(`attention: ${nameOf(shape)}`, () => checkPlain(target, shape));
  }
  for (const shape of RELATIVE_CASES) {
    it(`relative attention: ${nameOf(shape)}`, () => checkRelative(target, shape));
  }

  it("store: values are halves where the device has them, unless they are exact", async () => {
    const value = [1 + 2 ** -20, -LARGEST_HALF];
    const rounded = target.hasHalves ? [1, -LARGEST_HALF] : value;
    assert.deepEqual(await storedValue(target, SMALL, [LARGEST_HALF], value), rounded);
    const exact: Heads = { size: 96, keyHeads: 1, exact: true };
    assert.deepEqual(await storedValue(target, exact, [1e6], [...value, 1e6]), [...value, 1e6]);
  });

  if (!target.hasHalves) return;
  // Each closes the device. The nearest half to this number is the largest.
  it("store: a key or a value that a half cannot hold fails the pass", async () => {
    await assert.rejects(storedValue(target, SMALL, [LARGEST_HALF + 1], [1]), /no number/);
    await assert.rejects(storedValue(target, SMALL, [1], [-LARGEST_HALF - 1]), /no number/);
  });
}
