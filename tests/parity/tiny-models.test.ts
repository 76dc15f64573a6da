// The references are made by scripts/fixtures/tiny_models.py.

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
  /** The types of a GGUF file's tensors. */
  types?: string[];
  prompt: string;
  tokens: number[];
  chat: { messages: ChatMessage[]; tools: object[]; rendered: string; length: number };
  prefixes: { length: number; logits: number[] }[];
}

const cases = readCases<Case>("tiny-models");

test("the fixtures hold every GGUF type that is read", () => {
  const types = new Set(cases.flatMap(({ types = [] }) => types));
  const all = "BF16 F16 F32 Q4_0 Q4_1 Q4_K Q5_0 Q5_1 Q5_K Q6_K Q8_0";
  assert.equal([...types].sort().join(" "), all);
});

for (const { model, prompt, tokens, prefixes, chat } of cases) {
  const expected = prefixes.flatMap(({ logits }) => logits);
  const logits = (engine: Engine, exactCache: boolean) =>
    prefixes.flatMap(({ length }) => logitsAfter(engine, tokens.slice(0, length), exactCache));

  for (const tier of TIERS) {
    test(`${model} in float has PyTorch's logits on ${tier}`, async (t) => {
      const { engine } = await loadModel(tier, [tinyModel(model)], FLOAT);
      assertClose(t, logits(engine, true), expected, 2e-4);
    });

    test(`${model} as it would be shipped stays near them on ${tier}`, async (t) => {
      const { engine } = await loadModel(tier, [tinyModel(model)], []);
      const error = relativeError(logits(engine, false), expected);
      t.diagnostic(`relative error ${error.toFixed(3)}`);
      assert.ok(error < 0.1, `the relative error is ${error}`);
    });
  }

  test(`${model} splits a prompt into as many tokens as its tokenizer.json does`, async () => {
    const { engine } = await loadModel("simd128", [tinyModel(model)], []);
    const { usage } = runTask<GenerateResponse>(engine, "generate", { prompt, max_tokens: 1 });
    assert.equal(usage.input_tokens, tokens.length);
  });

  test(`${model} renders a chat with tools as Transformers does`, async () => {
    const { engine, chat: settings } = await loadModel("simd128", [tinyModel(model)], []);
    assert.ok(settings);
    const { messages, tools } = chat;
    const rendered = finish(new ChatTemplate(settings).render(messages, tools));
    assert.equal(rendered.pieces.map(({ text }) => text).join(""), chat.rendered);
    const request = { messages, tools, max_tokens: 1 };
    const { usage } = runTask<GenerateResponse>(engine, "generate", request, rendered);
    assert.equal(usage.input_tokens, chat.length);
  });
}
