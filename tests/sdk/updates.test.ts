// A model that is replaced at its address, or deleted, while the cache holds it.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { cpSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { after, beforeEach, test } from "node:test";
import { promisify } from "node:util";
import { cache, inspect, load, pack } from "offhand";
import { root } from "../../scripts/setup/paths.ts";
import { until } from "../server/support.ts";
import { hangUp, heldOn, misbehave, on } from "../support/faults.ts";
import { partFiles, readManifest, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { serve } from "../support/server.ts";
import { folderOf, smallBert, smallT5 } from "../support/small-models.ts";
import { failure, fixture } from "./support.ts";

useEmptyCache();

/** A pack with one part for `generate` and one for `embed`. */
async function twoTasks(name: string, bits: number) {
  const [first, second] = [scratchFolder(), scratchFolder()];
  await pack(folderOf(smallT5()), { out: first, bits });
  await pack(folderOf(smallBert()), { out: second, bits });
  const components = [first, second].flatMap((one) => readManifest(one).components);
  cpSync(second, first, { recursive: true });
  const manifest = { ...readManifest(first), name, components };
  writeFileSync(join(first, "manifest.json"), JSON.stringify(manifest));
  return first;
}
const [OLD, NEW] = ["old", "new"];
const [oldPack, newPack] = [await twoTasks(OLD, 7), await twoTasks(NEW, 6)];
const [newWriter, newEmbedder] = partFiles(newPack);

const published = scratchFolder();
const server = await serve({ mounts: { "/": published } });
after(() => server.close());
const model = `${server.url}/`;

function publish(from: string) {
  rmSync(published, { recursive: true });
  cpSync(from, published, { recursive: true });
  server.requests.length = 0;
}

let folder: string;
beforeEach(() => {
  folder = join(useEmptyCache(), "models-v1");
  server.fault = undefined;
  publish(oldPack);
});

const storedParts = () => readdirSync(folder).filter((name) => name.endsWith(".bin"));
const assertStored = (...packs: string[]) =>
  assert.deepEqual(storedParts().sort(), packs.flatMap(partFiles).sort());
const partRequests = () => server.requests.filter((path) => path.endsWith(".bin"));
const isPending = async () => (await cache.list())[0].update_pending === true;

async function loaded(options = {}, meanwhile = async () => {}) {
  const offhand = await load({ model, threads: 1, ...options });
  try {
    await meanwhile();
    return (await offhand.capabilities()).backends[0];
  } finally {
    await offhand.dispose();
  }
}

/** Caches the old pack, and lets a warm load see `next` on the host. */
async function withPending(next = newPack) {
  await loaded();
  publish(next);
  assert.equal((await loaded({}, () => until(isPending))).model, OLD);
}

test("a refresh that is cut leaves the old pack, and carries on from the parts it got", async () => {
  await loaded();
  publish(newPack);
  server.fault = on(newEmbedder, misbehave.cut);
  await failure(loaded({ refresh: true }), "model_unavailable", "interrupted");

  server.fault = hangUp;
  for (const refresh of [undefined, true, false]) {
    assert.equal((await loaded({ refresh })).model, OLD);
  }
  assert.equal((await inspect(model)).cached, true);
  // Any deletion sweeps the parts that nothing names.
  await cache.delete("./another");
  const bytes = storedParts().reduce(
    (sum, name) => sum + readFileSync(join(folder, name)).length,
    0,
  );
  assert.deepEqual(await cache.list(), [
    { key: model, model: OLD, bytes, complete: true, update_pending: true },
  ]);

  server.fault = undefined;
  server.requests.length = 0;
  assert.equal((await loaded({ refresh: true })).model, NEW);
  assert.deepEqual(partRequests(), [`/${newEmbedder}`]);
  assertStored(newPack);
  assert.equal(await isPending(), false);
});

test("the old pack stays for the tasks that the new one is not yet cached for", async () => {
  await loaded();
  publish(newPack);
  assert.equal((await loaded({ refresh: true, tasks: ["generate"] })).model, NEW);
  server.fault = hangUp;
  assert.equal((await loaded({ tasks: ["generate"] })).model, NEW);
  assert.equal((await loaded({ tasks: ["embed"] })).model, OLD);
  assert.equal((await loaded()).model, OLD);

  server.fault = undefined;
  assert.equal((await loaded({ tasks: ["embed"] })).model, NEW);
  assertStored(newPack);
});

test("an old pack that was cached for one task goes once the new one is", async () => {
  await loaded({ tasks: ["generate"] });
  publish(newPack);
  await loaded({ refresh: true, tasks: ["generate"] });
  assert.deepEqual(storedParts(), [newWriter]);

  server.fault = hangUp;
  const { remaining } = (await inspect(model)).download;
  assert.equal(remaining, readFileSync(join(newPack, newEmbedder)).length);
});

test("a warm load sees a new pack and fetches no part, and the next load takes it", async () => {
  await withPending();
  assert.deepEqual(server.requests, ["/manifest.json"]);
  const { cached, download } = await inspect(model);
  assert.deepEqual([cached, download.remaining], [false, download.total]);

  server.requests.length = 0;
  assert.equal((await loaded({ refresh: false })).model, OLD);
  assert.deepEqual(server.requests, []);

  const taken = await loaded();
  assert.deepEqual([taken.model, taken.update_reason], [NEW, undefined]);
  assertStored(newPack);
});

for (const [fault, said] of [
  ["cut", /cut short/],
  ["notFound", /does not exist/],
  ["flipByte", /SHA-256/],
] as const) {
  test(`if the new pack meets ${fault}, a load takes the old one and says why`, async () => {
    await withPending();
    server.fault = on(".bin", misbehave[fault]);
    const local = await loaded();
    assert.equal(local.model, OLD);
    assert.match(local.update_reason, said);
  });
}

const limited =
  (seconds: number) =>
  ({ response }) =>
    Boolean(response.writeHead(429, { "retry-after": `${seconds}` }).end());

for (const [host, fault, said] of [
  ["at its rate limit", limited(300), /429/],
  ["silent", () => true, /no answer in 5 s/],
] as const) {
  test(`with the old pack whole, a host that is ${host} is asked only once`, async () => {
    await withPending();
    server.requests.length = 0;
    server.fault = fault;
    const local = await loaded({ signal: AbortSignal.timeout(100_000) });
    assert.equal(local.model, OLD);
    assert.match(local.update_reason, said);
    // One is the check in the background.
    assert.deepEqual(server.requests, ["/manifest.json", "/manifest.json"]);
  });
}

test("with no version whole for the task, a rate limit is still waited out", async () => {
  await loaded({ tasks: ["generate"] });
  publish(newPack);
  await loaded({ tasks: ["generate"] }, () => until(isPending));
  server.fault = on(newEmbedder, limited(0), 3);
  assert.equal((await loaded({ tasks: ["embed"] })).model, NEW);
});

test("a new pack that the engine refuses costs neither the old one nor a second download", async () => {
  const broken = scratchFolder();
  cpSync(newPack, broken, { recursive: true });
  const manifest = readManifest(broken);
  manifest.components[0].model.tensors.at(-1).name = "renamed";
  writeFileSync(join(broken, "manifest.json"), JSON.stringify(manifest));
  await withPending(broken);
  await failure(loaded({ refresh: true }), "model_unavailable", "bad_format");
  server.requests.length = 0;
  assert.equal((await loaded()).model, OLD);
  assert.deepEqual(partRequests(), []);

  publish(oldPack);
  await loaded({}, () => until(async () => storedParts().length === 2));
  assertStored(oldPack);
  assert.equal(await isPending(), false);
});

test("a host that never answers holds up neither a warm load nor the process's end", async () => {
  await loaded();
  server.requests.length = 0;
  server.fault = () => true;
  // Standard input keeps the process alive until its request has arrived.
  const script = `
    import { load } from "offhand";
    const offhand = await load({ model: "${model}", threads: 1 });
    console.log((await offhand.capabilities()).backends[0].model);
    process.stdin.resume();`;
  const args = ["--input-type=module", "--eval", script];
  const running = promisify(execFile)(process.execPath, args, { cwd: root, timeout: 50_000 });
  await until(() => server.requests.length);
  running.child.stdin.end();
  assert.equal((await running).stdout, `${OLD}\n`);
});

test("a conversion stays until the one that replaces it is whole", async () => {
  publish(fixture("tiny-qwen2"));
  const first = await loaded();
  const parts = storedParts();
  publish(fixture("tiny-qwen3"));
  const cutAtTheEnd = ({ response, body }) => {
    response.writeHead(200, { "content-length": body.length });
    response.write(body.subarray(0, -100), () => response.destroy());
  };
  server.fault = on(".safetensors", cutAtTheEnd);
  await failure(loaded({ refresh: true }), "model_unavailable", "interrupted");

  server.fault = hangUp;
  for (const refresh of [undefined, true]) {
    assert.equal((await loaded({ refresh })).revision, first.revision);
  }
  assert.deepEqual([storedParts(), (await cache.list())[0].complete], [parts, true]);

  server.fault = undefined;
  const second = await loaded({ refresh: true });
  assert.notEqual(second.revision, first.revision);
  assert.equal((await loaded()).revision, second.revision);
  assert.ok(!storedParts().includes(parts[0]));
});

test("a pack that is deleted while it downloads runs, and leaves nothing", async () => {
  const held = heldOn(newEmbedder);
  publish(newPack);
  server.fault = held.fault;
  const loading = loaded();
  await held.reached;
  assert.equal(await cache.delete(model), true);
  held.release();
  const { cached, cache_reason } = await loading;
  assert.deepEqual([cached, readdirSync(folder)], [false, []]);
  assert.match(cache_reason, /deleted/);
});

test("a model that is deleted as it is converted leaves nothing", async () => {
  publish(fixture("tiny-qwen2"));
  server.fault = async ({ path }) => {
    if (path.endsWith(".safetensors")) await cache.delete();
  };
  assert.equal((await loaded()).cached, false);
  assert.deepEqual(readdirSync(folder), []);
});

test("deleting a model takes its unfinished replacement too", async () => {
  await withPending();
  server.fault = on(newEmbedder, misbehave.notFound);
  await loaded();
  assert.ok(storedParts().includes(newWriter));
  await cache.delete(model);
  assert.deepEqual(readdirSync(folder), []);
});
