import type { Engine } from "./engine.ts";

/** The small files of a safetensors model that the converter reads. */
export interface Layout {
  required: string[];
  optional: string[];
}

/** In a model of sentence-transformers. With it come `SENTENCE_FILES`, and each module's own. */
export const MODULES_FILE = "modules.json";
export const SENTENCE_FILES = ["config_sentence_transformers.json", "sentence_bert_config.json"];

export const USUAL_LAYOUT: Layout = {
  required: ["config.json", "tokenizer.json"],
  optional: [
    "generation_config.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    MODULES_FILE,
  ],
};

export const LAYA_LAYOUT: Layout = {
  required: ["encoder/config.json", "tokenizer/tokenizer.json"],
  optional: ["rl_agent_config.json", "julia_config.json", "tokenizer/tokenizer_config.json"],
};

/** With a LoRA's settings among the texts, the first weights file is merged into the others. */
export const LORA_CONFIG = "adapter_config.json";
/** Kev's pointer head, which is small and is given as a text. */
export const KEV_HEAD = "head.pt";

/** The revision of the base model that Kev's head was trained on, or "" if it names none. */
export function baseRevisionOf(engine: Engine, head: Uint8Array): string {
  return engine.run<{ revision: string }>("convert_base_revision", {}, head).revision;
}

/** The most that goes into wasm memory at once, whatever the size of the caller's chunks. */
const FEED_BYTES = 1 << 20;

/** One of a recipe's `encodings`. The first rule whose `match` is in a matrix's name applies. */
export interface EncodingRule {
  match?: string;
  /** 2 to 7, or 32 for float. 0 drops the rest of a word table, with its tokens. */
  bits: number;
  block?: number;
  /** For a word table: the rule applies only to this many first rows. */
  rows?: number;
}

/** A safetensors file, one shard of a safetensors model, a GGUF file or a .cact file. */
export interface WeightsFile {
  /** Its path in the model's folder. The format is told from the bytes. */
  name: string;
  /** Where it is known, a file that is cut short is refused from its header alone. */
  bytes?: number | undefined;
  /**
   * The file from its first byte, in chunks of any size. It is read twice: for the `header`, which
   * leaves the loop after a few megabytes at most, and then `whole`, to its very end.
   */
  read(extent: "header" | "whole"): AsyncIterable<Uint8Array> | Iterable<Uint8Array>;
}

export interface ModelFiles {
  /** By file name: see `Layout`. A GGUF or .cact file needs none. */
  texts?: Record<string, Uint8Array | string>;
  weights: WeightsFile[];
  encodings?: EncodingRule[] | undefined;
  /** Keeps a stored lm_head that the config ties to the embedding. See `dropsTiedCopy`. */
  ownHead?: boolean;
}

/** A component's `model` in a pack's manifest. Only the engine looks inside. */
export type ModelDescription = Record<string, unknown>;

/** Hands the engine more and more of a file's start, until it has read the header. */
async function addHeader(engine: Engine, id: number, file: WeightsFile): Promise<void> {
  const chunks: Uint8Array<ArrayBuffer>[] = [];
  let length = 0;
  let need = 1;
  const offer = async (size: number | undefined): Promise<void> => {
    const start = new Uint8Array(await new Blob(chunks).arrayBuffer());
    const args = { id, name: file.name, size };
    need = engine.run<{ need: number }>("convert_header", args, start).need;
  };
  for await (const piece of inPieces(file.read("header"))) {
    chunks.push(new Uint8Array(piece));
    length += piece.length;
    if (length >= need) await offer(file.bytes);
    if (need === 0) return;
  }
  await offer(length);
}

async function* inPieces(chunks: ReturnType<WeightsFile["read"]>): AsyncGenerator<Uint8Array> {
  for await (const chunk of chunks) {
    for (let at = 0; at < chunk.length; at += FEED_BYTES) yield chunk.subarray(at, at + FEED_BYTES);
  }
}

/** Turns a model's own files into one component of a pack. A bad file is `model_unavailable`. */
export class Converter {
  private constructor(
    private readonly engine: Engine,
    private readonly id: number,
    private readonly weights: WeightsFile[],
    readonly description: ModelDescription,
    /** How many bytes `convert` will yield in all. */
    readonly bytes: number,
    /** If so, `convert` fails with the reason `own_head` where lm_head proves to be no copy. */
    readonly dropsTiedCopy: boolean,
  ) {}

  /** Reads only the files' headers, so that a model that cannot fit is refused before download. */
  static async open(engine: Engine, files: ModelFiles): Promise<Converter> {
    const { id } = engine.run<{ id: number }>("convert_open", {
      encodings: files.encodings ?? [],
      own_head: files.ownHead,
    });
    try {
      for (const [name, text] of Object.entries(files.texts ?? {})) {
        engine.run("convert_text", { id, name }, text);
      }
      for (const file of files.weights) await addHeader(engine, id, file);
      const { description, bytes, drops_tied_copy } = engine.run<{
        description: ModelDescription;
        bytes: number;
        drops_tied_copy: boolean;
      }>("convert_describe", { id });
      return new Converter(engine, id, files.weights, description, bytes, drops_tied_copy);
    } catch (error) {
      engine.run("convert_close", { id });
      throw error;
    }
  }

  /** Yields the component's bytes as the weights stream past. It runs once, and then closes. */
  async *convert(): AsyncGenerator<Uint8Array<ArrayBuffer>> {
    const { engine, id } = this;
    try {
      for (const file of this.weights) {
        for await (const piece of inPieces(file.read("whole"))) {
          const { bytes } = engine.exchange("convert_feed", { id }, piece);
          if (bytes.length > 0) yield bytes;
        }
        engine.run("convert_end_file", { id });
      }
    } finally {
      this.close();
    }
  }

  /** Frees a converter that will not be run. Closing twice is harmless. */
  close(): void {
    this.engine.run("convert_close", { id: this.id });
  }
}
