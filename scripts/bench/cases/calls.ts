import type { CallRequest, ExtractRequest } from "../../../web/sdk/types.ts";
import { type CallRow, type RecordRow, readSet } from "../../accuracy/sets.ts";
import { ensurePack } from "../../setup/models.ts";
import { type Case, meanTime, type Series } from "../bench.ts";
import type { Tab } from "../browser.ts";
import { figure } from "../figures.ts";
import { freshText, times } from "../texts.ts";

const ROUNDS = 3;
const CALLS_A_TURN = 10;
const RECORDS_A_TURN = 4;
const MANY_TOOLS = 1000;

/** Returns the next `count` items each time. */
function dealer<Item>(items: Item[], count: number): () => Item[] {
  let next = 0;
  return () => times(count, () => items[next++ % items.length] as Item);
}

/** The tools are seen first, beside another text. */
function warmCalls(tab: Tab<"offhand">, requests: CallRequest[]): Series {
  const deal = dealer(requests, CALLS_A_TURN);
  return meanTime(async () => {
    const own = deal();
    await tab.timeCalls(own.map(({ tools }) => ({ query: "hello", tools })));
    return tab.timeCalls(own);
  });
}

/** So is the schema. */
function warmRecords(tab: Tab<"offhand">, requests: ExtractRequest[]): Series {
  const deal = dealer(requests, RECORDS_A_TURN);
  return meanTime(async () => {
    const own = deal();
    await tab.timeExtractions(own.map(({ schema }) => ({ text: "hello", schema })));
    return tab.timeExtractions(own);
  });
}

function otherTool(index: number): CallRequest["tools"][number] {
  const properties = Object.fromEntries(
    times(3, () => [freshText(2).replace(" ", "_"), { type: "string", description: freshText(5) }]),
  );
  return {
    name: `archive_${index}`,
    description: `Archive the ${freshText(4)}`,
    parameters: { type: "object", properties },
  };
}

export const calls: Case = {
  title: "devices' calls and records' paragraphs, warm, 1 thread",
  needsEvalFolder: true,
  async run(bench) {
    const evalFolder = bench.evalFolder as string;
    const requests = readSet<CallRow>(evalFolder, "devices").map(({ query, tools }) => ({
      query,
      tools,
    }));
    const others = times(MANY_TOOLS, otherTool);
    const crowded = requests.map(({ query, tools }) => ({
      query,
      tools: [...tools, ...others.slice(tools.length)],
    }));
    const records = readSet<RecordRow>(evalFolder, "records").map(({ text, schema }) => ({
      text,
      schema,
    }));
    const standard = await bench.offhand(bench.browser.folderUrl(await ensurePack("standard")));
    const tiny = await bench.offhand(bench.browser.folderUrl(await ensurePack("tiny")));
    const all = {
      "A call: standard": warmCalls(standard, requests),
      "A call: tiny": warmCalls(tiny, requests),
      "A call among 1,000 tools: tiny": warmCalls(tiny, crowded),
      "A record: standard": warmRecords(standard, records),
      "A record: tiny": warmRecords(tiny, records),
    };
    await bench.interleave(Object.values(all), ROUNDS);
    return Object.entries(all).map(([name, { results }]) => figure(name, "ms", results));
  },
};
