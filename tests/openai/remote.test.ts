// A remote chat server behind OpenAI's routes.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { until } from "../server/support.ts";
import { startMock } from "../support/mock-backends.ts";
import type { ChatScript } from "../support/mock-chat.ts";
import { clientOn, faultOf, user, WEATHER } from "./support.ts";

async function relayTo(script: ChatScript) {
  const mock = await startMock({ provider: "openai-chat", script });
  const backends = [{ name: "far", provider: "openai-chat", url: mock.url } as const];
  const offhand = await load({ model: null, backends, allowRemote: true });
  after(() => Promise.all([offhand.dispose(), mock.close()]));
  return {
    mock,
    offhand,
    completions: clientOn(offhand, "http://x/remote/far/v1").chat.completions,
  };
}

const request = { model: "far", messages: [user("What is the weather in Oslo?")] };

test("its name is no opt-in, its address is, and its calls have no confidence to doubt", async () => {
  const { mock, offhand, completions } = await relayTo({
    calls: [["get_weather", '{"city": "Oslo"}']],
  });
  const plain = clientOn(offhand).chat.completions;
  const withTools = { ...request, tools: [WEATHER] };
  assert.equal(await faultOf(plain.create(withTools)), "403 remote_not_allowed null");
  assert.equal(
    await faultOf(plain.create({ ...withTools, model: "auto" })),
    "400 unsupported_task model",
  );
  assert.deepEqual(mock.requests, []);
  const { choices } = await completions.create({
    ...withTools,
    model: "gpt-4o",
    messages: [{ role: "system", content: "Be brief." }, ...request.messages],
  });
  assert.match(JSON.stringify(mock.requests.at(-1)), /Be brief/);
  assert.equal(choices[0].message.tool_calls[0].function.arguments, '{"city":"Oslo"}');
});

test("a stream that fails after some text ends in an error that the client throws", async () => {
  const { completions } = await relayTo({
    content: ["It ", "is"],
    breakdown: { error: { message: "Out of memory" } },
  });
  let text = "";
  const read = async () => {
    for await (const { choices } of await completions.create({ ...request, stream: true })) {
      text += choices[0].delta.content;
    }
  };
  assert.match(await faultOf(read()), /^undefined server_error/);
  assert.equal(text, "It is");
});

test("leaving a stream stops its work", async () => {
  const { mock, completions } = await relayTo({ content: ["It "], breakdown: "stall" });
  for await (const _ of await completions.create({ ...request, stream: true })) break;
  await until(() => mock.requests.length);
  await Promise.all(mock.requests.map(({ closed }) => closed));
});
