// Damaged models and requests for an engine, native or wasm. Each must be answered, or refused
// with a named error.

import { engineJob, finish } from "../../web/sdk/engine/slices.ts";
import { OffhandError } from "../../web/sdk/errors.ts";
import { renderChat } from "../../web/sdk/worker/job.ts";
import { type Files, jsonFile, safetensors, splitSafetensors } from "../support/small-models.ts";
import {
  convert,
  type Engines,
  FIXTURES,
  type Loaded,
  loadPack,
  manifestOf,
  type Packed,
  READER,
  STANDARD,
  TINY,
} from "./models.ts";
import { Mutator } from "./mutate.ts";
import { NOW, RECORD, REQUESTS, spokenText, type Task, TEAM } from "./requests.ts";

export const TARGETS = ["files", "packs", "requests", "replies", "readers"] as const;
export type Target = (typeof TARGETS)[number];

/** Covers the header of every GGUF and .cact fixture. */
const HEADER_BYTES = 16_000;
/** Covers the pickle that starts a head.pt, and the directory that ends it. */
const PICKLE_BYTES = 1200;
/** A longer job is cancelled, which is worth trying too. */
const MOST_SLICES = 60;

export function runJob(model: Loaded, task: Task, request: string | Buffer): unknown {
  const { engine } = model;
  const chat = finish(renderChat(model, { task, request: request.toString(), now: NOW }));
  const { job } = engine.run<{ job: number }>("start", { task, seed: 1, now: NOW, chat }, request);
  try {
    for (let slice = 0; slice < MOST_SLICES; slice++) {
      const step = engine.run<{ done: boolean; result: object }>("step", { job, budget_ms: 20 });
      // Statistics hold times, and count what a cache saved.
      if (step.done) return { ...step.result, stats: undefined };
    }
  } finally {
    engine.run("cancel", { job });
  }
}

/** A ZIP archive with no checksums, so that damage gets past them. */
function withoutChecksums(archive: Buffer): Buffer {
  const copy = Buffer.from(archive);
  const record = "PK\x01\x02";
  for (let at = copy.indexOf(record); at >= 0; at = copy.indexOf(record, at + 1)) {
    copy.fill(0, at + 16, at + 20);
  }
  return copy;
}

export class EngineFuzzer {
  /** How many cases were answered, and how many were refused for each reason. */
  readonly outcomes: Record<string, number> = {};
  readonly failures: string[] = [];
  private readonly packed = new Map<Files, Packed>();
  private kept?: { model: Files[]; loaded: Loaded };
  private random = new Mutator(0);

  constructor(private readonly engines: Engines) {}

  /** One case, which its target and seed decide alone. A crash is thrown. */
  attempt(target: Target, seed: number): Promise<void> {
    this.random = Mutator.of(seed);
    return this.tally(`${target} with seed ${seed}`, () => this[target]());
  }

  async tally(name: string, work: () => unknown): Promise<void> {
    let outcome = "answered";
    try {
      await work();
    } catch (error) {
      if (!(error instanceof OffhandError)) throw new Error(`${name} crashed`, { cause: error });
      outcome = error.details.reason;
      if (outcome === "internal") this.failures.push(`${name}: ${error.message}`);
    }
    this.outcomes[outcome] = (this.outcomes[outcome] ?? 0) + 1;
  }

  private async load(model: Files[]): Promise<Loaded> {
    if (this.kept?.model !== model)
      this.kept = { model, loaded: this.loadAnew(await this.packOf(model)) };
    return this.kept.loaded;
  }

  private loadAnew(pack: Packed[], manifest?: unknown): Loaded {
    this.kept = undefined;
    return loadPack(this.engines.engine, pack, manifest);
  }

  async packOf(model: Files[]): Promise<Packed[]> {
    for (const files of model) {
      if (!this.packed.has(files))
        this.packed.set(files, await convert(this.engines.converter, files));
    }
    return model.map((files) => this.packed.get(files) as Packed);
  }

  private anyModel(): Files[] {
    const { random } = this;
    return random.oneIn(3) ? random.pick([TINY, STANDARD, READER]) : random.pick(FIXTURES);
  }

  private loadAndUse(pack: Packed[], manifest?: unknown): void {
    const loaded = this.loadAnew(pack, manifest);
    const task = this.random.pick(loaded.tasks);
    runJob(loaded, task, JSON.stringify(this.random.pick<object>(REQUESTS[task])));
  }

  private damagedEnd(file: Buffer, length: number): Buffer {
    return Buffer.concat([file.subarray(0, -length), this.random.bytes(file.subarray(-length))]);
  }

