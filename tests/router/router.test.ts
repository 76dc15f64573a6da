import assert from "node:assert/strict";
import { getEventListeners } from "node:events";
import { test } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { checkRouterOptions } from "../../web/sdk/options.ts";
import {
  contract,
  failureOf,
  optedIn,
  pointers,
  refusing,
  remote,
  request,
  routerOver,
  scripted,
  stubborn,
  trail,
  verdict,
} from "./support.ts";

const routed = (routing: object) => ({ ...request, routing });
const crashing = (name: string) => scripted(name, () => Promise.reject(new Error("trap")));

test("primary overrides the priority for one request only", async () => {
  const offhand = routerOver([scripted("a"), scripted("b"), scripted("c")], { priority: ["b"] });
  const first = await offhand.evaluate({ ...routed({ primary: "c" }), id: 0 });
  assert.deepEqual([first.id, first.provenance.backend], [0, "c"]);
  const second = await offhand.evaluate(request);
  assert.deepEqual(trail(second.provenance), ["b answered"]);
  assert.ok(!("id" in second));
});

test("`model` selects a backend alone, by its name or by a local model's", async () => {
  const backends = [
    { ...scripted("a"), model: "b" },
    scripted("b"),
    { ...scripted("c"), model: "chat" },
    { ...scripted("far"), model: "jev-latest", remote: true },
    crashing("d"),
  ];
  const offhand = routerOver(backends, { allowRemote: true });
  const asked = async (model: string, routing?: object) =>
    trail((await offhand.evaluate({ ...request, model, routing })).provenance).join();
  assert.equal(await asked("b"), "b answered");
  assert.equal(await asked("chat"), "c answered");
  assert.equal(await asked("jev-latest", { allow_remote: true }), "a answered");
  assert.equal(await asked("b", { primary: "c" }), "c answered");
  assert.equal(await asked("far", { allow_remote: true }), "far answered");
  await assert.rejects(asked("far"), { code: "remote_not_allowed" });
  await assert.rejects(asked("d"), { code: "backend_failed" });
  assert.match(await asked("d", { fallback: true }), /^d .*,a answered$/);
});

test("a list of fallbacks gives the only backends that follow, in its order", async () => {
  const offhand = routerOver([crashing("a"), scripted("b"), scripted("c"), crashing("d")]);
  const { provenance } = await offhand.evaluate(routed({ fallback: ["d", "c"] }));
  assert.deepEqual(
    provenance.attempts.map(({ backend }) => backend),
    ["a", "d", "c"],
  );
  assert.equal(
    (await failureOf(offhand.evaluate(routed({ fallback: [] })))).code,
    "backend_failed",
  );
  const unknown = await failureOf(offhand.evaluate(routed({ fallback: ["e"] })));
  assert.deepEqual(pointers(unknown), ["/routing/fallback/0"]);
});

test("a local backend answers without a separate validation", async (t) => {
  const validator = { ...contract, run: t.mock.fn(contract.run) };
  const offhand = routerOver([scripted("a")], { contract: validator as never });
  await offhand.evaluate(routed({ primary: "a", deadline_ms: 60_000 }));
  assert.equal(validator.run.mock.callCount(), 0);
});

test("refusals and failures fall through, each with its reason", async () => {
  const offhand = routerOver([refusing("a"), crashing("b"), scripted("c")]);
  const { provenance } = await offhand.evaluate(request);
  assert.deepEqual(trail(provenance), ["a ineligible", "b backend_failed", "c answered"]);
  assert.equal(provenance.attempts[0]?.reason, "too_long");

  const alone = await failureOf(offhand.evaluate(routed({ fallback: false })));
  assert.deepEqual([verdict(alone), alone.details.tokens], ["ineligible too_long", 900]);
  const all = await failureOf(routerOver([refusing("a"), crashing("b")]).evaluate(request));
  assert.equal(verdict(all), "backend_failed crashed");
  assert.deepEqual(trail(all.details), ["a ineligible", "b backend_failed"]);
  assert.equal(verdict(await failureOf(routerOver([]).evaluate(request))), "ineligible no_backend");
});

