// The SDK and the command open what release 0.1.0 stored, and answer as it did.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cache, inspect, load, pack } from "offhand";
import { ensureHubFolder, hubCache } from "../../scripts/setup/hub.ts";
import { adaptersDir } from "../../scripts/setup/recipes.ts";
import { runCommand } from "../cli/support.ts";
import { failure, sabotagedWorker } from "../sdk/support.ts";
import {
  ensurePack,
  partFiles,
  readManifest,
  scratchFolder,
  useEmptyCache,
} from "../support/packs.ts";
import { serve } from "../support/server.ts";
import {
  assertHolds,
  jsonLines,
  RELEASE_PRESETS,
  stored,
  storedFolder,
  storedJson,
  storedText,
} from "./support.ts";

useEmptyCache();
const smallPack = storedFolder("pack");

for (const [name, preset] of Object.entries(RELEASE_PRESETS)) {
  test(`heads taught on ${name} give the answers that they gave`, async (t) => {
    const { questions, cases } = storedJson(`heads/${name}.json`);
    const offhand = await load({ model: await ensurePack(preset), tasks: ["evaluate"] });
    t.after(() => offhand.dispose());
    for (const { state, answers } of cases) {
      assertHolds((await offhand.evaluate({ state, questions })).answers, answers, state);
    }
  });
}

test("on other weights a head names its preset, which answers if it is listed", async (t) => {
  const backends = [{ name: "old", model: await ensurePack(RELEASE_PRESETS.tiny), threads: 1 }];
  const offhand = await load({ model: await ensurePack("tiny"), backends, threads: 1 });
  t.after(() => offhand.dispose());
  for (const [name, preset] of Object.entries(RELEASE_PRESETS)) {
    const { questions, cases } = storedJson(`heads/${name}.json`);
    const request = { state: cases[0].state, questions, routing: { fallback: false } };
    const { message, details } = await failure(
      offhand.evaluate(request),
      "ineligible",
      "head_mismatch",
    );
    assert.match(message, new RegExp(`taught on "${preset}"`));
    assert.deepEqual([details.needs_model, details.fields[0].message], [preset, message]);
    const [verdict] = (await offhand.preflight(request)).backends;
    assert.deepEqual([verdict.needs_model, verdict.message], [preset, message]);
  }
  const { questions, cases } = storedJson("heads/tiny.json");
  const { answers, provenance } = await offhand.evaluate({ state: cases[0].state, questions });
  assert.equal(provenance.backend, "old");
  assertHolds(answers, cases[0].answers, "the answers");
});

test("the command names the preset that a template's head needs", async () => {
  const [rows, template] = [stored("templates/rows.csv"), stored("templates/taught.json")];
  const args = ["evaluate", rows, "--template", template, "--model", await ensurePack("tiny")];
  const { status, stderr, stdout } = await runCommand(args);
  assert.deepEqual([status, stdout], [2, ""]);
  assert.match(stderr, /taught on "tiny-1"/);
});

test("the command answers with the head in a template", async () => {
  const [rows, template] = [stored("templates/rows.csv"), stored("templates/taught.json")];
  const model = await ensurePack(RELEASE_PRESETS.tiny);
  const args = ["evaluate", rows, "--template", template, "--model", model];
  const { status, stderr, lines } = await runCommand(args);
  assert.equal(status, 0, stderr);
  const before = jsonLines(storedText("templates/answers.jsonl"));
  assertHolds(
    lines(),
    before.map(({ answers }) => ({ answers })),
    "rows",
  );
});

async function assertAnswersAsThePack(model: string) {
  const offhand = await load({ model, threads: 1 });
  try {
    for (const [task, { request, response }] of Object.entries(storedJson("pack-answers.json"))) {
      // Random adapters move an answer by little, and the kernel tiers differ by 0.001 here.
      assertHolds(await offhand[task](request), response, task, 0.005);
    }
  } finally {
    await offhand.dispose();
  }
}

test("a pack with adapters of both roles answers as it did, from disk and from a host", async (t) => {
  await assertAnswersAsThePack(smallPack);
  // Only a copy from a host has its manifest's checksum checked.
  const host = await serve({ mounts: { "/": smallPack } });
  t.after(() => host.close());
  await assertAnswersAsThePack(host.url);
});

test("adapters' folders can be packed again", async () => {
  const bases = storedFolder("pack");
  const manifest = readManifest(bases);
  manifest.components = manifest.components.filter(({ model }) => !model.config.role);
  writeFileSync(join(bases, "manifest.json"), JSON.stringify(manifest));
  await assert.rejects(assertAnswersAsThePack(bases), /evaluate\/answers/);

  const adapters = [storedFolder("adapters/decisions"), storedFolder("adapters/pointer")];
  await assertAnswersAsThePack((await pack(bases, { out: scratchFolder(), adapters })).out);
});