  private damagedFile(name: string, file: Buffer): Buffer {
    const { random } = this;
    if (name.endsWith(".gguf")) {
      return random.bytes(file, random.pick([1000, 2000, HEADER_BYTES, file.length]));
    }
    if (name.endsWith(".cact")) {
      if (random.oneIn(4)) return this.damagedEnd(file, HEADER_BYTES);
      return random.bytes(file, random.pick([200, 4000, HEADER_BYTES, file.length]));
    }
    if (name.endsWith(".pt")) {
      const open = withoutChecksums(file);
      return random.oneIn(3)
        ? this.damagedEnd(open, PICKLE_BYTES)
        : random.bytes(open, PICKLE_BYTES);
    }
    if (name.endsWith(".safetensors")) {
      const { header, data } = splitSafetensors(file);
      if (!random.oneIn(3)) return safetensors(random.json(header), data);
      return random.bytes(file, random.pick([16, file.length - data.length, file.length]));
    }
    const isJson = name.endsWith(".json") && !random.oneIn(8);
    return isJson ? jsonFile(random.json(JSON.parse(file.toString()))) : random.bytes(file);
  }

  /** Safetensors, GGUF, .cact, head.pt, tokenizers and the rest, of models and of adapters. */
  private async files(): Promise<void> {
    const { random } = this;
    const model = this.anyModel();
    const pack = await this.packOf(model);
    const [index, files] = random.pick([...model.entries()]);
    const [name, file] = random.pick(Object.entries(files));
    const damaged = { ...files, [name]: this.damagedFile(name, file) };
    const encodings = random.pick([[], [], [], [{ bits: 32 }], [{ bits: 4, block: 32 }]]);
    pack[index] = await convert(
      this.engines.converter,
      damaged,
      encodings,
      files["model.safetensors"],
    );
    this.loadAndUse(pack);
  }

  private async packs(): Promise<void> {
    const { random } = this;
    const pack = await this.packOf(this.anyModel());
    const [index, { entry, bytes }] = random.pick([...pack.entries()]);
    const kind = random.below(6);
    if (kind === 0) return this.loadAndUse(pack, random.json(manifestOf(pack)));
    if (kind === 1) pack[index] = { entry, bytes: random.bytes(bytes) };
    else if (kind === 2) pack[index] = { entry: random.json(entry), bytes };
    else pack[index] = { entry: { ...entry, model: random.json(entry.model) }, bytes };
    this.loadAndUse(pack);
  }

  private damagedRequest(request: unknown): Buffer {
    const { random } = this;
    return random.oneIn(8) ? random.bytes(jsonFile(request)) : jsonFile(random.json(request));
  }

  private async requests(): Promise<void> {
    const { random } = this;
    const isCore = random.oneIn(2);
    const loaded = await this.load(random.pick(isCore ? [STANDARD, TINY, READER] : FIXTURES));
    // Now and then, a task that the model may not have.
    const tasks = isCore || random.oneIn(10) ? (Object.keys(REQUESTS) as Task[]) : loaded.tasks;
    const task = random.pick(tasks);
    if (isCore && random.oneIn(7)) {
      const { head } = runJob(loaded, "teach", jsonFile(REQUESTS.teach[0])) as { head: object };
      const examples = random.oneIn(2) ? [{ state: "late box", answer: "billing" }] : undefined;
      const questions = { team: { ...TEAM, head: random.json(head), examples } };
      runJob(loaded, "evaluate", jsonFile({ state: "late", questions }));
    } else {
      const request = this.damagedRequest(random.pick<object>(REQUESTS[task]));
      if (task === "evaluate" && random.oneIn(3))
        finish(engineJob(loaded.engine, "preflight", {}, request));
      else runJob(loaded, task, request);
    }
  }

  /** What the relay asks of an engine with no model. */
  private replies(): void {
    const { random } = this;
    const answers = {
      team: { type: "choice", choice: "post", probabilities: { billing: 0.25, post: 0.75 } },
      angry: { type: "noul", noul: 0.5 },
      rush: { type: "score", score: 0.5, probabilities: { 0: 0.5, 1: 0.5 } },
      tag_1: { type: "noul", noul: 0.75 },
      tag_2: { type: "noul", noul: 0 },
    };
    const text = (reply: unknown): string => this.damagedRequest(reply).toString();
    const calls = [{ name: "set_lights", arguments: text(RECORD) }];
    const [name, task, args] = random.pick<[string, Task, object]>([
      ["outline", "evaluate", {}],
      ["check_reply", "evaluate", { reply: text({ answers, usage: { input_tokens: 1 } }) }],
      ["list_tools", "call", {}],
      ["check_calls", "call", { calls }],
      ["check_schema", "extract", {}],
      ["check_record", "extract", { reply: text(RECORD) }],
      ["check_text", "generate", { reply: text("a") }],
    ]);
    const request = REQUESTS[task].at(task === "generate" ? -1 : 0);
    const payload = random.oneIn(2) ? jsonFile(request) : this.damagedRequest(request);
    finish(engineJob(this.engines.engine, name, { task, ...args }, payload));
  }

  /** Numbers, units, dates and times, as a record's fields look for them. */
  private async readers(): Promise<void> {
    const { random } = this;
    const loaded = await this.load(TINY);
    const now = random.pick([NOW, NOW, "0001-01-01T00:00:00-12:00", "9999-12-31T23:59:59+14:00"]);
    const text = random.some(3, () => spokenText(random)).join("");
    const properties = { n: { type: "number" }, at: { type: "string", format: "date-time" } };
    const schema = { type: "object", properties, required: ["n", "at"] };
    runJob(loaded, "extract", jsonFile({ text, now, schema }));
  }
}
