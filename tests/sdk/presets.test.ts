import assert from "node:assert/strict";
import { cpSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { inspect, load, pack } from "offhand";
import { ensurePack, readManifest, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { failure, fixture, SHORT_PROMPT, TICKET } from "./support.ts";

useEmptyCache();
const standard = await ensurePack("standard");

test("standard leaves generate to chat and standard-1, and says so", async (t) => {
  assert.deepEqual((await inspect(standard)).tasks, ["evaluate", "call", "extract", "embed"]);
  assert.ok((await inspect(await ensurePack("standard-1"))).tasks.includes("generate"));
  const offhand = await load({ model: standard, tasks: ["embed"], threads: 1 });
  t.after(() => offhand.dispose());
  for (const attempt of [
    () => offhand.generate(SHORT_PROMPT),
    () => load({ model: standard, tasks: ["generate"] }),
  ]) {
    assert.match((await failure(attempt(), "ineligible", "unsupported_task")).message, /"chat"/);
  }
});

test("standard's tasks share one reader, and each downloads only its own adapter", async () => {
  const sourcesFor = async (task: "evaluate" | "call" | "extract") =>
    (await inspect(standard, { tasks: [task] })).licences.map(({ source }) => source).join();
  const [deciding, calling] = [await sourcesFor("evaluate"), await sourcesFor("call")];
  assert.match(deciding, /decisions adapter for \S*deberta/);
  assert.match(calling, /pointer adapter for \S*deberta/);
  assert.doesNotMatch(deciding, /flan|pointer|extractor/);
  assert.doesNotMatch(calling, /flan|decisions|extractor/);
  assert.match(await sourcesFor("extract"), /^\S*deberta\S*,extractor adapter for [^,]*$/);
});

test("a manifest's tasks last through packing again, and must be tasks", async () => {
  const { out } = await pack(fixture("tiny-qwen2"), { out: scratchFolder() });
  const offering = (tasks: unknown) => {
    const folder = scratchFolder();
    cpSync(out, folder, { recursive: true });
    writeFileSync(join(folder, "manifest.json"), JSON.stringify({ ...readManifest(out), tasks }));
    return folder;
  };
  assert.ok((await inspect(out)).tasks.length > 1);
  const again = await pack(offering(["generate"]), { out: scratchFolder() });
  assert.deepEqual((await inspect(again.out)).tasks, ["generate"]);
  for (const tasks of ["generate", [], ["sing"]]) {
    await failure(inspect(offering(tasks)), "model_unavailable", "bad_manifest");
  }
});

test("a head names the model that it was taught on", async (t) => {
  const backends = [{ name: "other", model: await ensurePack("multilingual"), threads: 1 }];
  const offhand = await load({ model: await ensurePack("tiny"), backends, threads: 1 });
  t.after(() => offhand.dispose());
  const { team } = TICKET.questions;
  const examples = [
    { state: "Where is my parcel?", answer: "shipping" },
    { state: "The invoice is wrong.", answer: "billing" },
  ];
  const teach = async (primary: string, options = {}) =>
    (await offhand.teach({ ...team, examples, ...options, routing: { primary } })).head;
  const refusal = (head, primary: string) => {
    const routing = { primary, fallback: false };
    const request = { ...TICKET, questions: { team: { ...team, head } }, routing };
    return failure(offhand.evaluate(request), "ineligible", "head_mismatch");
  };

  const head = await teach("local");
  assert.equal((await refusal(head, "other")).details.needs_model, "tiny");
  const revised = await refusal({ ...head, model: "0123456789abcdef" }, "local");
  assert.match(revised.message, /another revision of "tiny"/);
  assert.equal(revised.details.needs_model, undefined);
  for (const taught_on of [undefined, 7, "x".repeat(1000)]) {
    assert.match((await refusal({ ...head, taught_on }, "other")).message, /on another model/);
  }

  const unnamed = { ...(await teach("other")), taught_on: undefined };
  assert.equal((await refusal(unnamed, "local")).details.needs_model, "multilingual");
  assert.equal((await teach("local", { spelling_only: true })).taught_on, undefined);
});
