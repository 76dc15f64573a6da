import { accessSync, constants, statSync } from "node:fs";
import { readlink, realpath, stat, writeFile } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { type BatchRun, formatCount, formatEstimate } from "../../toolkit/batch/index.ts";
import { text, UsageError, type Values } from "../command.ts";
import { clearPartials, replaceFile } from "../files.ts";
import { print, printJson, reportUnwritten } from "../output.ts";

/** Where /dev/stdout and its like lead. What lies behind one is the shell's, and is not replaced. */
const DESCRIPTOR = /^\/(?:dev|proc\/\d+)\/fd\/(\d+)$/;
/** The file may be written but not replaced: its folder is closed to us, or it is a mount. */
const FIXED_IN_PLACE = ["EACCES", "EPERM", "EROFS", "EBUSY"];

function isSameFile(a: string, b: string): boolean {
  const [first, second] = [a, b].map((path) => statSync(path, { throwIfNoEntry: false }));
  if (!first || !second) return resolve(a) === resolve(b);
  return first.dev === second.dev && first.ino === second.ino;
}

/** Finds out before a long run, not after it, that its results would have nowhere to go. */
export function checkOutputs(file: string, values: Values): void {
  const taken = [file, text(values, "config")].filter((path) => path !== undefined);
  const template = text(values, "template") ?? "";
  if (!template.includes("#template=")) taken.push(template);
  for (const option of ["out", "report"]) {
    const path = text(values, option);
    if (path === undefined || path === "-") continue;
    try {
      if (taken.some((other) => isSameFile(other, path))) throw new Error("this run also uses it");
      const existing = statSync(path, { throwIfNoEntry: false });
      if (existing?.isDirectory()) throw new Error("it is a folder");
      accessSync(existing ? path : dirname(path), constants.W_OK);
    } catch (error) {
      throw new UsageError(`--${option} cannot write ${path}: ${(error as Error).message}.`);
    }
    taken.push(path);
  }
}

/** Unlike `realpath`, it follows a link to a file that is yet to be made, and stops at a descriptor. */
async function followLinks(path: string): Promise<string> {
  const real = join(await realpath(dirname(path)), basename(path));
  const link = DESCRIPTOR.test(real) ? undefined : await readlink(real).catch(() => undefined);
  return link === undefined ? real : followLinks(resolve(dirname(real), link));
}

async function writeTo(path: string, content: string): Promise<void> {
  const existing = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT") throw error;
  });
  const target = await followLinks(path);
  const descriptor = DESCRIPTOR.exec(target)?.[1];
  if (descriptor === "1") return print(content);
  if (descriptor || existing?.isFile() === false) return writeFile(path, content, { flag: "a" });
  await clearPartials(dirname(target));
  await replaceFile(target, content).catch((error: NodeJS.ErrnoException) => {
    if (!existing || !FIXED_IN_PLACE.includes(error.code ?? "")) throw error;
    return writeFile(target, content);
  });
}

/** Like `print`, it reports a failure and resolves, so that the next output is still written. */
export function write(path: string, content: string): Promise<void> {
  if (path === "-") return print(content);
  return writeTo(path, content).catch((error) => reportUnwritten(path, error));
}

/**
 * Prints each row's outcomes in the file's order, though the estimate runs a few rows early. Each
 * call resolves when all rows so far have been written.
 */
export function rowPrinter(run: BatchRun): () => Promise<void> {
  const { passes } = run.batch;
  let next = 0;
  let printed = Promise.resolve();
  return () => {
    for (; run.results[next]; next++) {
      for (const [index, outcome] of (run.results[next] ?? []).entries()) {
        const { backend, reversed } = passes[index] ?? {};
        const pass = passes.length > 1 && { backend, reversed };
        printed = printJson({ id: next + 1, ...pass, ...outcome });
      }
    }
    return printed;
  };
}

/** One line that updates in a terminal, and a line for each tenth of a long run in a log. */
export function progressPrinter(run: BatchRun, inPlace: boolean): () => void {
  let printedTenths = 0;
  return () => {
    const { done, total, remainingMs = 0 } = run;
    const left = done < total ? `, about ${formatEstimate(remainingMs)} left` : "";
    const line = `${formatCount(done)} of ${formatCount(total)} rows${left}`;
    const tenths = Math.floor((10 * done) / total);
    if (inPlace) process.stderr.write(`\r\x1b[K${line}`);
    else if (tenths > printedTenths && total >= 100) console.error(line);
    printedTenths = tenths;
  };
}
