import type { Contract } from "../router/backend.ts";
import type { LoadOptions } from "../types.ts";
import { Channel, closingOnAbort } from "./channel.ts";
import type { Host } from "./host.ts";
import { chooseKernel, locateBinaries } from "./kernel.ts";

/** The validator of whichever of these workers still lives. */
export function contractOn(channels: Pick<Channel, "alive" | "call" | "close">[]): Contract {
  return {
    run: async <Result>(
      name: string,
      args: object,
      payload: string,
      signal: AbortSignal,
    ): Promise<Result> => {
      const channel = channels.find(({ alive }) => alive) ?? channels[0];
      return (await channel?.call("operation", { name, args, payload }, { signal })) as Result;
    },
    dispose: async () => void (await Promise.all(channels.map((channel) => channel.close()))),
  };
}

/** A validator in a worker of its own, which a local model's crash does not touch. */
export async function startContract(host: Host, options: LoadOptions): Promise<Contract> {
  const binaries = locateBinaries(host, chooseKernel(host, options.kernel), options);
  const channel = new Channel(host, options);
  try {
    await closingOnAbort(channel, options.signal, () => channel.call("start", { binaries }));
  } catch (error) {
    await channel.close();
    throw error;
  }
  return contractOn([channel]);
}
