// The hub's tokens, commits, limits and cache, against a mock that answers as it does.

import assert from "node:assert/strict";
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { after, beforeEach, test } from "node:test";
import { inspect, load, pack } from "offhand";
import { hangUp, misbehave, on } from "../support/faults.ts";
import { mockHub, type Repo, STRANGERS_TOKEN, TOKEN } from "../support/mock-hub.ts";
import { readManifest, scratchFolder, useEmptyCache } from "../support/packs.ts";
import { sentenceModel, vectorsOf } from "../support/sentence-models.ts";
import { serve } from "../support/server.ts";
import { type Files, jsonFile } from "../support/small-models.ts";
import { failure, fixture } from "./support.ts";

const [OLD, NEW] = ["a".repeat(40), "b".repeat(40)];
const filesIn = (folder: string): Files =>
  Object.fromEntries(
    readdirSync(folder, { recursive: true, encoding: "utf8" })
      .filter((name) => statSync(join(folder, name)).isFile())
      .map((name) => [name, readFileSync(join(folder, name))]),
  );
const toy = filesIn(fixture("tiny-qwen2"));
const gguf = readFileSync(fixture("tiny-q4_k_m.gguf"));
const only = (files: Files): Repo => ({ commits: { [OLD]: files }, refs: { main: OLD } });

const repos: Record<string, Repo> = {
  "maker/toy": {
    commits: { [OLD]: toy, [NEW]: toy },
    refs: { main: OLD, "refs/pr/1": NEW, "refs/convert/parquet": NEW, "fix/eos": NEW },
  },
  "maker/gguf": {
    commits: { [OLD]: { "toy.gguf": gguf }, [NEW]: { "toy.gguf": Buffer.from(gguf).reverse() } },
    refs: { main: OLD, "refs/pr/2": OLD },
  },
  "maker/private": { ...only(toy), access: "private" },
  "maker/gated": { ...only(toy), access: "gated" },
  "maker/moved": { ...only({}), movedTo: "maker/private" },
};
const hub = await mockHub(repos);
after(() => hub.close());

let home: string;
let cacheFolder: string;
beforeEach(() => {
  for (const name of Object.keys(process.env)) if (name.startsWith("HF_")) delete process.env[name];
  home = scratchFolder();
  Object.assign(process.env, { HF_ENDPOINT: hub.url, HF_HOME: home });
  cacheFolder = join(useEmptyCache(), "models-v1");
  Object.assign(hub, { visits: [], faults: {}, isMirror: false });
  repos["maker/gguf"].refs.main = OLD;
});

async function packed(model: string) {
  const { out } = await pack(model, { out: scratchFolder() });
  return { out, ...readManifest(out).components[0] };
}
useEmptyCache();
const [toyParts, ggufParts] = [
  (await packed(fixture("tiny-qwen2"))).parts,
  (await packed(fixture("tiny-q4_k_m.gguf"))).parts,
];

const refused = (model: string, reason: string) =>
  failure(inspect(model), "model_unavailable", reason);
const tokensAt = (server: string) => [
  ...new Set(hub.visits.filter((v) => v.server === server).map((v) => v.headers.authorization)),
];

function write(folder: string, files: Files) {
  for (const [name, bytes] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), bytes);
  }
}

test("HF_TOKEN opens private, gated and moved repositories, and reaches only the hub", async () => {
  process.env.HF_TOKEN = TOKEN;
  for (const name of ["private", "gated", "moved"]) {
    const { out, parts, source } = await packed(`hf:maker/${name}`);
    assert.deepEqual([parts, source.commit], [toyParts, OLD]);
    assert.ok(!readFileSync(join(out, "manifest.json")).includes(TOKEN));
  }
  await (await load({ model: "hf:maker/private", threads: 1 })).dispose();
  assert.deepEqual([tokensAt("hub"), tokensAt("cdn")], [[`Bearer ${TOKEN}`], [undefined]]);
  for (const record of Object.values(filesIn(cacheFolder))) assert.ok(!record.includes(TOKEN));
});

test("no other host gets the token, nor does the hub at the end of its redirect", async (t) => {
  process.env.HF_TOKEN = TOKEN;
  const sent = [];
  const other = await serve({
    fault: ({ request, response, path }) => {
      sent.push(request.headers.authorization);
      response.writeHead(302, { location: `${hub.url}/maker/toy/resolve/main${path}` }).end();
      return true;
    },
  });
  t.after(() => other.close());
  await inspect(other.url);
  assert.deepEqual([[...new Set(sent)], tokensAt("hub")], [[undefined], [undefined]]);
});

