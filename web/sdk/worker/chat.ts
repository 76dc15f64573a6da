import { Template } from "@huggingface/jinja";
import { finish, type Slices } from "../engine/slices.ts";
import { OffhandError } from "../errors.ts";
import type { ChatMessage } from "../types.ts";
import { type LearnedSyntax, learnSyntax } from "./call-syntax.ts";
import { ControlTokens, chooseMark, type Piece } from "./control-tokens.ts";

export interface ChatSettings {
  template: string;
  bos_token?: string | null;
  eos_token?: string | null;
  control_tokens: string[];
}

export interface ChatPrompt {
  pieces: Piece[];
  /** How many of the first pieces hold the system prompt and the tools. */
  pinned_pieces: number;
}

type Messages = readonly ChatMessage[];
type Tools = readonly object[];

/** For a reply that must start with its answer. */
const NO_THINKING = { enable_thinking: false };

function ineligible(reason: string, message: string, pointer: string): OffhandError {
  return new OffhandError("ineligible", message, { reason, fields: [{ pointer, message }] });
}

function orRefuse<Result>(work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    const message = `The model's chat template failed on these messages: ${(error as Error).message}`;
    throw ineligible("chat_template", message, "/messages");
  }
}

function refuseChange(_key: string, value: unknown): unknown {
  if (typeof value === "number" && Math.abs(value) > Number.MAX_SAFE_INTEGER) {
    throw new RangeError("The number may have been rounded.");
  }
  return value;
}

/** OpenAI's clients send a call's arguments as JSON text. Templates expect the object. */
function withParsedArguments(call: object): object {
  if ("function" in call && call.function instanceof Object) {
    return { ...call, function: withParsedArguments(call.function) };
  }
  if (!("arguments" in call) || typeof call.arguments !== "string") return call;
  try {
    // A reviver also makes nesting that is too deep fail here, and not later.
    return { ...call, arguments: JSON.parse(call.arguments, refuseChange) };
  } catch {
    return call;
  }
}

function normalize({ content, tool_calls, ...rest }: ChatMessage): ChatMessage {
  const calls = tool_calls?.length ? { tool_calls: tool_calls.map(withParsedArguments) } : {};
  return { ...rest, content: content ?? "", ...calls };
}

const textOf = (pieces: Piece[]): string => pieces.map(({ text }) => text).join("");

function commonLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a.codePointAt(length) === b.codePointAt(length)) length++;
  return length;
}

/** Ends a piece at `offset`, and counts the pieces up to there. */
function pinUpTo(all: Piece[], offset: number): ChatPrompt {
  const pinned: Piece[] = [];
  const rest: Piece[] = [];
  let left = offset;
  for (const { text, trusted } of all) {
    const taken = trusted && left < text.length ? 0 : Math.max(0, left);
    if (taken > 0) pinned.push({ text: text.slice(0, taken), trusted });
    if (taken < text.length) rest.push({ text: text.slice(taken), trusted });
    left -= text.length;
  }
  return { pieces: [...pinned, ...rest], pinned_pieces: pinned.length };
}

/** A model's own chat template. */
export class ChatTemplate {
  private readonly tokens: ControlTokens;
  /** Parsed on first use, so that a template that cannot be read still leaves `prompt` working. */
  private template?: Template;
  private learned?: { calls?: LearnedSyntax };

  constructor(private readonly settings: ChatSettings) {
    this.tokens = new ControlTokens(settings.control_tokens);
  }

  *render(given: Messages, tools: Tools): Slices<ChatPrompt> {
    const messages = given.map(normalize);
    const pieces = yield* this.pieces(messages, tools);
    yield* this.refuseWhatIsDropped(messages, tools, textOf(pieces));
    return pinUpTo(pieces, yield* this.preambleLength(messages, tools, pieces));
  }

  /** A prompt of our own, which the model answers at once and after `lead`. */
  *instruct(instructions: string, turns: Messages, tools: Tools, lead: string): Slices<ChatPrompt> {
    const [first, ...rest] = turns;
    const system: ChatMessage = { role: "system", content: instructions };
    const sample: Messages = [
      { role: "system", content: "Sample rule" },
      { role: "user", content: "?" },
    ];
    const messages: Messages = (yield* this.probe(sample, []))?.includes("Sample rule")
      ? [system, ...turns]
      : [{ role: "user", content: `${instructions}\n\n${first?.content}` }, ...rest];
    const pieces = yield* this.pieces(messages, tools, NO_THINKING);
    const text = textOf(pieces);
    if (tools.length > 0 && (yield* this.probe(messages, [], NO_THINKING)) === text) {
      const message = "This model's chat template ignores tools. Use a model that supports them.";
      throw ineligible("template_drops_input", message, "/tools");
    }
    // Some templates open a thought whatever they are told.
    const closing = /<think>\s*$/.test(text) && !lead.includes("</think>") ? "\n</think>\n\n" : "";
    const added = closing + lead;
    return {
      pieces: added ? [...pieces, { text: added, trusted: true }] : pieces,
      pinned_pieces: 0,
    };
  }

