// Conversions that release 0.1.0 cached, which read none of sentence-transformers' files.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { cache, load, pack } from "offhand";
import { failure, fixture, sabotagedWorker } from "../sdk/support.ts";
import { hangUp, misbehave, on } from "../support/faults.ts";
import { mockHub } from "../support/mock-hub.ts";
import { readManifest, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { edited, sentenceModel, vectorsOf } from "../support/sentence-models.ts";
import { serve } from "../support/server.ts";
import { folderOf, hashOf, smallAdapter } from "../support/small-models.ts";

const TEXTS = ["Where is the parcel?"];
const [FIRST, LATER] = ["a", "b"].map((digit) => digit.repeat(40));
const offline = { workerUrl: sabotagedWorker('fetch = () => Promise.reject(new TypeError("No"))') };

/** Its keys had no converter's version, and it neither hashed a source nor pinned a GGUF file. */
function asReleaseWrote(folder: string): void {
  const oldKey = (key: string) => JSON.stringify(JSON.parse(key).slice(0, 3));
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".json"))) {
    const record = JSON.parse(readFileSync(join(folder, name), "utf8"));
    rmSync(join(folder, name));
    if (record.kind === "conversion") {
      record.key = oldKey(record.key);
      delete record.component.source.files;
      if (record.component.source.path?.endsWith(".gguf")) delete record.component.source.commit;
    } else {
      record.conversions = record.conversions.map(oldKey);
    }
    const file = `${hashOf(Buffer.from(`${record.kind} ${record.key}`))}.json`;
    writeFileSync(join(folder, file), JSON.stringify(record));
  }
}

async function loaded(model: string, options = {}) {
  const offhand = await load({ model, threads: 1, ...options });
  return (await offhand.capabilities().finally(() => offhand.dispose())).backends[0];
}

/** Caches the folder's model with the plain mean, whatever its modules say. */
async function cachedByRelease(t: TestContext, folder: string, place: "host" | "hub") {
  const places = ["/m/", "/some/model/resolve/main/", `/some/model/resolve/${FIRST}/`];
  const host = await serve({ mounts: Object.fromEntries(places.map((each) => [each, folder])) });
  t.after(() => host.close());
  Object.assign(process.env, { HF_ENDPOINT: host.url, HF_HUB_CACHE: scratchFolder() });
  const model = place === "hub" ? "hf:some/model" : `${host.url}/m/`;
  const cached = join(useEmptyCache(), "models-v1");
  host.fault = ({ path, response }) => {
    response.setHeader("x-repo-commit", FIRST);
    return path.endsWith("/modules.json") && Boolean(response.writeHead(404).end());
  };
  const before = await vectorsOf(model, TEXTS);
  asReleaseWrote(cached);
  // The main branch has moved on since.
  host.fault = ({ path, response }) =>
    void response.setHeader("x-repo-commit", path.includes(FIRST) ? FIRST : LATER);
  return { host, model, before, cached };
}

for (const place of ["host", "hub"] as const) {
  test(`one from a ${place} opens offline, and online takes its pooling with no conversion`, async (t) => {
    const folder = sentenceModel("cls");
    const { host, model, before } = await cachedByRelease(t, folder, place);
    for (const _ of [1, 2]) assert.deepEqual(await vectorsOf(model, TEXTS, offline), before);
    assert.equal((await cache.list())[0].complete, true);

    const phases = new Set();
    const onProgress = ({ phase }) => phases.add(phase);
    const mended = await vectorsOf(model, TEXTS, { convert: false, onProgress });
    assert.deepEqual([...phases], ["cache"]);
    assert.notDeepEqual(mended, before);

    host.requests.length = 0;
    assert.deepEqual(await vectorsOf(model, TEXTS), mended);
    assert.deepEqual(host.requests, []);
    assert.deepEqual(await vectorsOf(folder, TEXTS), mended);
  });
}

