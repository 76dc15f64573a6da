// `evaluate` on a decision server.

import type { Engine } from "../engine/engine.ts";
import { engineJob, type Slices } from "../engine/slices.ts";
import type { EvaluateRequest, ProviderName } from "../types.ts";
import { checkEligible } from "./eligibility.ts";
import type { RemoteResponse } from "./exchange.ts";
import { openAiWire } from "./openai.ts";
import type { Outline, Wire } from "./outline.ts";
import { limitsOf } from "./providers.ts";
import { systemOneWire } from "./system-one.ts";

export interface DecisionPost {
  path: string;
  body: string;
}

const wireOf = (provider: ProviderName): Wire =>
  provider === "openai" ? openAiWire : systemOneWire(provider);

/** Throws for a request that is invalid, or that the server would not take whole. */
export function* decisionRequest(
  { provider, model }: { provider: ProviderName; model?: string },
  text: string,
  engine: Engine,
): Slices<DecisionPost> {
  const { path, encode } = wireOf(provider);
  const outline = yield* engineJob<Outline>(engine, "outline", {}, text);
  const request: EvaluateRequest = JSON.parse(text);
  const body = encode(request, outline, model);
  const bodyBytes = new TextEncoder().encode(body).length;
  checkEligible(provider, limitsOf(provider, model), { state: request.state, outline, bodyBytes });
  return { path, body };
}

export function* decisionReply(
  { provider, reply }: { provider: ProviderName; reply: string },
  request: string,
  engine: Engine,
): Slices<RemoteResponse> {
  const outline = yield* engineJob<Outline>(engine, "outline", {}, request);
  const decoded = wireOf(provider).decode(reply, outline);
  return yield* engineJob(engine, "check_reply", { reply: decoded }, request);
}
