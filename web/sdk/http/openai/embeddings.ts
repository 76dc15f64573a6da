// `/v1/embeddings`.

import type { EmbedRequest, Offhand } from "../../types.ts";
import { jsonReply } from "../replies.ts";
import { badParameter, unsupported } from "./errors.ts";
import { optional, readParameters } from "./parameters.ts";
import type { Crew } from "./work.ts";

/** Of little-endian floats, which every machine that runs wasm has. */
function toBase64(vector: number[]): string {
  return btoa(String.fromCharCode(...new Uint8Array(Float32Array.from(vector).buffer)));
}

export async function createEmbeddings(
  service: Pick<Offhand, "embed">,
  crew: Crew,
  body: unknown,
  signal: AbortSignal,
): Promise<Response> {
  const given = readParameters(body, ["input", "encoding_format", "dimensions", "kind"]);
  const { input, encoding_format: format = "float", kind } = given;
  const texts: unknown[] = Array.isArray(input) ? input : [input];
  if (!texts.every((text) => typeof text === "string")) {
    throw badParameter(
      "input",
      "must be a string or an array of strings. Another model's tokens cannot be read.",
    );
  }
  if (format !== "float" && format !== "base64") {
    throw unsupported("encoding_format", 'can only be "float" or "base64".');
  }
  const dimensions = optional(given.dimensions, "number", "dimensions");
  const backend = crew.first("embed");
  if (!backend) throw crew.refusal("has no embeddings. Use `standard`, `tiny` or `multilingual`.");

  // Another model's vectors could not be compared with this one's, so there is no fallback.
  const { embeddings, model, usage } = await crew.ask(backend, "embed", (routing) =>
    service.embed({ texts, kind, routing: { ...routing, fallback: false } } as EmbedRequest, {
      signal,
    }),
  );
  const size = embeddings[0]?.length;
  if (dimensions !== undefined && dimensions !== size) {
    throw unsupported(
      "dimensions",
      `can only be ${size}, since this model's vectors cannot be shortened.`,
    );
  }
  return jsonReply({
    object: "list",
    data: embeddings.map((vector, index) => ({
      object: "embedding",
      index,
      embedding: format === "base64" ? toBase64(vector) : vector,
    })),
    model,
    usage: { prompt_tokens: usage.input_tokens, total_tokens: usage.input_tokens },
  });
}
