import type { Command } from "../command.ts";
import { loadOptions, MODEL_HELP, MODEL_OPTIONS, open } from "../config.ts";
import { printJson } from "../output.ts";

export const capabilities: Command = {
  summary: "Load the backends and print their tasks, limits, kernel, threads and memory",
  help: `Usage: offhand capabilities [options]

Loads the backends and prints, as one JSON line, each one's tasks, limits, kernel, threads and
memory. To learn about a model without downloading it, use offhand inspect.

Options:
${MODEL_HELP}`,
  options: MODEL_OPTIONS,
  maxArguments: 0,
  run: async (_, values) => {
    const offhand = await open(await loadOptions(values));
    await printJson(await offhand.capabilities());
    await offhand.dispose();
    return 0;
  },
};