test("nothing is sent without both opt-ins", async (t) => {
  const { mock, backend } = await remote(t);
  const other = await remote(t, {}, { name: "other" });
  const backends = [backend, other.backend, refusing("local")];
  for (const [allowRemote, allow_remote] of [
    [false, true],
    [true, undefined],
    [true, []],
    [["other"], ["far"]],
  ] as const) {
    const offhand = routerOver(backends, { allowRemote });
    const refused = await failureOf(offhand.evaluate(routed({ allow_remote })));
    assert.deepEqual(trail(refused.details), ["local ineligible"]);
    const named = await failureOf(offhand.evaluate(routed({ allow_remote, primary: "far" })));
    assert.deepEqual([named.code, named.status], ["remote_not_allowed", 403]);
    const { backends: verdicts } = await offhand.preflight(routed({ allow_remote }));
    assert.equal(verdicts[0]?.reason, "remote_not_allowed");
  }
  const offhand = routerOver(backends);
  await offhand.capabilities();
  assert.equal((await offhand.preflight(optedIn)).backends[0]?.eligible, true);
  assert.equal((await failureOf(other.offhand.evaluate(request))).code, "remote_not_allowed");
  assert.deepEqual([mock.requests, other.mock.requests], [[], []]);

  const { provenance } = await offhand.evaluate(routed({ allow_remote: ["other"] }));
  assert.deepEqual([provenance.backend, provenance.remote], ["other", true]);
  assert.deepEqual(mock.requests, []);
});

test("a bad request is invalid whoever would have answered, and is never sent", async (t) => {
  const { mock, backend, offhand } = await remote(t);
  const both = routerOver([scripted("local"), backend]);
  for (const client of [offhand, both, routerOver([])]) {
    for (const method of [client.evaluate, client.preflight]) {
      const bad = { ...request, state: 1, routing: { allow_remote: "far" } };
      const error = await failureOf(method(bad as never));
      assert.deepEqual(pointers(error), ["/routing/allow_remote", "/state"]);
    }
  }
  const names = { ...routed({ primary: "x", allow_remote: ["far", "y"] }), state: null };
  assert.deepEqual(pointers(await failureOf(both.evaluate(names as never))), [
    "/routing/primary",
    "/routing/allow_remote/1",
    "/state",
  ]);
  const circular = { ...optedIn, state: {} };
  circular.state = circular;
  const huge = { ...optedIn, state: "x".repeat(2 ** 23) };
  const notANumber = routed({ allow_remote: true, deadline_ms: Number.NaN });
  for (const bad of [undefined, null, "text", circular, huge, notANumber]) {
    assert.equal((await failureOf(offhand.evaluate(bad as never))).code, "invalid_request");
  }
  assert.deepEqual(mock.requests, []);
});

test("low confidence is an answer unless the request escalates", async () => {
  const offhand = routerOver([scripted("a", () => 0.2), scripted("b", () => 0.3)]);
  const trailOf = async (routing: object) =>
    trail((await offhand.evaluate(routed(routing))).provenance);
  assert.deepEqual(await trailOf({}), ["a answered"]);
  assert.deepEqual(await trailOf({ escalate_below: 0.2 }), ["a answered"]);
  assert.deepEqual(await trailOf({ escalate_below: 0.5 }), ["a escalated", "b answered"]);
});

test("an unsure answer stands when escalating fails or runs out of time", async () => {
  for (const [next, outcome] of [
    [crashing("b"), "b backend_failed"],
    [stubborn("b"), "b timeout"],
  ] as const) {
    const offhand = routerOver([scripted("a", () => 0.2), next]);
    const { provenance } = await offhand.evaluate(routed({ escalate_below: 0.5, deadline_ms: 20 }));
    assert.equal(provenance.backend, "a");
    assert.deepEqual(trail(provenance), ["a escalated", outcome]);
  }
});

test("a timed-out run keeps its slot until it stops, and the deadline is shared", async () => {
  const [slow, spare] = [stubborn("slow"), scripted("spare")];
  const offhand = routerOver([slow, spare], { maxQueue: 0 });
  const late = await failureOf(offhand.evaluate(routed({ deadline_ms: 5 })));
  assert.deepEqual([verdict(late), spare.runs], ["timeout deadline", 0]);

  const { provenance } = await offhand.evaluate(request);
  assert.deepEqual(trail(provenance), ["slow busy", "spare answered"]);
  slow.finish();
  await settle();
  const next = offhand.evaluate(request);
  slow.finish();
  assert.deepEqual(trail((await next).provenance), ["slow answered"]);
});

