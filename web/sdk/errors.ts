import type { ErrorCode, ErrorDetails, FieldProblem } from "./types.ts";

const STATUS: Record<ErrorCode, number> = {
  invalid_request: 422,
  unsupported_schema: 422,
  ineligible: 422,
  remote_not_allowed: 403,
  busy: 503,
  timeout: 504,
  backend_failed: 502,
  model_unavailable: 502,
};

/** An error as plain data: how it leaves the wasm, crosses from a worker and is printed. */
export interface ErrorData {
  code: ErrorCode;
  message: string;
  details: ErrorDetails;
}

export class OffhandError extends Error {
  override readonly name = "OffhandError";
  readonly code: ErrorCode;
  readonly status: number;
  readonly details: ErrorDetails;

  constructor(code: ErrorCode, message: string, details: ErrorDetails) {
    super(message);
    this.code = code;
    this.status = STATUS[code];
    this.details = details;
  }

  static from(data: ErrorData): OffhandError {
    return new OffhandError(data.code, data.message, data.details);
  }

  toJSON(): ErrorData & { status: number } {
    return { code: this.code, status: this.status, message: this.message, details: this.details };
  }
}

export function invalidFields(reason: string, fields: FieldProblem[]): OffhandError {
  const list = fields.map(({ pointer, message }) => `${pointer}: ${message}`).join(" ");
  return new OffhandError("invalid_request", list, { reason, fields });
}
