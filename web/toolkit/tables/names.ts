// Tells a row of column names from a row of values, by the words in it and the cells below it.

import { median, shareOf } from "./records.ts";
import { fold } from "./table.ts";

/** Words of the questions that the file will be asked. */
export interface Vocabulary {
  /** Would name a column. */
  names: readonly string[];
  /** Would stand in one. */
  values: readonly string[];
}

export interface Verdict {
  holds: "names" | "likely names" | "values" | "unclear";
  /** How many signs of a header there are. */
  signs: number;
}

/** What columns are commonly called, alone or together, as in "Customer feedback". */
const NAME_WORDS = new Set(
  `text message msg body comment sentence utterance tweet prompt input output description summary
  subject title transcript label expected group category class intent sentiment topic tag type score
  rating id name date time timestamp customer user
  nachricht kommentar betreff bewertung beschreibung datum texte commentaire avis texto mensaje
  comentario mensagem comentário testo messaggio commento tekst bericht текст сообщение отзыв
  文本 内容 评论 本文 テキスト コメント 내용`.split(/\s+/),
);

/** These too, but they may as well be a row's label, or a very short message. */
const LABEL_WORDS = new Set(
  `state content review feedback post query question response answer note remark complaint request
  ticket email document status product issue inquiry enquiry headline`.split(/\s+/),
);

/** As in "Original message". */
const NAME_ENDING = /^(\S+ ){1,2}(text|message|description|comments?|narrative|id)$/;
const GREETING = /^(hi|hello|hey|thanks|thank you|help)$/i;
const YEAR = /^(19|20)\d\d$/;
/** With fewer cells than this, a value that none of them has is no surprise. */
const MANY_CELLS = 10;

