import { OffhandError } from "../errors.ts";
import type { Backend, BackendResult, Contract, JobName } from "../router/backend.ts";
import type { RemoteBackendOptions } from "../types.ts";
import { chatHandlers } from "./chat.ts";
import type { DecisionPost } from "./decisions.ts";
import type { Exchange, RemoteResponse, TaskHandler } from "./exchange.ts";
import { send as sendHttp } from "./http.ts";
import { baseUrl } from "./options.ts";
import { limitsOf, providers } from "./providers.ts";
import { hideKey } from "./secrets.ts";

const DEFAULT_TIMEOUT_MS = 60_000;
/** As many connections as a browser opens to one HTTP/1.1 server. */
const SLOTS = 6;

const evaluate: TaskHandler = async ({ provider, model, check, send }) => {
  const { path, body } = await check<DecisionPost>("decision_request", { provider, model });
  const reply = await send(path, body, (received) => received.text());
  return check<RemoteResponse>("decision_reply", { provider, reply });
};

/** A remote service, from options that `checkRouterOptions` has passed. Only `run` sends anything. */
export function createRemoteBackend(options: RemoteBackendOptions, contract: Contract): Backend {
  const { name, provider, timeoutMs = DEFAULT_TIMEOUT_MS, confidence = 0 } = options;
  const info = providers[provider];
  const url = baseUrl(options.url);
  const model = options.model?.trim() || info.model;
  const apiKey = options.apiKey?.trim() ?? "";
  const extraBody = structuredClone(options.extraBody);
  const handlers: Partial<Record<JobName, TaskHandler>> =
    provider === "openai-chat" ? chatHandlers() : { evaluate };

  async function handlerFor(
    task: JobName,
    request: string,
    signal: AbortSignal,
  ): Promise<TaskHandler> {
    const handler = handlers[task];
    if (handler) return handler;
    await contract.run("validate", { task }, request, signal);
    const message = `${info.label} can only ${info.tasks.join(", ")}. Use another backend to ${task}.`;
    throw new OffhandError("ineligible", message, { reason: "unsupported_task" });
  }

  /** The validator quotes the names in a bad reply, and a server can put anything there. */
  function withoutKey(error: unknown): never {
    if (!(error instanceof OffhandError) || error.details.reason !== "bad_reply") throw error;
    const hide = (key: string, value: unknown): unknown =>
      typeof value === "string" && /^(message|pointer)$/.test(key) ? hideKey(value, apiKey) : value;
    throw OffhandError.from(JSON.parse(JSON.stringify(error), hide));
  }

  return {
    name,
    remote: true,
    slots: SLOTS,

    async run(task, request, { signal, now, locale, onText }): Promise<BackendResult> {
      const handle = await handlerFor(task, request, signal);
      const send: Exchange["send"] = (path, body, read) =>
        sendHttp({ url: url + path, apiKey, body, signal, timeoutMs, corsAdvice: info.note }, read);
      const settings = { provider, url, model, extraBody, confidence };
      const check: Exchange["check"] = (operation, args, payload = request) =>
        contract.run(operation, args, payload, signal);
      const exchange = { ...settings, now, locale, onText, send, check };
      const { model: named, ...rest } = await handle(exchange).catch(withoutKey);
      const isSafe = named && hideKey(named, apiKey) === named;
      return { response: { model: isSafe ? named : (model ?? provider), ...rest } };
    },

    async preflight(request, signal) {
      try {
        await handlerFor("evaluate", request, signal);
        await contract.run("decision_request", { provider, model }, request, signal);
        return { eligible: true };
      } catch (error) {
        if (!(error instanceof OffhandError) || error.code !== "ineligible") throw error;
        return { eligible: false, message: error.message, ...error.details };
      }
    },

    // Nothing is sent to find out whether the server is up, so `ready` means only "can be asked".
    capabilities: async () => ({
      backend: name,
      remote: true,
      provider,
      url,
      model: model ?? provider,
      ready: true,
      tasks: [...info.tasks],
      limits: limitsOf(provider, model),
    }),

    // The router aborts whatever is in flight.
    dispose: async () => {},
  };
}
