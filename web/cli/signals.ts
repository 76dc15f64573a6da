import { closeSync } from "node:fs";
import { constants } from "node:os";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** `timeout`, `npm run` and a closing terminal each deliver one request to stop twice. */
const ECHO_MS = 200;

/** On its way out Node restores the terminal's modes, and aborts if the terminal is gone. */
function leaveTerminal(): void {
  for (const descriptor of [0, 1, 2]) closeSync(descriptor);
}

/** Hears the first signal to stop. A later one finds no listener, and ends the process at once. */
export function onStopSignal(stop: (signal: NodeJS.Signals) => void): void {
  let heard = false;
  const hear = (signal: NodeJS.Signals): void => {
    if (heard) return;
    heard = true;
    setTimeout(() => {
      for (const each of SIGNALS) process.off(each, hear);
    }, ECHO_MS).unref();
    if (signal === "SIGHUP") process.once("exit", leaveTerminal);
    stop(signal);
  };
  for (const signal of SIGNALS) process.on(signal, hear);
}

/** What a shell reports for a command that the signal ended. */
export const statusAfter = (signal: NodeJS.Signals): number => 128 + constants.signals[signal];
