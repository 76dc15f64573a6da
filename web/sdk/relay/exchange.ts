import type { RunOptions } from "../router/backend.ts";
import type { BaseResponse, RemoteBackendOptions } from "../types.ts";
import type { Reply } from "./http.ts";

/** One request on its way to one server. */
export interface Exchange
  extends Omit<RunOptions, "signal">,
    Pick<RemoteBackendOptions, "provider" | "url" | "model" | "extraBody"> {
  confidence: number;
  /** Runs an operation of the validator, or of `operations.ts`, on the request unless told. */
  check<Result>(operation: string, args: object, payload?: string): Promise<Result>;
  send<Result>(
    path: string,
    body: string | undefined,
    read: (reply: Reply) => Promise<Result>,
  ): Promise<Result>;
}

/** A checked response, with the model that the server named. */
export type RemoteResponse = Pick<BaseResponse, "usage"> & { model?: string };

/** Does one task in one kind of server's own format. */
export type TaskHandler = (exchange: Exchange) => Promise<RemoteResponse>;
