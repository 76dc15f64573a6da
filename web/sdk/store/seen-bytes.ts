// Notices that a file changed between two reads, whatever its host says or hides.

import type { Part } from "./manifest.ts";
import type { Bytes } from "./storage.ts";
import { type Network, sha256 } from "./system.ts";

function joined(first: Bytes, second: Bytes): Bytes {
  if (first.length === 0) return second;
  const both = new Uint8Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

/** The hashes of the chunks that one file has come in so far. */
export class SeenBytes {
  private readonly chunkAt = new Map<number, Part>();

  constructor(
    private readonly network: Network,
    private readonly changed: () => Error,
  ) {}

  /**
   * Passes on the file from `start`, which is 0 or where an earlier read stopped. Bytes that were
   * seen before are held back until they prove to be the same.
   */
  async *check(chunks: AsyncIterable<Bytes>, start: number): AsyncGenerator<Bytes> {
    let position = start;
    let held = new Uint8Array();
    for await (const chunk of chunks) {
      held = joined(held, chunk);
      while (held.length > 0) {
        const seen = this.chunkAt.get(position);
        if (seen && seen.bytes > held.length) break;
        const piece = held.subarray(0, seen?.bytes);
        const hash = await sha256(this.network, piece);
        if (seen && seen.sha256 !== hash) throw this.changed();
        this.chunkAt.set(position, { bytes: piece.length, sha256: hash });
        position += piece.length;
        held = held.subarray(piece.length);
        yield piece;
      }
    }
    if (this.chunkAt.has(position)) throw this.changed();
  }
}
