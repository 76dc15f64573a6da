import type { ChoiceQuestion } from "../../../web/sdk/types.ts";
import { textOf } from "../../accuracy/sets.ts";
import { ensurePack } from "../../setup/models.ts";
import type { Case } from "../bench.ts";
import { figure, ratios, speedUp } from "../figures.ts";
import { bartOnnx, openOnnx } from "../peers.ts";
import { everydayTasks, latency } from "./decisions.ts";

const PEER = "bart-large-mnli in onnxruntime-web";

export const choices: Case = {
  title:
    "everyday's choices, warm, 1 thread: standard, against int8 bart-large-mnli in onnxruntime-web",
  needsEvalFolder: true,
  async run(bench) {
    const tasks = everydayTasks(bench, "choice");
    const offhand = await bench.offhand(bench.browser.folderUrl(await ensurePack("standard")));
    const bart = await openOnnx(bench.browser, await bartOnnx(), 1);
    const ours = latency(tasks, (rows) =>
      offhand.timeEvaluations(
        rows.map(({ state, question }) => ({ state, questions: { question } })),
      ),
    );
    const peer = latency(tasks, (rows) =>
      bart.timeEntailments(
        rows.map(({ state, question }) => ({
          text: textOf(state),
          labels: Object.keys((question as ChoiceQuestion).criteria),
        })),
      ),
    );
    await bench.interleave([peer, ours], 3);
    return [
      figure(`One choice question: ${PEER}`, "ms", peer.results),
      figure("One choice question: Offhand", "ms", ours.results),
      speedUp("One choice question", PEER, ratios(peer.results, ours.results)),
    ];
  },
};
