// Draws a report's speed-ups: npx tsx scripts/bench/chart.ts REPORT.json > docs/speed.svg
import { readFileSync } from "node:fs";
import { runCommand, UsageError } from "./command.ts";
import { type Figure, formatNumber } from "./figures.ts";
import { describeSetting, type Report } from "./report.ts";

const WIDTH = 760;
const MARGIN = 20;
const ROW = 22;
const PLOT = { left: 230, right: WIDTH - 70, top: 72 };
const TICKS = [0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500];

const STYLE = `
  svg { --paper: #fff; --ink: #1f2328; --faint: #59636e; --grid: #d1d9e0; --bar: #2f6fdb }
  @media (prefers-color-scheme: dark) {
    svg { --paper: #0d1117; --ink: #e6edf3; --faint: #9198a1; --grid: #3d444d; --bar: #5b93f0 }
  }
  text { font: 13px system-ui, sans-serif; fill: var(--ink); dominant-baseline: middle }
  .paper { fill: var(--paper) }
  .title { font-size: 16px; font-weight: 600 }
  .heading { font-weight: 600; paint-order: stroke; stroke: var(--paper); stroke-width: 6 }
  .note, .tick { fill: var(--faint) }
  .tick { text-anchor: middle }
  .grid { stroke: var(--grid) }
  .bar { fill: var(--bar) }`;

type Scale = (value: number) => number;

function escapeXml(content: string): string {
  return content.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
}

function text(kind: string, x: number, y: number, content: string): string {
  return `<text class="${kind}" x="${x}" y="${y}">${escapeXml(content)}</text>`;
}

function gridLine(x: number, top: number, bottom: number): string {
  return `<path class="grid" d="M${x} ${top}V${bottom}"/>`;
}

/** The ticks that just span the values and 1, where the bars start. */
function ticksAround(values: number[]): number[] {
  const first = TICKS.findLastIndex((tick) => tick <= Math.min(1, ...values));
  const last = TICKS.findIndex((tick) => tick >= Math.max(...values));
  return TICKS.slice(Math.max(first, 0), last < 0 ? undefined : last + 1);
}

function logScale(low: number, high: number): Scale {
  const width = PLOT.right - PLOT.left;
  return (value) => Math.round(PLOT.left + (width * Math.log(value / low)) / Math.log(high / low));
}

function bar(row: Figure, y: number, x: Scale): string[] {
  const [start, end] = [x(Math.min(1, row.value)), x(Math.max(1, row.value))];
  return [
    text("label", MARGIN, y, row.name.replace(/: .*/, "")),
    `<rect class="bar" x="${start}" y="${y - 6}" width="${end - start}" height="12"/>`,
    text("value", PLOT.right + 16, y, `${formatNumber(row.value)}×`),
  ];
}

function draw(report: Report): string {
  const groups = report.cases
    .filter(({ adapter }) => !adapter?.software)
    .map(({ title, figures }) => ({ title, rows: figures.filter(({ peer }) => peer) }))
    .filter(({ rows }) => rows.length > 0);
  if (groups.length === 0) throw new UsageError("The report compares nothing with a peer.");
  const ticks = ticksAround(groups.flatMap(({ rows }) => rows.map((row) => row.value)));
  const x = logScale(Math.min(...ticks), Math.max(...ticks));

  let y = PLOT.top;
  const body: string[] = [];
  for (const { title, rows } of groups) {
    body.push(text("heading", MARGIN, y + ROW, title));
    body.push(...rows.flatMap((row, index) => bar(row, y + (index + 2) * ROW, x)));
    y += (rows.length + 1.5) * ROW;
  }
  const height = y + 2.5 * ROW;
  return [
    `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 ${WIDTH} ${height}" role="img">`,
    "<title>How many times faster Offhand is than its peers</title>",
    `<style>${STYLE}\n</style>`,
    `<rect class="paper" width="${WIDTH}" height="${height}"/>`,
    text("title", MARGIN, 24, "How many times faster Offhand is than its peers"),
    text("note", MARGIN, 46, describeSetting(report)),
    text("note", MARGIN, 64, "Medians, on a logarithmic scale."),
    ...ticks.map((tick) => gridLine(x(tick), PLOT.top + ROW, y + ROW / 2)),
    ...ticks.map((tick) => text("tick", x(tick), y + 1.2 * ROW, `${tick}×`)),
    ...body,
    "</svg>",
  ].join("\n");
}

await runCommand("Usage: npx tsx scripts/bench/chart.ts REPORT.json > CHART.svg", async () => {
  const [file] = process.argv.slice(2);
  if (!file) throw new UsageError("Give the output of: npm run --silent bench -- --json");
  console.log(draw(JSON.parse(readFileSync(file, "utf8"))));
});
