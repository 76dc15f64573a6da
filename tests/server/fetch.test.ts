// What the adapter adds to the server's routes.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { load } from "offhand";
import { createFetch } from "offhand/fetch";
import { TICKET } from "../sdk/support.ts";
import { startMock } from "../support/mock-backends.ts";
import { until, verdictOf } from "./support.ts";

const mock = await startMock();
const backends = [{ name: "far off", provider: "systemone", url: mock.url } as const];
const offhand = await load({ model: null, backends, allowRemote: true });
after(() => Promise.all([offhand.dispose(), mock.close()]));
const init = { method: "POST", body: JSON.stringify(TICKET) };

test("any base address will do, and routing comes from the options or the address", async () => {
  const allowing = createFetch(offhand, { routing: { allow_remote: true } });
  for (const base of ["", "offhand://local", `${mock.url}/some/base`]) {
    assert.equal(await verdictOf(allowing(`${base}/v1/systemone`, init)), "200");
  }
  const plain = createFetch(offhand);
  const request = (path: string) => new Request(mock.url + path, init);
  assert.equal(await verdictOf(plain(request("/v1/systemone"))), "403 remote_not_allowed");
  assert.equal(await verdictOf(plain(request("/base/remote/far%20off/v1/systemone"))), "200");
  assert.equal(await verdictOf(plain(request("/elsewhere"))), "404 not_found");
});

test("a request's model comes before the default primary, and is no opt-in", async () => {
  const both = await load({
    model: null,
    backends: [...backends, { ...backends[0], name: "other" }],
    allowRemote: true,
  });
  const ask = async (model: string, allow_remote = true) => {
    const fetch = createFetch(both, { routing: { primary: "other", allow_remote } });
    const body = JSON.stringify({ ...TICKET, model });
    const { provenance, error } = await (await fetch("/v1/evaluate", { ...init, body })).json();
    return provenance?.backend ?? error.code;
  };
  const answers = [await ask("far off"), await ask("jev-latest"), await ask("far off", false)];
  await both.dispose();
  assert.deepEqual(answers, ["far off", "other", "remote_not_allowed"]);
});

test("an abort rejects as fetch does, during the load or the work", async () => {
  mock.fault = "hang";
  mock.requests.length = 0;
  const stop = new AbortController();
  const asked = [new Promise<never>(() => {}), offhand].map((one) =>
    createFetch(one)("/remote/far off/v1/evaluate", { ...init, signal: stop.signal }),
  );
  await until(() => mock.requests.length);
  stop.abort("enough");
  await Promise.all(asked.map((one) => assert.rejects(one, (reason) => reason === "enough")));
  await mock.requests[0]?.closed;
});

test("a load that failed is each request's error", async () => {
  const fetch = createFetch(load({ threads: -1 }));
  assert.equal(await verdictOf(fetch("/v1/evaluate", init)), "422 invalid_options");
});
