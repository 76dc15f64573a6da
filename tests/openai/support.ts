import assert from "node:assert/strict";
import type { Offhand } from "offhand";
import { createFetch } from "offhand/fetch";
import OpenAI, { APIError } from "openai";

export const clientOn = (offhand: Offhand, baseURL?: string) =>
  new OpenAI({ fetch: createFetch(offhand), apiKey: "none", baseURL, maxRetries: 0 });

export const user = (content: string) => ({ role: "user", content }) as const;

export const tool = (name: string, description: string, properties: object) =>
  ({
    type: "function",
    function: {
      name,
      description,
      parameters: { type: "object", properties, required: Object.keys(properties) },
    },
  }) as const;

export const WEATHER = tool("get_weather", "Get the current weather in a city", {
  city: { type: "string" },
});

/** The status, the code and the parameter, such as "400 unsupported_parameter n". */
export async function faultOf(pending: PromiseLike<unknown>): Promise<string> {
  const error = await pending.then(
    (answer) => assert.fail(`It was answered: ${JSON.stringify(answer)}`),
    (thrown) => thrown,
  );
  if (!(error instanceof APIError)) throw error;
  assert.equal(error.type, (error.status ?? 500) < 500 ? "invalid_request_error" : "server_error");
  return `${error.status} ${error.code} ${error.param}`;
}