const SHAPES = {
  number: /^[-+$€£#]?\d[\d\s.,:/%TZ+-]*$/,
  boolean: /^(true|false|yes|no)$/i,
  // Ids, addresses and links.
  code: /^(?=.*(\d|@|:\/\/))[\w.@:/#?=&%+-]+$/,
  identifier: /^(\p{L}+(_\p{L}+)+|\p{Ll}{2,}(\p{Lu}\p{Ll}*)+)$/u,
};
type Shape = keyof typeof SHAPES;

export const MAX_NAME_LENGTH = 80;

function shapeOf(cell: string): Shape | undefined {
  if (cell.length > MAX_NAME_LENGTH) return undefined;
  return (Object.keys(SHAPES) as Shape[]).find((shape) => SHAPES[shape].test(cell));
}

function wordsOf(cell: string): string[] {
  return fold(cell).split(" ");
}

function isIn(words: ReadonlySet<string>, word: string): boolean {
  return words.has(word) || words.has(word.replace(/s$/, ""));
}

export function isCommonName(cell: string): boolean {
  const isKnown = (word: string): boolean => isIn(NAME_WORDS, word) || isIn(LABEL_WORDS, word);
  return wordsOf(cell).every(isKnown) || /^(col|column|field) ?\d+$/.test(fold(cell));
}

/** Someone's own words. A survey's questions, which name columns, are seldom in the first person. */
function isSentence(cell: string): boolean {
  const words = cell.split(/\s+/).length;
  // "Order No." is a name.
  const isEnded = /[!！。…]$/.test(cell) || (cell.endsWith(".") && words >= 3);
  const isPersonal = words >= 3 && /\b(I|[Mm]y|me)\b/.test(cell);
  return isEnded || isPersonal || GREETING.test(cell) || cell.length > MAX_NAME_LENGTH;
}

interface Column {
  head: string;
  /** The cells that are not empty. */
  below: string[];
}

/** What a column's first cell shows of being its name, and then of being a value. */
type Sign = "sure name" | "hint" | "stands out" | "like the rest" | "sentence";
const NAME_SIGNS: readonly Sign[] = ["sure name", "hint", "stands out"];

/** Nearly every cell has a twin, so a first row would most likely have one too. */
function isCategorical(below: readonly string[]): boolean {
  const isSingle = (cell: string): boolean => below.indexOf(cell) === below.lastIndexOf(cell);
  return below.length >= MANY_CELLS && shareOf(below, isSingle) <= 0.1;
}

/** `names` and `answers` are a vocabulary's, folded. */
function signsOf(
  { head, below }: Column,
  names: ReadonlySet<string>,
  answers: ReadonlySet<string>,
): Sign[] {
  const isAnswer = (cell: string): boolean => answers.has(fold(cell));
  const isAsked = names.has(fold(head));
  const shape = shapeOf(head);
  const shapes = below.map(shapeOf);
  const usual = shapes.find((each) => shareOf(shapes, (other) => other === each) >= 0.8);
  const isTyped = usual !== undefined && usual !== "identifier";
  // Over anything but answers, such as ones and zeros, an answer may be a name.
  const recurs = below.includes(head) || (isAnswer(head) && below.some(isAnswer));
  if (recurs && !isAsked) return ["like the rest"];
  if (YEAR.test(head) && !below.some((cell) => YEAR.test(cell))) return [];
  if (isTyped && shape === usual) return ["like the rest"];

  const signs: Sign[] = [];
  if (isAsked || (isCommonName(head) && shareOf(below, isCommonName) < 0.5)) {
    const isLabel = !isAsked && wordsOf(head).every((word) => isIn(LABEL_WORDS, word));
    signs.push(isLabel ? "hint" : "sure name");
  }
  const isOnlyIdentifier = shape === "identifier" && !shapes.includes(shape);
  if (isTyped || (signs.length === 0 && NAME_ENDING.test(fold(head)))) signs.push("stands out");
  else if (isOnlyIdentifier || (isCategorical(below) && !isSentence(head))) signs.push("hint");
  if (isSentence(head)) signs.push("sentence");
  return signs;
}

function isShort({ head }: Column): boolean {
  return /^[^\s.?]+( [^\s.?]+){0,2}$/.test(head);
}

/** A few short words in each cell, and a single one over a column of far longer texts. */
function looksLikeNames(columns: readonly Column[]): boolean {
  const headsTexts = ({ head, below }: Column): boolean =>
    !head.includes(" ") && median(below.map(({ length }) => length)) >= 2 * head.length;
  return columns.every(isShort) && columns.some(headsTexts);
}

export function judgeRow(
  first: readonly string[],
  others: readonly (readonly string[])[],
  vocabulary: Vocabulary = { names: [], values: [] },
): Verdict {
  // Exports that were joined repeat their header.
  const rows = others.filter((cells) => cells.join() !== first.join());
  const columns = first
    .map((head, column) => ({
      head: head.trim(),
      below: rows.map((cells) => cells[column]?.trim() ?? "").filter(Boolean),
    }))
    .filter(({ head }) => head);
  const alone = columns.length === 1;
  // A question's name would head its answers, and an only column holds the texts.
  const names = new Set(alone ? [] : vocabulary.names.map(fold));
  const answers = new Set(vocabulary.values.map(fold));
  const found = columns.flatMap((column) => signsOf(column, names, answers));
  // A data frame numbers its rows from 0, in a column with no name.
  const isFrame = first[0] === "" && rows[0]?.[0] === "0";
  const isLettered = !alone && columns.every(({ head }) => /^[a-z]$/i.test(head));
  if (isFrame || isLettered) found.push("sure name");
  const count = (...kinds: Sign[]): number => found.filter((sign) => kinds.includes(sign)).length;
  const signs = count(...NAME_SIGNS);
  const against = count("like the rest", "sentence");

  function holds(): Verdict["holds"] {
    if (count("sure name") > 0 && (signs > 1 || count("sentence") === 0)) {
      const isPlain = signs > 1 || columns.every(isShort);
      return against === 0 && isPlain ? "names" : "likely names";
    }
    if (against > 0 && signs <= against) return signs > 0 ? "unclear" : "values";
    if (signs > 1) return against > 0 ? "likely names" : "names";
    if (count("stands out") > 0 || (alone && signs > 0)) return "likely names";
    if (rows.length === 0) return "values";
    return !alone && looksLikeNames(columns) ? "likely names" : "unclear";
  }
  return { holds: holds(), signs };
}
