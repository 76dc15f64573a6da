export interface Figure {
  /** `ROW: COLUMN` places it in its table. Without a column it is a speed-up, or "Measured". */
  name: string;
  unit: string;
  /** The median of `samples`. */
  value: number;
  samples: number[];
  /** On a speed-up: the runtime that it is measured against. */
  peer?: string;
}

export function median(values: readonly number[]): number {
  const sorted = values.toSorted((a, b) => a - b);
  const middle = (sorted.length - 1) / 2;
  return ((sorted[Math.floor(middle)] ?? NaN) + (sorted[Math.ceil(middle)] ?? NaN)) / 2;
}

export function mean(values: readonly number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

export function figure(name: string, unit: string, measured: number | number[]): Figure {
  const samples = [measured].flat();
  return { name, unit, value: median(samples), samples };
}

/** Divides round by round, so that a slow spell of the machine cancels out. */
export function ratios(over: number[], under: number[], scale = 1): number[] {
  return over.map((value, round) => (scale * value) / (under[round] ?? NaN));
}

export function speedUp(name: string, peer: string, samples: number[]): Figure {
  return { ...figure(name, "×", samples), peer };
}

export function formatNumber(value: number): string {
  return value.toLocaleString("en", {
    maximumSignificantDigits: Math.abs(value) < 1000 ? 3 : undefined,
    maximumFractionDigits: 0,
  });
}

function formatCell({ value, unit, samples }: Figure): string {
  const amount = formatNumber(value) + (["", "×", "%"].includes(unit) ? unit : ` ${unit}`);
  if (samples.length < 2) return amount;
  return `${amount} (${formatNumber(Math.min(...samples))} to ${formatNumber(Math.max(...samples))})`;
}

/** In Markdown, and aligned so that it reads in a terminal too. The first row is the heading. */
export function formatTable([heading = [], ...body]: string[][]): string {
  const widths = heading.map((title, column) =>
    Math.max(3, title.length, ...body.map((cells) => cells[column]?.length ?? 0)),
  );
  const rule = widths.map((width, column) => (column ? ":" : "-").padStart(width, "-"));
  const line = (cells: string[]): string[] =>
    widths.map((width, column) => (cells[column] ?? "")[column ? "padStart" : "padEnd"](width));
  return [heading, rule, ...body].map((cells) => `| ${line(cells).join(" | ")} |`).join("\n");
}

/** The first row is the heading. */
export function tableOf(figures: Figure[]): string[][] {
  const rows = new Map<string, Record<string, string>>();
  for (const each of figures) {
    const [row = "", column = each.peer ? "Speed-up" : "Measured"] = each.name.split(": ");
    rows.set(row, { ...rows.get(row), [column]: formatCell(each) });
  }
  const columns = [...new Set([...rows.values()].flatMap(Object.keys))];
  return [
    ["", ...columns],
    ...[...rows].map(([row, cells]) => [row, ...columns.map((column) => cells[column] ?? "")]),
  ];
}

export function formatFigures(figures: Figure[]): string {
  return formatTable(tableOf(figures));
}
