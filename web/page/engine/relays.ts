import { batch, signal } from "@preact/signals";
import { load, OffhandError, type RemoteBackendOptions } from "../../sdk/index.ts";

export interface Relay {
  /** The key is in here, and nowhere else. */
  options: RemoteBackendOptions;
  /** Its name says where requests go, so an edit may change it. */
  formerNames: readonly string[];
  /** Aborted when the relay is turned off or edited. */
  lifetime: AbortController;
}

/** Never stored: a reload turns every relay off and forgets its key. */
export const relays = signal<readonly Relay[]>([]);

/** The relay that is open in the dialog. */
export const editedRelay = signal<Relay | undefined>(undefined);

export const RELAY_TIMEOUT_MS = 60_000;

export function relayNamed(name: string): Relay | undefined {
  return relays.value.find(({ options }) => options.name === name);
}

export function editRelay(name: string): void {
  editedRelay.value = relayNamed(name);
}

export function turnedOff(name: string): OffhandError {
  return new OffhandError("remote_not_allowed", `The relay to ${name} was turned off.`, {
    reason: "remote_not_allowed",
  });
}

export function turnOff(name: string): void {
  const relay = relayNamed(name);
  relays.value = relays.value.filter((other) => other !== relay);
  relay?.lifetime.abort(turnedOff(name));
}

/**
 * Sends nothing. Options that the SDK would refuse are refused here, with its error. It takes the
 * place of `edited`, whose requests are cancelled.
 */
export async function turnOn(given: RemoteBackendOptions, edited?: Relay): Promise<void> {
  const options = { ...given, timeoutMs: RELAY_TIMEOUT_MS };
  const trial = await load({ model: null, backends: [options] });
  await trial.dispose();
  const formerNames = edited ? [...edited.formerNames, edited.options.name] : [];
  const relay = { options, formerNames, lifetime: new AbortController() };
  edited?.lifetime.abort();
  batch(() => {
    if (options.name !== edited?.options.name) turnOff(options.name);
    relays.value = edited
      ? relays.value.map((each) => (each === edited ? relay : each))
      : [...relays.value, relay];
  });
}