test("one that lacks its Dense modules is converted again, and opens until that succeeds", async (t) => {
  const folder = sentenceModel("dense");
  const { host, model, before, cached } = await cachedByRelease(t, folder, "host");
  assert.deepEqual(await vectorsOf(model, TEXTS, { convert: false }), before);
  assert.match((await loaded(model, { convert: false })).update_reason, /offhand pack/);

  host.fault = ({ response }) => {
    // The conversion has begun once its record waits beside the old one.
    const hasBegun = readdirSync(cached).some((name) => name.endsWith(".next"));
    return hasBegun && Boolean(response.writeHead(503).end());
  };
  assert.match((await loaded(model)).update_reason, /503/);
  assert.deepEqual(await vectorsOf(model, TEXTS, offline), before);

  host.fault = undefined;
  assert.deepEqual(await vectorsOf(model, TEXTS), await vectorsOf(folder, TEXTS));
});

test("one of a cross-encoder is refused", async (t) => {
  const folder = sentenceModel("base");
  const { model } = await cachedByRelease(t, folder, "host");
  rmSync(join(folder, "modules.json"));
  edited(folder, "config.json", { architectures: ["BertForSequenceClassification"] });
  await failure(load({ model, threads: 1 }), "model_unavailable", "bad_format");
});

test("refresh: false takes it as it is, and sends nothing", async (t) => {
  const { host, model, before } = await cachedByRelease(t, sentenceModel("dense"), "hub");
  host.requests.length = 0;
  assert.deepEqual(await vectorsOf(model, TEXTS, { refresh: false }), before);
  assert.deepEqual(host.requests, []);
});

test("a host's fault is reported, or with refresh: true is an error, and is never packed over", async (t) => {
  const { host, model } = await cachedByRelease(t, sentenceModel("cls"), "host");
  const packing = () => pack(model, { out: scratchFolder() });
  host.fault = ({ response }) => Boolean(response.writeHead(429, { "retry-after": "300" }).end());
  assert.match(
    (await loaded(model, { signal: AbortSignal.timeout(100_000) })).update_reason,
    /429/,
  );

  host.fault = on("config.json", misbehave.overloaded);
  await failure(loaded(model, { refresh: true }), "model_unavailable", "host_error");
  await failure(packing(), "model_unavailable", "host_error");

  host.fault = hangUp;
  assert.match((await loaded(model, { refresh: true })).update_reason, /could not be reached/);
  await failure(packing(), "model_unavailable", "offline");
});

test("a GGUF file with no commit keeps its parts, until a refresh pins it", async (t) => {
  const files = { "toy.gguf": readFileSync(fixture("tiny-q4_k_m.gguf")) };
  const hub = await mockHub({
    "some/model": { commits: { [FIRST]: files }, refs: { main: FIRST } },
  });
  t.after(() => hub.close());
  Object.assign(process.env, { HF_ENDPOINT: hub.url, HF_HUB_CACHE: scratchFolder() });
  const [model, cached] = ["hf:some/model/toy.gguf", join(useEmptyCache(), "models-v1")];
  await loaded(model);
  asReleaseWrote(cached);
  for (const [refresh, phase] of [
    [undefined, "cache"],
    [true, "convert"],
    [true, "cache"],
  ]) {
    const phases = new Set();
    const onProgress = (progress) => phases.add(progress.phase);
    const { update_reason } = await loaded(model, {
      refresh,
      convert: refresh === true,
      onProgress,
    });
    assert.deepEqual([update_reason, ...phases], [undefined, phase]);
  }
});

test("one of a file on this device opens with convert: false", async () => {
  const [model, cached] = [fixture("tiny-q4_k_m.gguf"), join(useEmptyCache(), "models-v1")];
  const { revision } = await loaded(model);
  asReleaseWrote(cached);
  assert.equal((await loaded(model, { convert: false })).revision, revision);
});

test("packed with an adapter, one that has no hashes gets those of a fresh conversion", async () => {
  const folder = sentenceModel("dense");
  const weights = { "model.safetensors": readFileSync(join(folder, "model.safetensors")) };
  const adapters = [folderOf(smallAdapter(weights, "pointer"))];
  const cached = join(useEmptyCache(), "models-v1");
  const hashes = async (options = {}) =>
    readManifest((await pack(folder, { out: scratchFolder(), ...options })).out).components[0]
      .source.files;
  const fresh = await hashes();
  await loaded(folder);
  asReleaseWrote(cached);
  await loaded(folder, { convert: false });
  assert.deepEqual(await hashes({ adapters }), fresh);
});