  callSyntax(): LearnedSyntax | undefined {
    this.learned ??= {
      calls: learnSyntax(
        (messages, tools, add_generation_prompt) =>
          finish(
            this.probe(messages as Messages, tools, { ...NO_THINKING, add_generation_prompt }),
          ),
        this.settings.control_tokens,
      ),
    };
    return this.learned.calls;
  }

  private *pieces(messages: Messages, tools: Tools, variables: object = {}): Slices<Piece[]> {
    const { template, bos_token, eos_token } = this.settings;
    const input = { messages, ...(tools.length > 0 && { tools }) };
    yield;
    const mark = chooseMark(template + JSON.stringify(input));
    if (!mark) {
      const message = "The messages hold all of the noncharacters U+FDD0 to U+FDEF. Remove them.";
      throw ineligible("unreadable", message, "/messages");
    }
    const defused = orRefuse(() => this.tokens.defuse(input, mark) as object);
    yield;
    const rendered = orRefuse(() => {
      this.template ??= new Template(template);
      return this.template.render({
        ...defused,
        bos_token: bos_token ?? "",
        eos_token: eos_token ?? "",
        add_generation_prompt: true,
        ...variables,
      });
    });
    yield;
    const pieces = this.tokens.split(rendered, mark);
    yield;
    return pieces;
  }

  /** The text for a changed conversation, or undefined if the template refuses it. */
  private *probe(messages: Messages, tools: Tools, variables?: object): Slices<string | undefined> {
    try {
      return textOf(yield* this.pieces(messages, tools, variables));
    } catch (error) {
      if ((error as OffhandError).code !== "ineligible") throw error;
      return undefined;
    }
  }

  /** If changing something leaves the prompt the same, the model would never have seen it. */
  private *refuseWhatIsDropped(messages: Messages, tools: Tools, text: string): Slices<void> {
    const refuse = (what: string, pointer: string): never => {
      const advice = "Use a model that supports them, or write them into a message's content.";
      const message = `This model's chat template ignores ${what}. ${advice}`;
      throw ineligible("template_drops_input", message, pointer);
    };
    if (tools.length > 0 && (yield* this.probe(messages, [])) === text) refuse("tools", "/tools");

    const caller = messages.findIndex((message) => message.tool_calls);
    const withoutCalls = messages.map(({ tool_calls: _, ...rest }) => rest);
    if (caller >= 0 && (yield* this.probe(withoutCalls, tools)) === text) {
      refuse("tool calls", `/messages/${caller}/tool_calls`);
    }
    for (const role of ["system", "tool"]) {
      const first = messages.findIndex((message) => message.role === role);
      const changed = messages.map((message) =>
        message.role === role ? { ...message, content: `${message.content}?` } : message,
      );
      if (first >= 0 && (yield* this.probe(changed, tools)) === text) {
        refuse(`${role} messages`, `/messages/${first}`);
      }
    }
  }

  /** The length of what the template writes before the first turn, whatever that turn says. */
  private *preambleLength(messages: Messages, tools: Tools, pieces: Piece[]): Slices<number> {
    const firstTurn = messages.findIndex(({ role }) => role !== "system");
    const system = firstTurn < 0 ? messages : messages.slice(0, firstTurn);
    const text = textOf(pieces);
    let shared = text.length;
    for (const content of ["A", "B"]) {
      const other = yield* this.probe([...system, { role: "user", content }], tools);
      shared = Math.min(shared, commonLength(text, other ?? ""));
    }
    // The first turn's own header, such as "<|im_start|>user\n", goes when that turn goes.
    let header = shared;
    let offset = 0;
    for (const piece of pieces) {
      if (piece.trusted && offset + piece.text.length <= shared) {
        const rest = text.slice(offset + piece.text.length, shared);
        header = /^\w*\s*$/.test(rest) ? offset : shared;
      }
      offset += piece.text.length;
    }
    return header;
  }
}
