import { signal } from "@preact/signals";
import { load, OffhandError, type RemoteBackendOptions } from "../../sdk/index.ts";

export interface Relay {
  /** The key is in here, and nowhere else. */
  options: RemoteBackendOptions;
  /** Aborted when the relay is turned off. */
  lifetime: AbortController;
}

/** Never stored: a reload turns every relay off and forgets its key. */
export const relays = signal<readonly Relay[]>([]);

export function turnOff(name: string): void {
  const error = new OffhandError("remote_not_allowed", `The relay to ${name} was turned off.`, {
    reason: "remote_not_allowed",
  });
  const relay = relays.value.find(({ options }) => options.name === name);
  relays.value = relays.value.filter((other) => other !== relay);
  relay?.lifetime.abort(error);
}

/** Sends nothing. Options that the SDK would refuse are refused here, with its error. */
export async function turnOn(options: RemoteBackendOptions): Promise<void> {
  const trial = await load({ model: null, backends: [options] });
  await trial.dispose();
  turnOff(options.name);
  relays.value = [...relays.value, { options, lifetime: new AbortController() }];
}
