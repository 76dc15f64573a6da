import assert from "node:assert/strict";
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, beforeEach, test } from "node:test";
import { cache, inspect, load, pack } from "offhand";
import { misbehave, on } from "../support/faults.ts";
import {
  ensurePack,
  partFiles,
  readManifest,
  scratchFolder,
  useEmptyCache,
} from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { failure, fixture, SHORT_PROMPT, TICKET } from "./support.ts";

useEmptyCache();
const tiny = await ensurePack("tiny");
const adapterLicence = readManifest(tiny).components[2].source.licence;
const toy = (await pack(fixture("tiny-qwen2"), { out: scratchFolder() })).out;
const changing = scratchFolder();
const mounts = { "/tiny/": tiny, "/copy/": tiny, "/toy/": toy, "/changing/": changing };
const server = await serve({ mounts });
after(() => server.close());

let folder: string;
beforeEach(() => {
  folder = join(useEmptyCache(), "models-v1");
  server.fault = undefined;
  server.requests.length = 0;
});

const at = (name: string) => `${server.url}/${name}/`;
const partRequests = () => server.requests.filter((path) => path.endsWith(".bin"));
const storedParts = () => readdirSync(folder).filter((name) => name.endsWith(".bin"));

/** Loads a model, and returns what the backend says of itself. */
async function loadOnce(model: string, options = {}) {
  const offhand = await load({ model, threads: 1, ...options });
  const [local] = (await offhand.capabilities()).backends;
  if (local.tasks.includes("generate")) await offhand.generate(SHORT_PROMPT);
  else assert.equal((await offhand.evaluate(TICKET)).answers.team.choice, "billing");
  await offhand.dispose();
  return local;
}

test("a cold load reports its bytes, and a warm one with `refresh: false` sends no request", async () => {
  const before = await inspect(at("tiny"));
  assert.deepEqual([before.cached, before.download.remaining], [false, before.download.total]);
  assert.deepEqual(before.licences, [
    { source: "cross-encoder/nli-deberta-v3-xsmall", licence: "Apache-2.0" },
    { source: "intfloat/e5-small-v2", licence: "MIT" },
    {
      source: "decisions adapter for cross-encoder/nli-deberta-v3-xsmall",
      licence: adapterLicence,
    },
    { source: "pointer adapter for cross-encoder/nli-deberta-v3-xsmall", licence: "Apache-2.0" },
    { source: "extractor adapter for cross-encoder/nli-deberta-v3-xsmall", licence: "Apache-2.0" },
  ]);
  assert.deepEqual(partRequests(), []);

  const seen = [];
  const cold = await loadOnce(at("tiny"), { onProgress: (progress) => seen.push(progress) });
  const { total } = before.download;
  assert.deepEqual(seen.at(-1), { backend: "local", phase: "download", loaded: total, total });
  assert.ok(
    seen.length > 1 && seen.every(({ loaded }, i) => i === 0 || loaded > seen[i - 1].loaded),
  );

  server.requests.length = 0;
  const warm = await loadOnce(`${at("tiny")}manifest.json`, { refresh: false });
  assert.deepEqual([warm.revision, warm.cached], [cold.revision, true]);
  assert.equal((await inspect(at("tiny"))).cached, true);
  assert.deepEqual(server.requests, []);
});

test("a part is stored once, and stays until its last model is deleted", async () => {
  await loadOnce(at("tiny"));
  await loadOnce(at("copy"));
  assert.equal(partRequests().length, partFiles(tiny).length);
  const listed = await cache.list();
  assert.deepEqual(
    listed.map(({ key, complete }) => [key, complete]),
    [
      [at("copy"), true],
      [at("tiny"), true],
    ],
  );

  assert.equal(await cache.delete(at("tiny")), true);
  assert.equal(await cache.delete(at("tiny")), false);
  assert.equal(storedParts().length, partFiles(tiny).length);
  await cache.delete();
  assert.deepEqual(readdirSync(folder), []);
});

test("a host that cannot be reached is offline, unless the model is cached", async () => {
  const own = await serve({ mounts: { "/": toy } });
  await loadOnce(own.url);
  await own.close();
  await loadOnce(own.url, { refresh: true });
  await cache.delete();
  await failure(load({ model: own.url, threads: 1 }), "model_unavailable", "offline");
});

test("an aborted download keeps its finished parts", async () => {
  const files = partFiles(tiny);
  const last = files.at(-1);
  const controller = new AbortController();
  server.fault = on(last, misbehave.stall);
  const loading = load({ model: at("tiny"), signal: controller.signal });
  while ((await inspect(at("tiny"))).download.remaining > readFileSync(join(tiny, last)).length);
  controller.abort();
  await assert.rejects(loading, { name: "AbortError" });
  assert.equal((await cache.list())[0].complete, false);

  server.fault = undefined;
  server.requests.length = 0;
  await loadOnce(at("tiny"));
  assert.deepEqual(partRequests(), [`/tiny/${last}`]);
});

test("a part that was damaged in the cache is fetched again", async () => {
  await loadOnce(at("toy"));
  const file = join(folder, storedParts()[0]);
  const good = readFileSync(file);
  writeFileSync(file, good.with(100, good[100] ^ 1));
  await loadOnce(at("toy"));
  assert.deepEqual(readFileSync(file), good);
});

test("a changed pack is picked up on refresh, and the old parts go", async () => {
  await pack(fixture("tiny-qwen2"), { out: changing });
  const first = await loadOnce(at("changing"));
  await pack(fixture("tiny-qwen3"), { out: changing });
  assert.equal((await loadOnce(at("changing"), { refresh: false })).revision, first.revision);
  assert.notEqual((await loadOnce(at("changing"), { refresh: true })).revision, first.revision);
  assert.deepEqual(storedParts(), partFiles(changing));
});

test("storage that is refused runs uncached and says so", async () => {
  writeFileSync(folder, "a file where the folder should be");
  const { cached, cache_reason } = await loadOnce(at("toy"));
  assert.equal(cached, false);
  assert.match(cache_reason, /could not be stored/);
});

test("a model that cannot fit is refused before any weights are fetched", async () => {
  const loading = load({ model: at("tiny"), maxMemory: 10e6 });
  await failure(loading, "model_unavailable", "out_of_memory");
  assert.deepEqual(partRequests(), []);
  assert.deepEqual(await cache.list(), []);
});
