import {
  findNodeAtLocation,
  type Node,
  type ParseError,
  parseTree,
  printParseErrorCode,
} from "jsonc-parser";

/** A problem at a place in a JSON text. */
export interface JsonProblem {
  message: string;
  offset: number;
  length: number;
}

export type JsonReading = { value: unknown; problem?: undefined } | { problem: JsonProblem };

const STRICT = { disallowComments: true };

const SYNTAX_MESSAGES: Record<string, string> = {
  InvalidSymbol: 'This is not JSON. Text and keys go in straight double quotes, as in "this".',
  PropertyNameExpected: "A key in double quotes is missing, or the comma before this is spare.",
  ValueExpected: "A value is missing, or the comma before this is spare.",
  ColonExpected: "A colon is missing before this.",
  CommaExpected: "A comma is missing before this.",
  CloseBraceExpected: "A closing } is missing.",
  CloseBracketExpected: "A closing ] is missing.",
  EndOfFileExpected: "There is more after the end of the JSON.",
  InvalidCommentToken: "JSON has no comments.",
  UnexpectedEndOfString: 'A closing " is missing.',
  InvalidEscapeCharacter: "A backslash is written twice in JSON text.",
};

function problemAt({ offset, length }: Node | ParseError, message: string): JsonProblem {
  return { message, offset, length };
}

/** Finds what `JSON.parse` would drop or change without a word. */
function findLoss(node: Node, text: string): JsonProblem | undefined {
  if (node.type === "number") {
    const written = text.slice(node.offset, node.offset + node.length);
    const exact = !/^-?\d+$/.test(written) || Number.isSafeInteger(node.value);
    if (exact && Number.isFinite(node.value)) return undefined;
    return problemAt(node, "This number is too large to keep exactly. Put it in quotes.");
  }
  const keys = new Set<unknown>();
  for (const child of node.children ?? []) {
    const key = child.type === "property" ? child.children?.[0] : undefined;
    if (key && keys.has(key.value)) return problemAt(key, "This key appears twice.");
    if (key) keys.add(key.value);
    const loss = findLoss(child, text);
    if (loss) return loss;
  }
  return undefined;
}

export function readJson(text: string): JsonReading {
  try {
    const errors: ParseError[] = [];
    const tree = parseTree(text, errors, STRICT);
    const [error] = errors;
    if (error) {
      const message = SYNTAX_MESSAGES[printParseErrorCode(error.error)];
      return { problem: problemAt(error, message ?? "This is not valid JSON.") };
    }
    const problem = tree && findLoss(tree, text);
    return problem ? { problem } : { value: JSON.parse(text) };
  } catch {
    // The parser recurses, and ran out of stack.
    return { problem: { message: "This JSON is nested too deeply.", offset: 0, length: 1 } };
  }
}

/** Places a message on the key or item that `steps` lead to, or as near to it as exists. */
export function locate(text: string, steps: readonly string[], message: string): JsonProblem {
  let node = parseTree(text, [], STRICT);
  for (const step of steps) {
    const next = node && findNodeAtLocation(node, [node.type === "array" ? Number(step) : step]);
    if (!next) break;
    node = next;
  }
  const key = node?.parent?.type === "property" ? node.parent.children?.[0] : undefined;
  return key ? problemAt(key, message) : { message, offset: node?.offset ?? 0, length: 1 };
}
