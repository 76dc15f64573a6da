// `evaluate` on a decision server.

import type { EvaluateRequest } from "../types.ts";
import { checkEligible } from "./eligibility.ts";
import type { Exchange, RemoteResponse, TaskHandler } from "./exchange.ts";
import { openAiWire } from "./openai.ts";
import type { Outline, Wire } from "./outline.ts";
import { limitsOf } from "./providers.ts";
import { systemOneWire } from "./system-one.ts";

/** Sends nothing. Throws for a request that is invalid, or that the server would not take whole. */
export async function prepareDecision(
  exchange: Pick<Exchange, "provider" | "model" | "request" | "check">,
): Promise<{ wire: Wire; outline: Outline; body: string }> {
  const { provider, model } = exchange;
  const wire = provider === "openai" ? openAiWire : systemOneWire(provider);
  const outline = await exchange.check<Outline>("outline", {});
  const request: EvaluateRequest = JSON.parse(exchange.request);
  const body = wire.encode(request, outline, model);
  const bodyBytes = new TextEncoder().encode(body).length;
  checkEligible(provider, limitsOf(provider, model), { state: request.state, outline, bodyBytes });
  return { wire, outline, body };
}

export const evaluate: TaskHandler = async (exchange) => {
  const { wire, outline, body } = await prepareDecision(exchange);
  const received = await exchange.send(wire.path, body, (reply) => reply.text());
  const reply = wire.decode?.(received, outline) ?? received;
  return exchange.check<RemoteResponse>("check_reply", { reply });
};