test("the token of `hf auth login` is used, unless that is turned off", async () => {
  write(home, { token: Buffer.from(`${TOKEN}\n`) });
  await inspect("hf:maker/private");
  process.env.HF_HUB_DISABLE_IMPLICIT_TOKEN = "1";
  await refused("hf:maker/private", "unauthorized");
});

test("a bad token keeps no one from a public model, and is named but never quoted", async () => {
  process.env.HF_TOKEN = "hf_expired\nsecret…";
  await inspect("hf:maker/toy");
  const { message, details } = await refused("hf:maker/private", "unauthorized");
  assert.match(message, /did not accept the token/);
  assert.doesNotMatch(message + JSON.stringify(details), /hf_expired|secret/);
});

test("a gated or private repository and an unknown revision are named as such", async () => {
  for (const revision of ["", `@${OLD}`]) {
    const gated = await refused(`hf:maker/gated${revision}`, "unauthorized");
    assert.match(gated.message, /gated.*HF_TOKEN/);
    const hidden = await refused(`hf:maker/private${revision}`, "unauthorized");
    assert.match(hidden.message, /private or does not exist.*HF_TOKEN/);
  }
  process.env.HF_TOKEN = STRANGERS_TOKEN;
  assert.match((await refused("hf:maker/gated", "unauthorized")).message, /Ask for access/);
  assert.match((await refused("hf:maker/toy@v9", "not_found")).message, /branch, tag or commit/);
});

test("a revision may hold slashes, and a path may follow it", async () => {
  for (const revision of ["refs/pr/1", "refs/convert/parquet", "refs%2Fpr%2F1", "fix%2Feos"]) {
    assert.equal((await packed(`hf:maker/toy@${revision}`)).source.commit, NEW);
  }
  const { source } = await packed("hf:maker/gguf@refs/pr/2/toy.gguf");
  assert.deepEqual([source.commit, source.path], [OLD, "toy.gguf"]);
  await refused("hf:maker/toy@a%2F..%2F..%2Fb", "not_found");
});

test("a LoRA may name a pull request of its base", async () => {
  const lora = scratchFolder();
  const config = { base_model_name_or_path: "maker/toy", revision: "refs/pr/1" };
  write(lora, { "adapter_config.json": jsonFile(config), "adapter_model.safetensors": gguf });
  await failure(inspect(lora), "model_unavailable");
  assert.ok(hub.visits.some(({ url }) => url === `/maker/toy/resolve/${NEW}/model.safetensors`));
});

for (const isMirror of [false, true]) {
  test(`a file on ${isMirror ? "a mirror" : "the hub"} stays at its commit through an upload and a cut`, async () => {
    hub.isMirror = isMirror;
    const cut = on("", misbehave.cut, 3);
    hub.faults.cdn = (exchange) => {
      repos["maker/gguf"].refs.main = NEW;
      return cut(exchange);
    };
    const { parts, source } = await packed("hf:maker/gguf/toy.gguf");
    assert.deepEqual([parts, source.commit], [ggufParts, OLD]);
  });
}

const cacheOf = (name: string) => join(home, "hub", `models--maker--${name}`);

test("@commit asks nothing when the hub's cache has the file, or the files and their list", async () => {
  write(join(cacheOf("gguf"), "snapshots", OLD), { "toy.gguf": gguf });
  assert.deepEqual((await packed(`hf:maker/gguf@${OLD}/toy.gguf`)).parts, ggufParts);
  write(join(cacheOf("toy"), "snapshots", OLD), toy);
  const files = Object.fromEntries(Object.keys(toy).map((name) => [name, {}]));
  write(cacheOf("toy"), { [`trees/${OLD}.json`]: jsonFile({ format_version: 1, files }) });
  assert.deepEqual((await packed(`hf:maker/toy@${OLD}`)).parts, toyParts);
  assert.deepEqual(hub.visits, []);
});

test("the hub is asked only for what a snapshot leaves open, and is not needed for that", async () => {
  const { "tokenizer.json": tokenizer, ...partial } = toy;
  write(join(cacheOf("toy"), "snapshots", OLD), partial);
  write(join(cacheOf("toy"), ".no_exist", OLD), { "adapter_config.json": Buffer.alloc(0) });
  assert.deepEqual((await packed(`hf:maker/toy@${OLD}`)).parts, toyParts);
  const asked = hub.visits.map(({ url }) => url.split(`${OLD}/`)[1]);
  assert.deepEqual([...new Set(asked.filter((name) => name in toy))], ["tokenizer.json"]);
  assert.ok(!asked.includes("adapter_config.json"));

  write(join(cacheOf("toy"), "snapshots", OLD), { "tokenizer.json": tokenizer });
  useEmptyCache();
  hub.faults.hub = ({ response }) => Boolean(response.destroy());
  assert.deepEqual((await packed(`hf:maker/toy@${OLD}`)).parts, toyParts);
  await refused(`hf:maker/toy@${NEW}`, "offline");
});

