// The SDK and the command open what release 0.1.0 stored, and answer as it did.

import assert from "node:assert/strict";
import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { cache, load, pack } from "offhand";
import { runCommand } from "../cli/support.ts";
import { sabotagedWorker } from "../sdk/support.ts";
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

test("a cached pack and a cached conversion are listed whole, and load offline", async () => {
  const folder = join(useEmptyCache(), "models-v1");
  cpSync(stored("cache/models-v1"), folder, { recursive: true });
  // A part is named by its hash, so the packs' copies serve.
  for (const from of [smallPack, await ensurePack(RELEASE_PRESETS.tiny)]) {
    for (const part of partFiles(from)) cpSync(join(from, part), join(folder, part));
  }
  process.env.HF_HUB_CACHE = scratchFolder();
  const workerUrl = sabotagedWorker('fetch = () => Promise.reject(new TypeError("Offline"))');

  const { listed, request, answers } = storedJson("cache/answers.json");
  assertHolds(await cache.list(), listed, "the list");
  for (const { key } of listed) {
    const offhand = await load({ model: key, threads: 1, workerUrl });
    const response = await offhand.evaluate(request).finally(() => offhand.dispose());
    assertHolds(response.answers, answers[key], key);
  }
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
