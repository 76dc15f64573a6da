// The loop of every command that reads requests and prints responses.

import { idOf } from "../sdk/http/replies.ts";
import { type LoadOptions, type Offhand, OffhandError, type TaskName } from "../sdk/node.ts";
import type { Command } from "./command.ts";
import { loadOptions, MODEL_HELP, MODEL_OPTIONS, narrowed, open } from "./config.ts";
import { readRequests } from "./input.ts";
import { printJson, stdoutFailed } from "./output.ts";

interface RequestTask<Request> {
  name: string;
  summary: string;
  example: Request;
  ask(offhand: Offhand, request: Request): Promise<object>;
  /** What the model must be able to do. */
  needs: TaskName;
}

async function answerAll<Request>(
  task: RequestTask<Request>,
  file: string | undefined,
  options: LoadOptions,
): Promise<number> {
  // Loading waits for the first request, so that a mistyped file name downloads nothing.
  let opening: Promise<Offhand> | undefined;
  let status = 0;
  try {
    for await (const { request, error } of readRequests(file)) {
      try {
        if (error) throw error;
        opening ??= open(options).catch((failure: Error) => {
          console.error(`offhand: ${failure.message}`);
          throw failure;
        });
        await printJson(await task.ask(await opening, request as Request));
      } catch (failure) {
        if (!(failure instanceof OffhandError)) throw failure;
        await printJson({ id: idOf(request), error: failure });
        status = 1;
      }
      if (stdoutFailed.aborted) break;
    }
  } finally {
    await opening?.then(
      (offhand) => offhand.dispose(),
      () => {},
    );
  }
  return status;
}

export function requestCommand<Request>(task: RequestTask<Request>): Command {
  return {
    summary: task.summary,
    help: `Usage: offhand ${task.name} [FILE] [options]

${task.summary}.
Reads one JSON request, or JSON Lines, from FILE or standard input, and prints one JSON line for
each, in order. A failed request prints {"id", "error"}, the rest go on, and the exit status is 1.

Example:
  echo '${JSON.stringify(task.example)}' | offhand ${task.name}

Options:
${MODEL_HELP}`,
    options: MODEL_OPTIONS,
    maxArguments: 1,
    run: async ([file], values) => {
      const options = await loadOptions(values);
      return answerAll(task, file, narrowed(options, task.needs));
    },
  };
}
