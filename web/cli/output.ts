import { writeFileSync } from "node:fs";
import { Socket } from "node:net";
import { Writable } from "node:stream";
import type { Progress } from "../sdk/node.ts";
import { statusAfter } from "./signals.ts";

const UNWRITTEN = 2;
let failureStatus: number | undefined;

/** Says that an output was lost, and settles the exit status. The other outputs can go on. */
export function reportUnwritten(name: string, error: NodeJS.ErrnoException): void {
  const isClosed = error.code === "EPIPE";
  console.error(`offhand: Cannot write ${name}: ${isClosed ? "it was closed" : error.message}.`);
  failureStatus ??= isClosed ? statusAfter("SIGPIPE") : UNWRITTEN;
  process.exitCode = failureStatus;
}

export const isAllWritten = (): boolean => failureStatus === undefined;

/** On a file, Node's own stream takes a short write for a whole one. */
export const stdout: Writable =
  process.stdout instanceof Socket
    ? process.stdout
    : new Writable({
        write(chunk: Buffer, _, done): void {
          try {
            writeFileSync(1, chunk);
          } catch (error) {
            done(error as Error);
            return;
          }
          done();
        },
      });

const failure = new AbortController();
/** Fires when standard output can take no more, so that work for it alone can stop. */
export const stdoutFailed: AbortSignal = failure.signal;

function failStdout(error: Error): void {
  if (!stdoutFailed.aborted) reportUnwritten("standard output", error);
  failure.abort();
}

stdout.on("error", failStdout);
// Messages that nobody reads are no reason to give up the results.
process.stderr.on("error", () => {});

/** Resolves once the text is written or its loss is reported, and so waits for a slow reader. */
export async function print(text: string): Promise<void> {
  if (stdoutFailed.aborted) return;
  const error = await new Promise<Error | null | undefined>((done) => stdout.write(text, done));
  if (error) failStdout(error);
}

export function printJson(value: unknown): Promise<void> {
  return print(`${JSON.stringify(value)}\n`);
}

const ACTIVITY = { download: "Downloading", convert: "Converting", cache: "Reading" };

export const megabytes = (bytes: number): string => `${(bytes / 1e6).toFixed(1)} MB`;

/** One line that updates in a terminal, and a line for each tenth in a log. */
export function progressReporter(): (progress: Progress) => void {
  const reportedTenths = new Map<string, number>();
  return ({ backend, phase, loaded, total }) => {
    // A warm load is too quick to be worth a word.
    if (phase === "cache" && !reportedTenths.has(backend)) return;
    const tenths = Math.floor((10 * loaded) / total);
    const line = `${ACTIVITY[phase]} ${megabytes(loaded)} of ${megabytes(total)}`;
    if (process.stderr.isTTY)
      process.stderr.write(`\r\x1b[K${line}${loaded === total ? "\n" : ""}`);
    else if (tenths !== reportedTenths.get(backend)) console.error(line);
    reportedTenths.set(backend, tenths);
  };
}
