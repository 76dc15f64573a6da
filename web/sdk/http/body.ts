// Reads a request's JSON body, and stops as soon as it is past the limit.

import { parseExactly } from "./json-text.ts";
import { HttpError, isOurs } from "./replies.ts";

/** `kMaxRequestBytes` in src/contract/limits.h. */
export const MAX_BODY_BYTES = 8 * 2 ** 20;

type Bytes = Uint8Array<ArrayBuffer>;

export type ByteStream = ReadableStream<Bytes>;

/** Sees a body as it comes, and again as it is decompressed. It refuses one by failing the stream. */
export type Meter = (stream: ByteStream) => ByteStream;

export interface BodyOptions {
  maxBodyBytes?: number;
  meter?: Meter;
}

interface Zlib {
  zstdDecompressSync?(bytes: Bytes, options: { maxOutputLength: number }): Bytes;
}

const tooLarge = (limit: number): HttpError =>
  new HttpError(413, "too_large", `The request is over ${limit} bytes. Split it into several.`, {
    limit,
  });

async function readBytes(stream: ByteStream | null, limit: number, meter?: Meter): Promise<Blob> {
  const reader = stream ? (meter?.(stream) ?? stream).getReader() : undefined;
  const chunks: Bytes[] = [];
  let bytes = 0;
  for (let read = await reader?.read(); read?.value; read = await reader?.read()) {
    bytes += read.value.length;
    // Cancelling would close the connection before the client has heard why.
    if (bytes > limit) throw tooLarge(limit);
    chunks.push(read.value);
  }
  return new Blob(chunks);
}

/** TypeSafe's SDK compresses with zstd wherever Node has it, so it is looked for, not imported. */
function findZlib(): Zlib | undefined {
  const { process } = globalThis as { process?: { getBuiltinModule?(name: string): Zlib } };
  return process?.getBuiltinModule?.("node:zlib");
}

async function decompress(
  body: Blob,
  encoding: string,
  limit: number,
  meter?: Meter,
): Promise<Blob> {
  if (encoding === "identity") return body;
  if (encoding === "gzip" || encoding === "deflate") {
    return readBytes(body.stream().pipeThrough(new DecompressionStream(encoding)), limit, meter);
  }
  const unzstd = encoding === "zstd" && findZlib()?.zstdDecompressSync;
  if (unzstd) {
    const bytes = new Uint8Array(await body.arrayBuffer());
    return readBytes(new Blob([unzstd(bytes, { maxOutputLength: limit })]).stream(), limit, meter);
  }
  const message =
    "The body's Content-Encoding must be gzip, deflate or, from Node 22.15, zstd. " +
    "Give TypeSafe's client `compression: false`.";
  throw new HttpError(415, "unsupported_encoding", message);
}

async function readText(request: Request, options: BodyOptions): Promise<string> {
  const { maxBodyBytes: limit = MAX_BODY_BYTES, meter } = options;
  const { headers } = request;
  if (Number(headers.get("content-length")) > limit) throw tooLarge(limit);
  const encoding = headers.get("content-encoding")?.trim().toLowerCase() || "identity";
  try {
    // Firefox has no `Request.body`.
    const stream = request.body === undefined ? (await request.blob()).stream() : request.body;
    const body = await decompress(await readBytes(stream, limit, meter), encoding, limit, meter);
    return new TextDecoder("utf-8", { fatal: true }).decode(await body.arrayBuffer());
  } catch (error) {
    if (isOurs(error)) throw error;
    if ((error as { code?: string })?.code === "ERR_BUFFER_TOO_LARGE") throw tooLarge(limit);
    const message = "The body is cut short, is not UTF-8, or does not fit its Content-Encoding.";
    throw new HttpError(422, "invalid_encoding", message);
  }
}

/** Any Content-Type will do, since `curl -d` gives the wrong one. */
export async function readJson(request: Request, options: BodyOptions): Promise<unknown> {
  const { value, refusal } = parseExactly(await readText(request, options));
  if (refusal) throw new HttpError(422, refusal.reason, `The request ${refusal.problem}`);
  return value;
}
