// The commands that put requests to a model.

import type {
  CallRequest,
  EmbedRequest,
  EvaluateRequest,
  ExtractRequest,
  GenerateRequest,
  TeachRequest,
} from "../../sdk/node.ts";
import { withTableForm } from "../batch/command.ts";
import { evaluateTable } from "../batch/evaluate.ts";
import { teachTable } from "../batch/teach.ts";
import type { Command } from "../command.ts";
import { requestCommand } from "../requests.ts";

const evaluateRequests = requestCommand<EvaluateRequest>({
  name: "evaluate",
  summary: "Answer choice, score, noul and tags questions about a text",
  example: {
    state: "I was charged twice.",
    questions: { team: { type: "choice", criteria: ["billing", "shipping"] } },
  },
  needs: "evaluate",
  ask: (offhand, request) => offhand.evaluate(request),
});

export const evaluate: Command = withTableForm(evaluateRequests, evaluateTable);

const teachRequests = requestCommand<TeachRequest>({
  name: "teach",
  summary: "Fit a head on the examples of a question, to ship in their place",
  example: {
    type: "choice",
    criteria: ["billing", "shipping"],
    examples: [
      { state: "I was charged twice.", answer: "billing" },
      { state: "Where is my parcel?", answer: "shipping" },
    ],
  },
  needs: "evaluate",
  ask: (offhand, request) => offhand.teach(request),
});

export const teach: Command = withTableForm(teachRequests, teachTable);

export const call: Command = requestCommand<CallRequest>({
  name: "call",
  summary: "Turn a request in words into typed calls of your tools",
  example: {
    query: "Set a timer for 5 minutes",
    tools: [
      {
        name: "set_timer",
        parameters: { type: "object", properties: { minutes: { type: "integer" } } },
      },
    ],
  },
  needs: "call",
  ask: (offhand, request) => offhand.call(request),
});

export const extract: Command = requestCommand<ExtractRequest>({
  name: "extract",
  summary: "Read a typed record out of a text",
  example: {
    text: "Maria Lopez owes $19.99.",
    schema: {
      type: "object",
      properties: { name: { type: "string" }, amount: { type: "number" } },
    },
  },
  needs: "extract",
  ask: (offhand, request) => offhand.extract(request),
});

export const generate: Command = requestCommand<GenerateRequest>({
  name: "generate",
  summary: "Write text, free or under a schema or a regular expression (try --model chat)",
  example: { prompt: "The capital of France is", max_tokens: 8 },
  needs: "generate",
  ask: (offhand, request) => offhand.generate(request),
});

export const embed: Command = requestCommand<EmbedRequest>({
  name: "embed",
  summary: "Turn texts, and their passages, into vectors of unit length",
  example: { texts: ["I was charged twice.", "Where is my parcel?"], kind: "query" },
  needs: "embed",
  ask: (offhand, request) => offhand.embed(request),
});

export const preflight: Command = requestCommand<EvaluateRequest>({
  name: "preflight",
  summary: "Say which backends could take an evaluate request, without running or sending it",
  example: {
    state: "I was charged twice.",
    questions: { refund: { type: "noul", instructions: "Is this about money?" } },
  },
  needs: "evaluate",
  ask: (offhand, request) => offhand.preflight(request),
});
