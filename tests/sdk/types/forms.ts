// Compiled against the built declarations, and never run.
import { load, type Tool } from "offhand";
import { createFetch } from "offhand/fetch";
import { z } from "zod";
import { expectType } from "./expect.js";

const offhand = await load({ model: "tiny" });
const level = { type: "integer" } as const;
const { calls, incomplete } = await offhand.call({
  query: "dim the bedroom lights to 30",
  tools: [
    {
      name: "dim",
      parameters: {
        type: "object",
        properties: {
          room: { enum: ["bedroom", "hall"] },
          level,
          tags: { type: "array", items: { type: ["string", "null"] } },
        },
        required: ["room", "level"],
      },
    },
    { type: "function", function: { name: "wait", parameters: z.object({ minutes: z.number() }) } },
    { name: "stop", inputSchema: { properties: { now: { type: "boolean" } } } },
    { name: "bare" },
  ],
});
for (const call of calls) {
  expectType<"dim" | "wait" | "stop" | "bare">()(call.name);
  if (call.name === "dim") {
    expectType<{ room: "bedroom" | "hall"; level: number; tags?: (string | null)[] }>()(
      call.arguments,
    );
  }
  if (call.name === "wait") expectType<number>()(call.arguments.minutes);
  if (call.name === "stop") expectType<boolean | undefined>()(call.arguments.now);
  if (call.name === "bare") expectType<Record<string, unknown>>()(call.arguments);
}
for (const call of incomplete) {
  if (call.name === "dim") expectType<number | undefined>()(call.arguments.level);
}

declare const fromElsewhere: Tool[];
const loose = await offhand.call({ query: "the hall", tools: fromElsewhere, pending: incomplete });
for (const call of loose.calls) {
  expectType<string>()(call.name);
  expectType<unknown>()(call.arguments.anything);
}

const schema = z.object({ total: z.number(), lines: z.array(z.object({ item: z.string() })) });
const { value } = await offhand.extract({ text: "", schema });
expectType<{ total?: number; lines?: { item?: string }[] }>()(value);
// @ts-expect-error: the schema has no such field.
void value.tax;

const shaped = await offhand.call({
  query: "",
  tools: [
    { name: "a", inputSchema: { room: z.string(), type: z.int().optional(), on: "boolean" } },
  ],
});
for (const call of shaped.calls) {
  expectType<{ room: string; on: boolean; type?: number | undefined }>()(call.arguments);
}

const question = { type: "choice", criteria: ["a", "b"] } as const;
const { head } = await offhand.teach({ ...question, examples: [{ state: "x", answer: "a" }] });
const taught = await offhand.evaluate({ state: "", questions: { q: { ...question, head } } });
expectType<"a" | "b">()(taught.answers.q.choice);

createFetch(offhand) satisfies typeof fetch;
