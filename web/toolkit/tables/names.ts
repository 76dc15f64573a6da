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
  `text state message msg body content comment review feedback sentence utterance tweet post query
  question prompt input output response answer description summary subject title note remark
  complaint request ticket email transcript document label expected group category class intent
  sentiment topic tag type status score rating id name date time timestamp customer user product
  nachricht kommentar betreff bewertung beschreibung datum texte commentaire avis texto mensaje
  comentario mensagem comentário testo messaggio commento tekst bericht текст сообщение отзыв
  文本 内容 评论 本文 テキスト コメント 내용`.split(/\s+/),
);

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

export function isCommonName(cell: string): boolean {
  const words = fold(cell).split(" ");
  const isKnown = (word: string): boolean =>
    NAME_WORDS.has(word) || NAME_WORDS.has(word.replace(/s$/, ""));
  return words.every(isKnown) || /^(col|column|field) ?\d+$/.test(words.join(" "));
}

function isSentence(cell: string, below: readonly string[]): boolean {
  const asks = (text: string): boolean => /[?？]$/.test(text);
  // A survey's columns are named by its questions, which are seldom in the first person.
  if (asks(cell)) return /\b(I|[Mm]y|me)\b/.test(cell) || shareOf(below, asks) >= 0.25;
  const words = cell.split(/\s+/).length;
  // "Order No." is a name.
  const isEnded = /[!！。…]$/.test(cell) || (cell.endsWith(".") && words >= 3);
  return isEnded || words >= 5 || cell.length > MAX_NAME_LENGTH;
}

interface Column {
  head: string;
  /** The cells that are not empty. */
  below: string[];
}

/** How many signs say that a column's first cell is its name, and how many that it is a value. */
function weigh({ head, below }: Column, vocabulary: Vocabulary): [number, number] {
  const isAmong = (words: readonly string[]): boolean => words.map(fold).includes(fold(head));
  const isAsked = isAmong(vocabulary.names);
  const shape = shapeOf(head);
  const shapes = below.map(shapeOf);
  const usual = shapes.find((each) => shareOf(shapes, (other) => other === each) >= 0.8);
  const isTyped = usual !== undefined && usual !== "identifier";
  // Over a column of ones and zeros, an answer is a name.
  const isAnswer = isAmong(vocabulary.values) && !isTyped;
  if (!isAsked && (isAnswer || isAmong(below))) return [0, 1];
  if (isTyped && shape === usual) return [0, 1];
  // "complaint" and "question" may be labels too.
  const isNamed = isAsked || (isCommonName(head) && shareOf(below, isCommonName) < 0.5);
  const standsOut = shape === "identifier" ? !shapes.includes(shape) : isTyped;
  return [Number(isNamed) + Number(standsOut), Number(isSentence(head, below))];
}

/** A few short words in each cell, all in one letter case, over a column of far longer texts. */
function looksLikeNames(columns: readonly Column[]): boolean {
  const cases = new Set(columns.map(({ head }) => /^\p{Ll}/u.test(head)));
  const isShort = ({ head }: Column): boolean => /^[^\s.?]+( [^\s.?]+){0,2}$/.test(head);
  const headsTexts = ({ head, below }: Column): boolean =>
    median(below.map(({ length }) => length)) >= 2 * head.length;
  return cases.size === 1 && columns.every(isShort) && columns.some(headsTexts);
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
  const weights = columns.map((column) => weigh(column, vocabulary));
  // A data frame numbers its rows from 0, in a column with no name.
  const isFrame = first[0] === "" && rows[0]?.[0] === "0";
  const isLettered = !alone && columns.every(({ head }) => /^[a-z]$/i.test(head));
  const signs = weights.reduce((sum, [names]) => sum + names, Number(isFrame || isLettered));
  const against = weights.reduce((sum, [, values]) => sum + values, 0);
  const isPlain = signs > 1 || first.some(isCommonName);
  if (signs > against) return { holds: isPlain ? "names" : "likely names", signs };
  if (against > 0) return { holds: signs > 0 ? "unclear" : "values", signs };
  return { holds: !alone && looksLikeNames(columns) ? "likely names" : "unclear", signs };
}
