import assert from "node:assert/strict";
import { test } from "node:test";
import { inspect } from "node:util";
import type { MockFault } from "../support/mock-backends.ts";
import { failureOf, optedIn, remote, routerOver, scripted, trail, verdict } from "./support.ts";

const apiKey = "sk-or/v1+9f8e7d6c5b4a39281706";
const saying = (status: number, body: unknown) => ({ status, body: JSON.stringify(body) });

const FAULTS: [MockFault, string][] = [
  [400, "backend_failed rejected"],
  [401, "backend_failed unauthorized"],
  [402, "backend_failed payment_required"],
  [404, "backend_failed not_found"],
  [413, "ineligible too_long"],
  [422, "backend_failed rejected"],
  [429, "backend_failed rate_limited"],
  [500, "backend_failed server_error"],
  [529, "backend_failed overloaded"],
  [saying(400, { detail: { error_type: "max_tokens_exceeded" } }), "ineligible too_long"],
  [saying(500, { error: { message: "input is too large to process" } }), "ineligible too_long"],
  [saying(200, null), "backend_failed bad_reply"],
  [saying(200, { answers: [null, 1, "x"] }), "backend_failed bad_reply"],
  [{ status: 204, body: "" }, "backend_failed bad_reply"],
  ["html", "backend_failed bad_reply"],
  ["wrong_labels", "backend_failed bad_reply"],
  ["oversized", "backend_failed reply_too_large"],
  ["cut", "backend_failed unreachable"],
];

for (const provider of ["typesafe", "ollama", "openai"] as const) {
  test(`${provider}: each fault is named, tried once, and falls back`, async (t) => {
    const { mock, backend, offhand } = await remote(t, { provider, apiKey });
    const withSpare = routerOver([backend, scripted("spare")]);
    for (const [fault, expected] of FAULTS) {
      mock.fault = fault;
      mock.requests.length = 0;
      const error = await failureOf(offhand.evaluate(optedIn));
      assert.equal(verdict(error), expected, inspect(fault));
      assert.equal(mock.requests.length, 1);
      assert.ok(!inspect(error, { depth: null }).includes(apiKey));
      assert.ok(!error.message.includes(optedIn.state));
      const { provenance } = await withSpare.evaluate(optedIn);
      assert.deepEqual(trail(provenance), [`far ${error.code}`, "spare answered"]);
    }
  });
}

test("a server's own words and its delay are passed on", async (t) => {
  const { mock, offhand } = await remote(t, { fault: 429 });
  assert.equal((await failureOf(offhand.evaluate(optedIn))).details.retry_after_ms, 2000);
  mock.fault = saying(404, { error: 'model "nimble" not found' });
  assert.match((await failureOf(offhand.evaluate(optedIn))).message, /"nimble" not found/);
});

test("an answer to a cut input is dropped", async (t) => {
  for (const provider of ["kev", "laya"] as const) {
    const { offhand } = await remote(t, { provider, fault: "truncated" });
    assert.equal(verdict(await failureOf(offhand.evaluate(optedIn))), "backend_failed truncated");
  }
});

test("so is one to a cut that Laya does not flag", async (t) => {
  const { mock, offhand } = await remote(t, { provider: "laya" });
  const ask = (usage: object) => {
    mock.fault = saying(200, { answers: { q: { type: "noul", noul: 1 } }, usage });
    return offhand.evaluate({ ...optedIn, questions: { q: optedIn.questions.refund } });
  };
  const alike = { truncated: false, options: { q: { total: 2, distinct: 1 } } };
  // With LAYA_JEV_STRICT, the count is all that it gives.
  for (const usage of [alike, { input_tokens: 512 }]) {
    assert.equal(verdict(await failureOf(ask(usage))), "backend_failed truncated");
  }
  await ask({ input_tokens: 511 });
  await ask({ input_tokens: 900, truncated: false });
});

test("a hang ends at the deadline, the backend's timeout, an abort or dispose", async (t) => {
  for (const fault of ["hang", "stall"] as const) {
    const { offhand } = await remote(t, { fault });
    const hurried = { ...optedIn, routing: { allow_remote: true, deadline_ms: 50 } };
    assert.equal(verdict(await failureOf(offhand.evaluate(hurried))), "timeout deadline");

    const stop = new AbortController();
    setTimeout(() => stop.abort("enough"), 50);
    await assert.rejects(offhand.evaluate(optedIn, stop), (reason) => reason === "enough");

    const pending = failureOf(offhand.evaluate(optedIn));
    await offhand.dispose();
    assert.equal(verdict(await pending), "backend_failed disposed");

    const { backend } = await remote(t, { fault }, { timeoutMs: 50 });
    const { provenance } = await routerOver([backend, scripted("spare")]).evaluate(optedIn);
    assert.deepEqual(trail(provenance), ["far timeout", "spare answered"]);
  }
});

test("a redirect is not followed", async (t) => {
  const target = await remote(t);
  const fault = { redirect: `${target.mock.url}/v1/systemone` };
  const { offhand } = await remote(t, { apiKey, fault });
  assert.equal(verdict(await failureOf(offhand.evaluate(optedIn))), "backend_failed redirect");
  assert.deepEqual(target.mock.requests, []);
});

test("the key goes in one header and comes back nowhere", async (t) => {
  const { mock, offhand } = await remote(t, { apiKey });
  const seen: unknown[] = [offhand, await offhand.capabilities(), await offhand.evaluate(optedIn)];
  const { headers, ...rest } = mock.requests[0] ?? assert.fail();
  assert.equal(headers.authorization, `Bearer ${apiKey}`);
  seen.push(rest);

  const masked = `${apiKey.slice(0, 20)}***`;
  const wrapped = JSON.stringify({ key: apiKey }).replaceAll("/", "\\/");
  for (const echo of [encodeURIComponent(apiKey), masked, wrapped, "x ".repeat(142) + apiKey]) {
    mock.fault = saying(500, { error: echo });
    seen.push(await failureOf(offhand.evaluate(optedIn)));
  }
  const answers = { q: { type: "noul", noul: 1 } };
  mock.fault = saying(200, { model: `for ${apiKey}`, answers, usage: { input_tokens: apiKey } });
  seen.push(await offhand.evaluate({ ...optedIn, questions: { q: optedIn.questions.refund } }));
  assert.doesNotMatch(inspect(seen, { depth: null, showHidden: true }), /sk-or|9f8e7d/);
});
