import { test } from "node:test";
import { reasonToSkip } from "../../scripts/setup/platforms.ts";
import { requestsFor } from "../support/known-answers.ts";
import { ensurePack, useEmptyCache } from "../support/packs.ts";
import { assertKernels, assertKnownAnswers, WITH_SDOT, WITHOUT_SDOT } from "./support.ts";

useEmptyCache();
const skip = reasonToSkip("node-20");

for (const [kernel, cpu] of [
  ["relaxed-simd", WITH_SDOT],
  ["simd128", WITHOUT_SDOT],
] as const) {
  const machine = { program: "node-20", cpu } as const;

  test(`${kernel} on a ${cpu} passes the kernels' tests`, { skip }, () =>
    assertKernels(machine, kernel),
  );

  test(`${kernel} on a ${cpu} decides as on x86, bit for bit`, { skip }, async () => {
    const options = { model: await ensurePack("tiny"), tasks: ["evaluate"], kernel, threads: 1 };
    await assertKnownAnswers(machine, options, requestsFor("evaluate"));
  });
}
