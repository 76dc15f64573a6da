import type { CallRequest, ExtractRequest } from "../../../web/sdk/types.ts";
import { type CallRow, type RecordRow, readSet } from "../../accuracy/sets.ts";
import { ensurePack } from "../../setup/models.ts";
import { type Case, meanTime, type Series } from "../bench.ts";
import type { Tab } from "../browser.ts";
import { figure, ratios } from "../figures.ts";
import type { Sample } from "../page/sample.ts";
import { freshText, times } from "../texts.ts";

const ROUNDS = 3;
const CALLS_A_TURN = 10;
const RECORDS_A_TURN = 4;
const MANY_TOOLS = 1000;

/** Each turn times the next `count` requests, once it has sent what `primer` makes of them. */
function warm<Request>(
  requests: Request[],
  count: number,
  primer: (request: Request) => Request,
  time: (requests: Request[]) => Promise<Sample[]>,
): Series {
  let next = 0;
  return meanTime(async () => {
    const own = times(count, () => requests[next++ % requests.length] as Request);
    await time(own.map(primer));
    return time(own);
  });
}

/** The tools are seen first, beside another text. */
function warmCalls(tab: Tab<"offhand">, requests: CallRequest[]): Series {
  return warm(requests, CALLS_A_TURN, ({ tools }) => ({ query: "hello", tools }), tab.timeCalls);
}

/** So is the schema. */
function warmRecords(tab: Tab<"offhand">, requests: ExtractRequest[]): Series {
  const primer = ({ schema }: ExtractRequest): ExtractRequest => ({ text: "hello", schema });
  return warm(requests, RECORDS_A_TURN, primer, tab.timeExtractions);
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
  title: "devices' calls, records' paragraphs and proposals, warm, 1 thread",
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
    const proposals = readSet<RecordRow>(evalFolder, "proposals").map(({ text, schema }) => ({
      text,
      schema,
    }));
    const standard = await bench.offhand(bench.browser.folderUrl(await ensurePack("standard")));
    const tiny = await bench.offhand(bench.browser.folderUrl(await ensurePack("tiny")));
    const first = await bench.offhand(bench.browser.folderUrl(await ensurePack("standard-1")));
    const [checked, unchecked] = [warmCalls(standard, requests), warmCalls(first, requests)];
    const [read, readByFirst] = [warmRecords(standard, proposals), warmRecords(first, proposals)];
    const all = {
      "A call: standard": checked,
      "A call: standard-1": unchecked,
      "A call: tiny": warmCalls(tiny, requests),
      "A call among 1,000 tools: tiny": warmCalls(tiny, crowded),
      "A record: standard": warmRecords(standard, records),
      "A record: tiny": warmRecords(tiny, records),
      "A proposal: standard": read,
      "A proposal: standard-1": readByFirst,
    };
    await bench.interleave(Object.values(all), ROUNDS);
    return [
      ...Object.entries(all).map(([name, { results }]) => figure(name, "ms", results)),
      figure("A call: standard over standard-1", "×", ratios(checked.results, unchecked.results)),
      figure(
        "A proposal: standard over standard-1",
        "×",
        ratios(read.results, readByFirst.results),
      ),
    ];
  },
};
