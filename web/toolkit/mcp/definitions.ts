// What an agent is told about each tool. The schemas guide it; the SDK's validator has the last word.

export interface ToolDescription {
  name: "evaluate" | "capabilities" | "call" | "extract";
  title: string;
  description: string;
  inputSchema: { type: "object"; properties: Record<string, object>; required?: string[] };
}

const text = (description: string): object => ({ type: "string", description });

const now = text('ISO 8601 time with offset, for words such as "tomorrow". By default, now.');
const locale = text(
  "BCP 47 tag, for the order of dates and the marks in numbers. By default, this device's.",
);

const question = {
  type: "object",
  properties: {
    type: {
      type: "string",
      enum: ["choice", "score", "noul", "tags"],
      description:
        "choice picks one label, score rates on ordered levels, noul answers yes or no, " +
        "tags picks all the labels that apply, or none.",
    },
    instructions: text("The question, in plain words."),
    criteria: {
      description:
        "choice and tags: labels, or an object from label to description. " +
        'score: levels, lowest first. noul: optional {"true": description, "false": description}.',
      anyOf: [{ type: "array", items: { type: "string" } }, { type: "object" }],
    },
    examples: {
      type: "array",
      description: "Texts with their right answers, which the model learns from.",
      items: {
        type: "object",
        properties: {
          state: { type: "string" },
          answer: {
            description: "A label, a zero-based level, true or false, or a list of tags.",
            anyOf: [
              { type: "string" },
              { type: "integer" },
              { type: "boolean" },
              { type: "array", items: { type: "string" } },
            ],
          },
        },
        required: ["state", "answer"],
      },
    },
  },
  required: ["type"],
};

export const ROUTING_SCHEMA = {
  type: "object",
  description: "Which backend answers. Leave it out to keep the text on this machine.",
  properties: {
    primary: text("The backend to ask first, as capabilities names it."),
    fallback: { type: "boolean" },
    allow_remote: {
      type: "array",
      items: { type: "string" },
      description: "Remote backends that may see this request. Only with the user's consent.",
    },
    deadline_ms: { type: "number" },
    escalate_below: { type: "number", description: "Asks the next backend under this confidence." },
  },
};

export const TOOLS: readonly ToolDescription[] = [
  {
    name: "evaluate",
    title: "Answer typed questions about a text",
    description:
      "Classifies, tags, rates or answers yes or no about a text with a small model, and gives " +
      "probabilities and a confidence from 0 to 1. It cannot reason, count or look things up.",
    inputSchema: {
      type: "object",
      properties: {
        state: {
          description: "The text, or a JSON object, to judge.",
          anyOf: [{ type: "string" }, { type: "object" }, { type: "array", items: {} }],
        },
        questions: {
          type: "object",
          description:
            'Questions by id, such as {"team": {"type": "choice", "instructions": ' +
            '"Which team should get this?", "criteria": ["billing", "shipping"]}}.',
          additionalProperties: question,
        },
      },
      required: ["state", "questions"],
    },
  },
  {
    name: "capabilities",
    title: "Describe the models",
    description: "Lists each backend with its model, readiness, tasks and limits.",
    inputSchema: { type: "object", properties: {} },
  },
  {
    name: "call",
    title: "Turn a request into tool calls",
    description:
      "Picks calls of the given tools for a request in words, and runs none of them. The outcome " +
      "is calls, incomplete (a required argument is missing) or refused (no tool fits).",
    inputSchema: {
      type: "object",
      properties: {
        query: text("What the user said."),
        messages: {
          type: "array",
          items: { type: "object", description: "{role, content}" },
          description: "The user's and the assistant's earlier turns, as context.",
        },
        tools: {
          type: "array",
          items: {
            type: "object",
            description: "{name, description, parameters}, with a JSON Schema as parameters.",
          },
        },
        now,
        locale,
        defaults: { type: "object", description: "Values for arguments that the query omits." },
        pending: {
          type: "array",
          items: { type: "object" },
          description: "An earlier result's incomplete, which the query may complete.",
        },
      },
      required: ["query", "tools"],
    },
  },
  {
    name: "extract",
    title: "Read a record out of a text",
    description:
      "Fills in a JSON Schema from a text, with each field's source and confidence. Required " +
      "fields that the text does not give are listed in missing, and values that the " +
      "schema has no room for in dropped.",
    inputSchema: {
      type: "object",
      properties: {
        text: text("The text to read."),
        schema: { type: "object", description: "The record's JSON Schema." },
        now,
        locale,
      },
      required: ["text", "schema"],
    },
  },
];
