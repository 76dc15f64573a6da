import type { CallOptions } from "./common.ts";
import type { EmbedRequest, EmbedResponse } from "./embed.ts";
import type {
  CheckedRequest,
  EvaluateResponse,
  JsonQuestions,
  JsonTeachRequest,
  PreflightResponse,
  TeachRequest,
  TeachResponse,
} from "./evaluate.ts";
import type { CallRequest, CallResponse, ExtractRequest, ExtractResponse, Tool } from "./forms.ts";
import type { GenerateOptions, GenerateRequest, GenerateResponse } from "./generate.ts";
import type { Capabilities } from "./loading.ts";
import type { Schema } from "./schema.ts";

export interface Offhand {
  evaluate<const Q extends JsonQuestions>(
    request: CheckedRequest<Q>,
    options?: CallOptions,
  ): Promise<EvaluateResponse<Q>>;
  /** Says which backends could take the request. It runs no model and sends nothing. */
  preflight<const Q extends JsonQuestions>(
    request: CheckedRequest<Q>,
    options?: CallOptions,
  ): Promise<PreflightResponse>;
  /** Fits a head on a question's examples, always on this device. */
  teach<Type extends string>(
    request: TeachRequest | JsonTeachRequest<Type>,
    options?: CallOptions,
  ): Promise<TeachResponse>;
  /** Turns a request in words into calls of these tools. It runs none of them. */
  call<const T extends Tool = Tool>(
    request: CallRequest<T>,
    options?: CallOptions,
  ): Promise<CallResponse<T>>;
  extract<const S extends Schema = Schema>(
    request: ExtractRequest<S>,
    options?: CallOptions,
  ): Promise<ExtractResponse<S>>;
  embed(request: EmbedRequest, options?: CallOptions): Promise<EmbedResponse>;
  generate<Value = unknown>(
    request: GenerateRequest,
    options?: GenerateOptions,
  ): Promise<GenerateResponse<Value>>;
  capabilities(): Promise<Capabilities>;
  /** Ends the workers, which returns their memory. Pending calls reject. */
  dispose(): Promise<void>;
}
