import { InputError } from "../input-error.ts";
import {
  MAX_TEMPLATE_FILE_LENGTH,
  NewerVersionError,
  parseAnyTemplates,
  serializeTemplates,
  withQuestions,
} from "./format.ts";
import type { AnyTemplate, Template } from "./template.ts";

// The fragment, because a browser never sends it to the host.
const PREFIX = "#template=";
/** How a zlib stream starts, and JSON never does. A link may hold either. */
const ZLIB_HEADER = 0x78;
/** A browser inflates all that it is handed at once, to as much as 1,000 times the size. */
const SLICE_BYTES = 1024;

class TooLargeError extends InputError {}

function toBase64Url(bytes: Uint8Array): string {
  const binary = Array.from(bytes, (byte) => String.fromCharCode(byte));
  return btoa(binary.join("")).replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "");
}

function fromBase64Url(encoded: string): Uint8Array {
  const binary = atob(encoded.replaceAll("-", "+").replaceAll("_", "/"));
  return Uint8Array.from(binary, (character) => character.charCodeAt(0));
}

async function deflate(text: string): Promise<Uint8Array> {
  const stream = new Blob([text]).stream().pipeThrough(new CompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

async function inflate(bytes: Uint8Array): Promise<ArrayBuffer> {
  let offset = 0;
  const slices = new ReadableStream<BufferSource>({
    pull(controller) {
      controller.enqueue(bytes.slice(offset, offset + SLICE_BYTES));
      offset += SLICE_BYTES;
      if (offset >= bytes.length) controller.close();
    },
  });
  const chunks: BlobPart[] = [];
  let size = 0;
  const collector = new WritableStream<Uint8Array<ArrayBuffer>>({
    write(chunk) {
      size += chunk.length;
      if (size > MAX_TEMPLATE_FILE_LENGTH) {
        throw new TooLargeError(
          "This share link holds over 5 MB, the most that a template can be.",
        );
      }
      chunks.push(chunk);
    },
  });
  await slices.pipeThrough(new DecompressionStream("deflate")).pipeTo(collector);
  return new Blob(chunks).arrayBuffer();
}

/** A link to the page that carries the template, and none of the address's query or password. */
export async function shareLink(template: AnyTemplate, page: string | URL): Promise<string> {
  const { origin, pathname } = new URL(page);
  return origin + pathname + PREFIX + toBase64Url(await deflate(serializeTemplates([template], 0)));
}

/** The template in a link or in `location.hash`, or undefined if it is not a share link. */
export async function readAnyShareLink(link: string): Promise<AnyTemplate | undefined> {
  const start = link.indexOf(PREFIX);
  if (start < 0) return undefined;
  try {
    const bytes = fromBase64Url(link.slice(start + PREFIX.length));
    const json = bytes[0] === ZLIB_HEADER ? await inflate(bytes) : bytes;
    return parseAnyTemplates(new TextDecoder("utf-8", { fatal: true }).decode(json))[0];
  } catch (error) {
    if (error instanceof NewerVersionError || error instanceof TooLargeError) throw error;
    throw new InputError("This share link is damaged or was cut short. Ask for the whole link.", {
      cause: error,
    });
  }
}

/** As above, for what can use only questions. */
export async function readShareLink(link: string): Promise<Template | undefined> {
  const template = await readAnyShareLink(link);
  return template && withQuestions([template])[0];
}
