// Conversions that release 0.1.0 cached, which read none of sentence-transformers' files.

import assert from "node:assert/strict";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type TestContext, test } from "node:test";
import { cache, load } from "offhand";
import { failure, sabotagedWorker } from "../sdk/support.ts";
import { scratchFolder, useEmptyCache } from "../support/packs.ts";
import { edited, sentenceModel, vectorsOf } from "../support/sentence-models.ts";
import { serve } from "../support/server.ts";
import { hashOf } from "../support/small-models.ts";

const TEXTS = ["Where is the parcel?"];
const [FIRST, LATER] = ["a", "b"].map((digit) => digit.repeat(40));
const offline = { workerUrl: sabotagedWorker('fetch = () => Promise.reject(new TypeError("No"))') };

/** Its keys had no converter's version, and it did not hash a source. */
function asReleaseWrote(folder: string): void {
  const oldKey = (key: string) => JSON.stringify(JSON.parse(key).slice(0, 3));
  for (const name of readdirSync(folder).filter((each) => each.endsWith(".json"))) {
    const record = JSON.parse(readFileSync(join(folder, name), "utf8"));
    rmSync(join(folder, name));
    if (record.kind === "conversion") {
      record.key = oldKey(record.key);
      delete record.component.source.files;
    } else {
      record.conversions = record.conversions.map(oldKey);
    }
    const file = `${hashOf(Buffer.from(`${record.kind} ${record.key}`))}.json`;
    writeFileSync(join(folder, file), JSON.stringify(record));
  }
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
  return { host, model, before };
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

test("one that lacks its Dense modules is converted again", async (t) => {
  const folder = sentenceModel("dense");
  const { model } = await cachedByRelease(t, folder, "host");
  await failure(load({ model, convert: false }), "model_unavailable", "needs_conversion");
  assert.deepEqual(await vectorsOf(model, TEXTS), await vectorsOf(folder, TEXTS));
});

test("one of a cross-encoder is refused", async (t) => {
  const folder = sentenceModel("base");
  const { model } = await cachedByRelease(t, folder, "host");
  rmSync(join(folder, "modules.json"));
  edited(folder, "config.json", { architectures: ["BertForSequenceClassification"] });
  await failure(load({ model, threads: 1 }), "model_unavailable", "bad_format");
});