test("the queue is bounded, and a request that gives up frees its place", async () => {
  const slow = stubborn("slow");
  const offhand = routerOver([slow], { maxQueue: 1 });
  const stop = new AbortController();
  const running = offhand.evaluate(request);
  const waiting = offhand.evaluate(request, { signal: stop.signal });
  const busy = await failureOf(offhand.evaluate(request));
  assert.deepEqual([verdict(busy), busy.status], ["busy queue_full", 503]);
  assert.ok(Number(busy.details.retry_after_ms) > 0);

  stop.abort("enough");
  await assert.rejects(waiting, (reason) => reason === "enough");
  const replacement = offhand.evaluate(request);
  for (const call of [running, replacement]) {
    await settle();
    slow.finish();
    await call;
  }
  assert.equal(slow.runs, 2);
});

test("an abort rejects with its reason and asks nobody else", async () => {
  const [slow, spare] = [stubborn("slow"), scripted("spare")];
  const offhand = routerOver([slow, spare]);
  const stop = new AbortController();
  const { signal } = stop;
  const calls = Array.from({ length: 20 }, () => offhand.evaluate(request, { signal }));
  assert.equal(getEventListeners(signal, "abort").length, 1);
  const reason = new Error("mine");
  stop.abort(reason);
  calls.push(offhand.evaluate(request, { signal }));
  await Promise.all(calls.map((call) => assert.rejects(call, (thrown) => thrown === reason)));
  assert.deepEqual([slow.runs, spare.runs], [1, 0]);
});

test("there is no fallback once text has been streamed", async () => {
  const broken = scripted("a", ({ onText }) => {
    onText?.("Once");
    throw new Error("trap");
  });
  const offhand = routerOver([broken, scripted("b")]);
  const error = await failureOf(offhand.generate({ prompt: "Hi" }, { onText: () => {} }));
  assert.deepEqual(trail(error.details), ["a backend_failed"]);
  assert.equal((await offhand.generate({ prompt: "Hi" })).provenance.backend, "b");
  const onText = () => assert.fail("The listener's own error");
  await assert.rejects(offhand.generate({ prompt: "Hi" }, { onText }), /listener's own/);
});

test("dispose rejects pending and later calls", async () => {
  const offhand = routerOver([stubborn("slow")]);
  const pending = [offhand.evaluate(request), offhand.evaluate(request)].map(failureOf);
  await offhand.dispose();
  await offhand.dispose();
  const later = [offhand.embed({ texts: ["a"] }), offhand.capabilities()].map(failureOf);
  for (const error of await Promise.all([...pending, ...later])) {
    assert.equal(verdict(error), "backend_failed disposed");
  }
});

test("bad options are all named, and never quoted", async () => {
  const key = "sk-live-0123456789abcdef";
  const far = { provider: "kev", url: "http://127.0.0.1:1" };
  const options = {
    model: "tiny",
    backends: [
      { ...far, name: "local", provider: "toString" },
      { ...far, name: "a", url: `http://127.0.0.1:1/?key=${key}`, apiKey: `${key}\n2` },
      { ...far, name: "b", url: `http://127.0.0.1:1/${key}`, apiKey: key, timeoutMs: 0 },
      { ...far, name: "c", url: "localhost:8008" },
      { name: "d", provider: "typesafe" },
      null,
    ],
    priority: ["a", "z"],
    allowRemote: "a",
    maxQueue: -1,
  };
  const error = await failureOf((async () => checkRouterOptions(options as never))());
  assert.deepEqual(pointers(error), [
    ...[
      "0/name",
      "0/provider",
      "1/apiKey",
      "1/url",
      "2/url",
      "2/timeoutMs",
      "3/url",
      "4/url",
      "5",
    ].map((end) => `/backends/${end}`),
    ...["/priority/1", "/allowRemote", "/maxQueue"],
  ]);
  assert.ok(!JSON.stringify(error).includes(key));
});