const networkOf = (files: Files): Files =>
  Object.fromEntries(Object.entries(files).filter(([name]) => !/\/|modules|sentence/.test(name)));

for (const [sign, path] of [
  ["Transformers filled", `.no_exist/${OLD}/added_tokens.json`],
  ["has others of its files", `snapshots/${OLD}/sentence_bert_config.json`],
]) {
  test(`an encoder's pooling is not guessed from a snapshot that ${sign}`, async () => {
    const folder = sentenceModel("cls");
    const [model, texts] = [`hf:maker/cls@${OLD}`, ["Where is the parcel?"]];
    repos["maker/cls"] = only(filesIn(folder));
    write(join(cacheOf("cls"), "snapshots", OLD), networkOf(filesIn(folder)));
    write(cacheOf("cls"), { [path]: jsonFile({}) });
    hub.faults.hub = hangUp;
    for (const attempt of [() => vectorsOf(model, texts), () => packed(model)]) {
      const { message } = await failure(attempt(), "model_unavailable", "offline");
      assert.match(message, /only part of maker\/cls, without the modules\.json/);
    }

    hub.faults = {};
    const right = await vectorsOf(folder, texts);
    assert.deepEqual(await vectorsOf(model, texts), right);
    hub.faults.hub = hangUp;
    assert.deepEqual(await vectorsOf(model, texts), right);
  });
}

for (const name of ["cls", "dense"]) {
  test(`a conversion that had to go without the ${name} modules takes them once the hub is back`, async () => {
    const folder = sentenceModel(name);
    const files = filesIn(folder);
    repos[`maker/${name}`] = only(files);
    write(join(cacheOf(name), "snapshots", OLD), networkOf(files));
    const vectors = () => vectorsOf(`hf:maker/${name}@${OLD}`, ["Where is the parcel?"]);
    const right = await vectorsOf(folder, ["Where is the parcel?"]);
    hub.faults.hub = hangUp;
    const doubtful = await vectors();
    assert.notDeepEqual(doubtful, right);
    assert.deepEqual(await vectors(), doubtful);

    hub.faults = {};
    assert.deepEqual(await vectors(), right);
    hub.visits.length = 0;
    assert.deepEqual([await vectors(), hub.visits], [right, []]);
  });
}

test("with HF_HUB_OFFLINE a branch is read from the hub's cache, and nothing is asked", async () => {
  process.env.HF_HUB_OFFLINE = "1";
  assert.match((await refused("hf:maker/toy", "offline")).message, /HF_HUB_OFFLINE/);
  write(join(cacheOf("toy"), "snapshots", NEW), toy);
  write(cacheOf("toy"), { "refs/main": Buffer.from(NEW) });
  const { parts, source } = await packed("hf:maker/toy");
  assert.deepEqual([parts, source.commit, hub.visits], [toyParts, NEW, []]);
});

for (const [status, headers] of [
  [429, { "retry-after": "1" }],
  [429, { ratelimit: '"api";r=9;t=3000, "resolvers";r=0;t=1' }],
  [429, {}],
  [503, { "retry-after": "1" }],
] as const) {
  test(`a ${status} with ${JSON.stringify(headers)} is waited out`, async () => {
    let opensAt: number;
    hub.faults.hub = ({ response }) => {
      opensAt ??= Date.now() + 950;
      return Date.now() < opensAt && Boolean(response.writeHead(status, headers).end());
    };
    await inspect("hf:maker/gguf/toy.gguf");
    assert.equal(hub.visits.filter(({ url }) => url.includes("/main/")).length, 2);
  });
}

test("a wait that is too long is refused at once, and says how long it is", async () => {
  const inAnHour = new Date(Date.now() + 3_600_000).toUTCString();
  for (const headers of [{ ratelimit: '"api";r=0;t=3600' }, { "retry-after": inAnHour }]) {
    hub.visits.length = 0;
    hub.faults.hub = ({ response }) => Boolean(response.writeHead(429, headers).end());
    const { message, details } = await refused("hf:maker/toy", "host_error");
    assert.match(message, /rate limit.*Try again in 3\d{3} s/);
    assert.deepEqual([details.retry_after_ms > 3e6, hub.visits.length], [true, 1]);
  }
});

test("an abort ends a wait", async () => {
  const stop = new AbortController();
  hub.faults.hub = ({ response }) => {
    setTimeout(() => stop.abort(), 200);
    return Boolean(response.writeHead(429, { "retry-after": "300" }).end());
  };
  await assert.rejects(load({ model: "hf:maker/toy", signal: stop.signal }), {
    name: "AbortError",
  });
  assert.equal(hub.visits.length, 1);
});
