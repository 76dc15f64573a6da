// The references are made by scripts/fixtures/qwen35.py.

import assert from "node:assert/strict";
import { test } from "node:test";
import type { Engine } from "../../web/sdk/engine/engine.ts";
import { finish } from "../../web/sdk/engine/slices.ts";
import type { ChatMessage, GenerateResponse } from "../../web/sdk/types.ts";
import { ChatTemplate } from "../../web/sdk/worker/chat.ts";
import {
  assertClose,
  FLOAT,
  loadModel,
  logitsAfter,
  readCases,
  relativeError,
  runTask,
  TIERS,
  tinyModel,
} from "./support.ts";

interface Case {
  model: string;
  prompt: string;
  tokens: number[];
  prefixes: { length: number; logits: number[] }[];
}

const [{ model, prompt, tokens, prefixes }] = readCases<Case>("qwen35");
const expected = prefixes.flatMap(({ logits }) => logits);
const logits = (engine: Engine, exactCache: boolean) =>
  prefixes.flatMap(({ length }) => logitsAfter(engine, tokens.slice(0, length), exactCache));
const fresh = () => loadModel("relaxed-simd", [tinyModel(model)], []);

for (const tier of TIERS) {
  test(`Qwen3.5 in float has PyTorch's logits on ${tier}`, async (t) => {
    const { engine } = await loadModel(tier, [tinyModel(model)], FLOAT);
    assertClose(t, logits(engine, true), expected, 2e-4);
  });

  test(`Qwen3.5 as it would be shipped stays near them on ${tier}`, async (t) => {
    const { engine } = await loadModel(tier, [tinyModel(model)], []);
    const error = relativeError(logits(engine, false), expected);
    t.diagnostic(`relative error ${error.toFixed(3)}`);
    // This model is touchy: in PyTorch too, changing its weights by 1.5% moves them this much.
    assert.ok(error < 0.17, `the relative error is ${error}`);
  });
}

test("Qwen3.5's logits do not depend on what it read before", async () => {
  const { engine } = await fresh();
  const start = (length: number) => tokens.slice(0, length);
  const fork = (length: number, token: number) => [...start(length), token, ...start(20)];
  const texts = [tokens, tokens, fork(100, 1), fork(100, 2), fork(100, 3), start(101), start(100)];
  for (const text of [...texts, fork(50, 1), fork(100, 1), start(1), tokens]) {
    const cold = logitsAfter((await fresh()).engine, text, false);
    assert.deepEqual(logitsAfter(engine, text, false), cold);
  }
});

test("an abort between any two of Qwen3.5's layers leaves nothing half read", async () => {
  const { engine } = await fresh();
  const request = { prompt, max_tokens: 3, surprisal: true };
  const written = () => {
    const { text, stats } = runTask<GenerateResponse>(engine, "generate", request);
    return [text, stats?.mean_surprisal];
  };
  const whole = written();
  for (let steps = 1, done = false; !done; steps++) {
    logitsAfter(engine, tokens.slice(0, 30), false);
    const args = { task: "generate", seed: 0 };
    const { job } = engine.run<{ job: number }>("start", args, JSON.stringify(request));
    for (let step = 0; step < steps && !done; step++) {
      ({ done } = engine.run<{ done: boolean }>("step", { job, budget_ms: 0 }));
    }
    engine.run("cancel", { job });
    assert.deepEqual(written(), whole);
  }
});

test("a chat on Qwen3.5 reuses its earlier turns, and a system turn that repeats", async () => {
  const { engine, chat } = await fresh();
  assert.ok(chat);
  const reply = (...messages: ChatMessage[]) => {
    const rendered = finish(new ChatTemplate(chat).render(messages, []));
    const request = { messages, max_tokens: 4 };
    const { usage, stats } = runTask<GenerateResponse>(engine, "generate", request, rendered);
    return { read: usage.input_tokens ?? 0, reused: stats?.cached_tokens ?? 0 };
  };
  const system: ChatMessage = { role: "system", content: prompt };
  const user = (content: string): ChatMessage => ({ role: "user", content });
  const question = user("Is there rain in the city this evening?");

  const first = reply(system, question);
  const second = reply(system, question, { role: "assistant", content: "No." }, user("Sure?"));
  assert.deepEqual([first.reused, second.reused], [0, first.read - 8]);

  reply(system, user("What is the weather like in Zürich today?"));
  assert.ok(reply(system, user("How many degrees are there?")).reused > tokens.length);
});
