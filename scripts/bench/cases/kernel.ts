import { type Case, series, TIERS } from "../bench.ts";
import { type Figure, figure, ratios } from "../figures.ts";

export const kernel: Case = {
  title: "Matrix kernel, 96×1024 by 1024×1024, 1 thread",
  async run(bench) {
    const figures: Figure[] = [];
    for (const tier of TIERS) {
      const loops = await bench.loops(tier, 1);
      const bare = series(() => loops.rate("bench_bare_dot"));
      const matmul = series(() => loops.rate("bench_matmul"));
      await bench.interleave([bare, matmul], 7);
      const share = ratios(matmul.results, bare.results, 100);
      figures.push(
        figure(`${tier}: Bare dot loop`, "G multiply-adds/s", bare.results),
        figure(`${tier}: Kernel`, "G multiply-adds/s", matmul.results),
        figure(`${tier}: Share of the bare loop`, "%", share),
      );
    }
    return figures;
  },
};
