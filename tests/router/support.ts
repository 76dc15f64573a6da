import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import type { TestContext } from "node:test";
import { buildDir } from "../../scripts/setup/paths.ts";
import { createMemory, Engine } from "../../web/sdk/engine/engine.ts";
import { engineJob, finish } from "../../web/sdk/engine/slices.ts";
import { OffhandError } from "../../web/sdk/errors.ts";
import { checkRouterOptions } from "../../web/sdk/options.ts";
import { runOperation } from "../../web/sdk/relay/operations.ts";
import { createRemoteBackend } from "../../web/sdk/relay/remote.ts";
import type { Backend, Contract, RouterOptions, RunOptions } from "../../web/sdk/router/backend.ts";
import { createRouter } from "../../web/sdk/router/router.ts";
import type { Provenance, RemoteBackendOptions, TaskName } from "../../web/sdk/types.ts";
import { type MockOptions, startMock } from "../support/mock-backends.ts";

const wasm = await WebAssembly.compile(readFileSync(join(buildDir, "wasm/offhand-simd128.wasm")));
const engine = await Engine.start(wasm, createMemory(false));

/** The shipped validator, on this thread. */
export const contract: Contract = {
  run: async (operation, args, payload) =>
    finish(runOperation(engine, operation, args, payload)) as never,
  dispose: async () => {},
};

export const request = {
  state: "My parcel is late: a shipping problem.",
  questions: {
    team: { type: "choice", instructions: "Which team?", criteria: ["billing", "shipping"] },
    refund: { type: "noul", instructions: "Is it about a refund?" },
    urgency: { type: "score", instructions: "How urgent?", criteria: ["Low", "Mid", "High"] },
  },
} as const;

export const optedIn = { ...request, routing: { allow_remote: true } };

/** A local backend whose work is `behave`, which gives the answer's confidence. */
export function scripted(
  name: string,
  behave: (options: RunOptions) => number | Promise<number> = () => 0.8,
) {
  const backend = {
    name,
    remote: false,
    slots: 1,
    runs: 0,
    async run(task: TaskName, text: string, options: RunOptions) {
      finish(engineJob(engine, "validate", { task }, text));
      backend.runs++;
      const answers = { sure: { confidence: 1 }, other: { confidence: await behave(options) } };
      return { response: { model: name, answers, usage: { input_tokens: 1, output_tokens: 0 } } };
    },
    async preflight(text: string) {
      finish(engineJob(engine, "validate", { task: "evaluate" }, text));
      return { eligible: true };
    },
    capabilities: async () => ({
      backend: name,
      remote: false,
      model: name,
      ready: true,
      tasks: [],
      limits: {},
    }),
    dispose: async () => {},
  };
  return backend;
}

export const refusing = (name: string) =>
  scripted(name, () => {
    throw new OffhandError("ineligible", "Too long.", { reason: "too_long", tokens: 900 });
  });

/** Never stops by itself, whatever its signal says. `finish` ends the oldest run. */
export function stubborn(name: string) {
  const endings: ((confidence: number) => void)[] = [];
  const backend = scripted(name, () => new Promise((resolve) => endings.push(resolve)));
  return Object.assign(backend, { finish: () => endings.shift()?.(0.8) });
}

export async function remote(
  t: TestContext,
  mockOptions: MockOptions = {},
  overrides: Partial<RemoteBackendOptions> = {},
) {
  const mock = await startMock(mockOptions);
  t.after(() => mock.close());
  const { provider = "systemone", apiKey } = mockOptions;
  const options = { name: "far", provider, apiKey, url: mock.url, ...overrides };
  checkRouterOptions({ backends: [options] });
  const backend = createRemoteBackend(options, contract);
  return { mock, backend, offhand: routerOver([backend]) };
}

export const routerOver = (backends: Backend[], options: Partial<RouterOptions> = {}) =>
  createRouter({ backends, contract, allowRemote: true, ...options });

export async function failureOf(call: Promise<unknown>): Promise<OffhandError> {
  const error = await call.then(
    () => assert.fail("The call succeeded."),
    (thrown) => thrown,
  );
  assert.ok(error instanceof OffhandError, String(error));
  return error;
}

export const verdict = ({ code, details }: OffhandError) => `${code} ${details.reason}`;
export const pointers = ({ details }: OffhandError) => details.fields?.map((one) => one.pointer);
export const trail = ({ attempts = [] }: Partial<Provenance>) =>
  attempts.map(({ backend, outcome }) => `${backend} ${outcome}`);
