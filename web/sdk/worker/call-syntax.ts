// How a chat model writes a tool call, learned by having its template write some.

/** The text around a call's JSON. src/calls/written/chat_caller.cpp reads it. */
export interface CallSyntax {
  /** Any of them starts the first call. */
  openings: string[];
  /** After each call. */
  closing: string;
  /** Any of them then starts another. */
  separators: string[];
  arguments_key: string;
  /** The calls are the items of one array. */
  is_list: boolean;
}

export interface LearnedSyntax {
  /** What starts every reply, whether or not it calls. */
  lead: string;
  syntax: CallSyntax;
}

/** Renders a conversation with one tool, or gives undefined if the template refuses it. */
type Render = (messages: object[], tools: object[], prompts: boolean) => string | undefined;

/** For a template that writes calls in something other than JSON, or never writes one. */
export const TAGGED_JSON: CallSyntax = {
  openings: ["<tool_call>\n"],
  closing: "\n</tool_call>",
  separators: ["\n<tool_call>\n"],
  arguments_key: "arguments",
  is_list: false,
};

const NAME = "sample_tool";
const QUESTION = { role: "user", content: "Sample question" };
const ANSWER = "Sample answer";
const TOOL = {
  type: "function",
  function: {
    name: NAME,
    description: "A sample.",
    parameters: { type: "object", properties: { n: { type: "integer", description: "A count." } } },
  },
};
/** Members after the arguments, such as an id, are not written. */
const CALL = new RegExp(
  String.raw`(\[\s*)?\{\s*"name":\s*"${NAME}",\s*"(\w+)":\s*\{\s*"n":\s*1\s*\}[^{}]*\}`,
);

/** Whole control tokens and characters that two texts start with. */
function sharedStart(a: string, b: string, split: (text: string) => string[]): string {
  const [first, second] = [split(a), split(b)];
  const length = first.findIndex((unit, index) => unit !== second[index]);
  return length < 0 ? a : first.slice(0, length).join("");
}

/** Undefined unless the template writes a call as a JSON object, with the name first. */
export function learnSyntax(render: Render, controlTokens: string[]): LearnedSyntax | undefined {
  const markup = controlTokens.filter(Boolean).sort((a, b) => b.length - a.length);
  const split = (text: string): string[] => {
    const units: string[] = [];
    for (let at = 0; at < text.length; at += units.at(-1)?.length ?? 1) {
      units.push(markup.find((token) => text.startsWith(token, at)) ?? text.charAt(at));
    }
    return units;
  };
  const afterQuestion = (text?: string): string =>
    text?.slice(text.lastIndexOf(QUESTION.content) + QUESTION.content.length) ?? "";
  const prompt = afterQuestion(render([QUESTION], [TOOL], true));
  const reply = (message: object): string => {
    const turn = { role: "assistant", ...message };
    const text = afterQuestion(render([QUESTION, turn], [TOOL], false));
    return text.slice(sharedStart(prompt, text, split).length);
  };
  const calling = (count: number): string => {
    const tool_calls = Array.from({ length: count }, (_, index) => ({
      id: `sample00${index}`,
      type: "function",
      function: { name: NAME, arguments: { n: 1 } },
    }));
    return reply({ content: "", tool_calls });
  };

  const [opening = "", bracket, key, ending = ""] = calling(1).split(CALL);
  if (key === undefined) return undefined;
  const lead = sharedStart(opening, reply({ content: ANSWER }), split);
  const own = opening.slice(lead.length);
  // Llama 3 often starts a call with a token that its template does not write.
  const tagged = own === "" ? markup.filter((token) => token === "<|python_tag|>") : [];
  const [, , , between, , second] = calling(2).split(CALL);
  const repeats = second !== undefined && bracket === undefined && between !== undefined;
  const closing = repeats ? sharedStart(between, ending, split) : "";
  return {
    lead,
    syntax: {
      openings: [own, ...tagged],
      closing,
      separators: repeats ? [between.slice(closing.length)] : [],
      arguments_key: key,
      is_list: bracket !== undefined,
    },
  };
}