test("an adapter for a preset's base fits that preset, or is refused with the one to use", async () => {
  const packWith = async (preset: string, adapter: string) =>
    pack(await ensurePack(preset), {
      out: scratchFolder(),
      adapters: [join(adaptersDir, adapter)],
    });
  const { out } = await packWith("tiny", "e5-small-v2-pointer");
  const { licences } = await inspect(out, { tasks: ["call"] });
  const pointers = licences.filter(({ source }) => source.startsWith("pointer adapter"));
  assert.match(pointers.map(({ source }) => source).join(), /^[^,]*e5-small-v2$/);
  for (const adapter of ["flan-t5-base-decisions", "flan-t5-base-pointer"]) {
    const refusal = await failure(
      packWith("standard", adapter),
      "model_unavailable",
      "adapter_base",
    );
    assert.match(refusal.message, /standard-1/);
  }
});

const OFFLINE = 'fetch = () => Promise.reject(new TypeError("Offline"))';

async function restoreCache() {
  const folder = join(useEmptyCache(), "models-v1");
  cpSync(stored("cache/models-v1"), folder, { recursive: true });
  // A part is named by its hash, so the packs' copies serve.
  for (const from of [smallPack, await ensurePack(RELEASE_PRESETS.tiny)]) {
    for (const part of partFiles(from)) cpSync(join(from, part), join(folder, part));
  }
  process.env.HF_HUB_CACHE = scratchFolder();
  return folder;
}

test("a cached pack and a cached conversion are listed whole, and load offline", async () => {
  await restoreCache();
  const workerUrl = sabotagedWorker(OFFLINE);
  const { listed, request, answers } = storedJson("cache/answers.json");
  assertHolds(await cache.list(), listed, "the list");
  for (const { key } of listed) {
    const offhand = await load({ model: key, threads: 1, workerUrl });
    const response = await offhand.evaluate(request).finally(() => offhand.dispose());
    assertHolds(response.answers, answers[key], key);
  }
});

test("a cached tiny is tiny-1, and outlasts a load of today's tiny", async () => {
  // A preset's record had the form of a hub model's, with the preset's name as its key.
  const [folder, source] = [await restoreCache(), "hf:intfloat/e5-small-v2"];
  const fileOf = (key: string) =>
    join(folder, `${createHash("sha256").update(`model ${key}`).digest("hex")}.json`);
  const record = JSON.parse(readFileSync(fileOf(source), "utf8"));
  writeFileSync(fileOf("tiny"), JSON.stringify({ ...record, key: "tiny", name: "tiny" }));
  await cache.delete(source);
  const presets = async () => (await cache.list()).filter(({ key }) => key.startsWith("tiny"));
  assertHolds(await presets(), [{ key: "tiny-1", model: "tiny-1", complete: true }], "the list");
  assert.equal(await cache.delete("tiny"), false);

  for (const name of ["deberta-v3-xsmall", "e5-small-v2"]) await ensureHubFolder(name);
  process.env.HF_HUB_CACHE = hubCache;
  await (await load({ model: "tiny", tasks: ["embed"], threads: 1 })).dispose();
  assertHolds(await presets(), [{ key: "tiny" }, { key: "tiny-1", complete: true }], "the list");
  assert.equal(await cache.delete("tiny"), true);

  process.env.HF_HUB_CACHE = scratchFolder();
  const workerUrl = sabotagedWorker(OFFLINE);
  const offhand = await load({ model: "tiny-1", tasks: ["evaluate"], threads: 1, workerUrl });
  const { request, answers } = storedJson("cache/answers.json");
  const response = await offhand.evaluate(request).finally(() => offhand.dispose());
  assertHolds(response.answers, answers[source], "tiny-1");
});

test("offhand site updates a site's folder, and removes the old code", async () => {
  const site = storedFolder("site");
  const [oldCode] = /app-[0-9a-f]+/.exec(storedText("site/index.html"));
  assert.ok(existsSync(join(site, oldCode)));

  const { status, stderr } = await runCommand(["site", "--out", site, "--model", smallPack]);
  assert.equal(status, 0, stderr);
  for (const file of ["index.html", "service-worker.js"]) {
    assert.ok(!readFileSync(join(site, file), "utf8").includes(oldCode), file);
  }
  assert.ok(!existsSync(join(site, oldCode)));
});
