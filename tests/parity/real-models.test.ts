// The references are made by scripts/fixtures/real_models.py.

import assert from "node:assert/strict";
import { test } from "node:test";
import { finish } from "../../web/sdk/engine/slices.ts";
import type { ChatMessage, EmbedResponse, GenerateResponse } from "../../web/sdk/types.ts";
import { ChatTemplate } from "../../web/sdk/worker/chat.ts";
import {
  assertClose,
  FLOAT,
  hubModel,
  loadModel,
  logitsAfter,
  readCases,
  runTask,
  TIERS,
} from "./support.ts";

interface Embedding {
  model: string;
  texts: string[];
  embeddings: number[][];
}

interface Generation {
  model: string;
  prompt: string;
  max_tokens: number;
  text: string;
}

interface Chat extends Omit<Generation, "prompt"> {
  messages: ChatMessage[];
  tokens: number[];
  /** The rows of the vocabulary that `logits` samples. */
  ids: number[];
  logits: number[];
}

for (const tier of TIERS) {
  for (const { model, texts, embeddings } of readCases<Embedding>("embeddings")) {
    test(`${model} in float has PyTorch's embeddings on ${tier}`, async (t) => {
      const { engine } = await loadModel(tier, [await hubModel(model)], FLOAT);
      const response = runTask<EmbedResponse>(engine, "embed", { texts });
      assertClose(t, response.embeddings.flat(), embeddings.flat(), 1e-4);
    });
  }

  const generations = readCases<Generation>("t5-generation");
  test(`${generations[0].model} in float writes PyTorch's greedy text on ${tier}`, async () => {
    const { engine } = await loadModel(tier, [await hubModel(generations[0].model)], FLOAT);
    for (const { prompt, max_tokens, text } of generations) {
      assert.equal(
        runTask<GenerateResponse>(engine, "generate", { prompt, max_tokens }).text,
        text,
      );
    }
  });

  const chats = readCases<Chat>("chat");
  test(`${chats[0].model} in float has PyTorch's logits and greedy text on ${tier}`, async (t) => {
    const { engine, chat } = await loadModel(tier, [await hubModel(chats[0].model)], FLOAT);
    const sampled = chats.flatMap(({ tokens, ids }) => {
      const logits = logitsAfter(engine, tokens, true);
      return ids.map((id) => logits[id]);
    });
    const expected = chats.flatMap(({ logits }) => logits);
    assertClose(t, sampled, expected, 1e-3);

    assert.ok(chat);
    for (const { messages, max_tokens, text } of chats) {
      const rendered = finish(new ChatTemplate(chat).render(messages, []));
      const request = { messages, max_tokens };
      assert.equal(runTask<GenerateResponse>(engine, "generate", request, rendered).text, text);
    }
  });
}
