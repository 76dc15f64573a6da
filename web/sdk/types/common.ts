export type Json = string | number | boolean | null | readonly Json[] | JsonObject;
export type JsonObject = { readonly [key: string]: Json | undefined };

/** Text, or JSON that is read as text. */
export type Content = string | readonly unknown[] | object;

export type TaskName = "evaluate" | "embed" | "generate" | "call" | "extract";

export interface Routing {
  /** The backend to ask first, for this request only. */
  primary?: string;
  /** Whether to go on after a refusal or a failure, or the only backends to go on to. True by default. */
  fallback?: boolean | readonly string[];
  /** True, or the names of the remote backends that may see this request. False by default. */
  allow_remote?: boolean | readonly string[];
  /** One deadline for all attempts together. */
  deadline_ms?: number;
  /** Asks the next backend when the response's confidence, or its lowest, is under this. */
  escalate_below?: number;
}

export interface BaseRequest {
  /** Echoed in the response. */
  id?: string | number;
  /** A backend's name, or a local backend's model, selects it alone. Any other name selects nothing. */
  model?: string;
  routing?: Routing;
}

export type ErrorCode =
  | "invalid_request"
  | "unsupported_schema"
  | "ineligible"
  | "remote_not_allowed"
  | "busy"
  | "timeout"
  | "backend_failed"
  | "model_unavailable";

export interface Attempt {
  backend: string;
  outcome: "answered" | "escalated" | ErrorCode;
  elapsed_ms: number;
  /** For an error code: the error's `details.reason` and its message. */
  reason?: string;
  message?: string;
}

export interface FieldProblem {
  /** A JSON pointer into the request. */
  pointer: string;
  message: string;
}

export interface ErrorDetails {
  /** A stable word, such as `too_long`, `offline`, `out_of_memory` or `unauthorized`. */
  reason: string;
  fields?: FieldProblem[];
  attempts?: Attempt[];
  retry_after_ms?: number;
  /** For a head that was taught on other weights: their name, if it is known. */
  needs_model?: string;
  [figure: string]: unknown;
}

export type KernelTier = "simd128" | "relaxed-simd";
export type Kernel = KernelTier | "webgpu";

export interface Provenance {
  backend: string;
  remote: boolean;
  /** These four are null for a remote backend. */
  revision: string | null;
  quantization: string | null;
  kernel: Kernel | null;
  threads: number | null;
  elapsed_ms: number;
  attempts: Attempt[];
}

export interface BaseResponse {
  id?: string | number;
  model: string;
  /** Null when a remote backend does not say. */
  usage: { input_tokens: number | null; output_tokens: number | null };
  provenance: Provenance;
}

export interface CallOptions {
  signal?: AbortSignal;
}
