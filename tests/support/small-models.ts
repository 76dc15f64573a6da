// A BERT, a T5, a DeBERTa and adapters with seeded random weights, small enough to load in milliseconds.

import { createHash } from "node:crypto";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { adaptersDir } from "../../scripts/setup/recipes.ts";
import { Generator } from "../fuzz/generate.ts";
import { scratchFolder } from "./packs.ts";

/** A model's folder, by file name. */
export type Files = Record<string, Buffer>;
/** Each tensor's shape. */
export type Shapes = Record<string, number[]>;

const WIDTH = 64;
const HIDDEN = 128;
const CHARACTERS = [
  ..."abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789.,:;?!'\"-+$%/()_",
];
const WORDS = "the a to is of in and yes no what which this lights set at for".split(" ");

export const jsonFile = (value: unknown): Buffer => Buffer.from(JSON.stringify(value));
export const hashOf = (bytes: Buffer): string => createHash("sha256").update(bytes).digest("hex");

export function safetensors(header: unknown, data: Buffer): Buffer {
  const text = jsonFile(header);
  const length = Buffer.alloc(8);
  length.writeUInt32LE(text.length);
  return Buffer.concat([length, text, data]);
}

/** Every value is exact in both types: ±2^-5 to ±2^-2, or 1 to 2 for a norm's weight. */
export function randomWeights(shapes: Shapes, seed: number, dtype: "F16" | "F32" = "F32"): Buffer {
  const random = new Generator(seed);
  const header: Record<string, object> = {};
  let offset = 0;
  const data = Object.entries(shapes).map(([name, shape]) => {
    const isNorm = /norm\.weight$/i.test(name);
    const bits = Array.from({ length: shape.reduce((a, b) => a * b) }, () => {
      const [sign, exponent] = isNorm ? [0, 0] : [random.below(2), random.below(3) - 5];
      const fraction = random.below(1024);
      return dtype === "F16"
        ? (sign << 15) | ((exponent + 15) << 10) | fraction
        : (sign << 31) | ((exponent + 127) << 23) | (fraction << 13);
    });
    const bytes = Buffer.from((dtype === "F16" ? Uint16Array : Uint32Array).from(bits).buffer);
    header[name] = { dtype, shape, data_offsets: [offset, offset + bytes.length] };
    offset += bytes.length;
    return bytes;
  });
  return safetensors(header, Buffer.concat(data));
}

export function splitSafetensors(file: Buffer) {
  const end = 8 + file.readUInt32LE(0);
  const header: Record<string, { shape: number[]; data_offsets: [number, number] }> = JSON.parse(
    file.toString("utf8", 8, end),
  );
  return { header, data: file.subarray(end) };
}

const special = (names: string[]) =>
  names.map((content, id) => ({ id, content, special: true, normalized: false }));

function addLayer(shapes: Shapes, name: string, ...shape: number[]): void {
  Object.assign(shapes, { [`${name}.weight`]: shape, [`${name}.bias`]: shape.slice(0, 1) });
}

/** `suffix` ends the names of the query, key and value layers. */
function addBertLayer(shapes: Shapes, layer: string, suffix: string, hidden = HIDDEN): void {
  for (const name of ["query", "key", "value"]) {
    addLayer(shapes, `${layer}.attention.self.${name}${suffix}`, WIDTH, WIDTH);
  }
  addLayer(shapes, `${layer}.attention.output.dense`, WIDTH, WIDTH);
  addLayer(shapes, `${layer}.intermediate.dense`, hidden, WIDTH);
  addLayer(shapes, `${layer}.output.dense`, WIDTH, hidden);
  for (const name of ["attention.output", "output"]) {
    addLayer(shapes, `${layer}.${name}.LayerNorm`, WIDTH);
  }
}

export function smallBert(hidden = HIDDEN): Files {
  const controls = ["[PAD]", "[UNK]", "[CLS]", "[SEP]"];
  const pieces = new Set([...controls, ...WORDS, ...CHARACTERS.flatMap((c) => [c, `##${c}`])]);
  const tokenizer = {
    added_tokens: special(controls),
    normalizer: { type: "BertNormalizer", clean_text: true, lowercase: true },
    pre_tokenizer: { type: "BertPreTokenizer" },
    post_processor: { type: "BertProcessing", cls: ["[CLS]", 2], sep: ["[SEP]", 3] },
    model: {
      type: "WordPiece",
      unk_token: "[UNK]",
      continuing_subword_prefix: "##",
      max_input_chars_per_word: 100,
      vocab: Object.fromEntries([...pieces].map((piece, id) => [piece, id])),
    },
  };
  const shapes: Shapes = {
    "embeddings.word_embeddings.weight": [pieces.size, WIDTH],
    "embeddings.position_embeddings.weight": [512, WIDTH],
    "embeddings.token_type_embeddings.weight": [2, WIDTH],
  };
  addBertLayer(shapes, "encoder.layer.0", "", hidden);
  addLayer(shapes, "embeddings.LayerNorm", WIDTH);
  const config = {
    model_type: "bert",
    hidden_size: WIDTH,
    intermediate_size: hidden,
    num_hidden_layers: 1,
    num_attention_heads: 2,
    max_position_embeddings: 512,
    layer_norm_eps: 1e-12,
    hidden_act: "gelu",
  };
  return {
    "config.json": jsonFile(config),
    "tokenizer.json": jsonFile(tokenizer),
    "model.safetensors": randomWeights(shapes, 1),
  };
}

export function smallT5(): Files {
  const controls = ["<pad>", "</s>", "<unk>"];
  const pieces = [...controls, "▁", ...CHARACTERS, ...WORDS.map((word) => `▁${word}`)];
  const tokenizer = {
    added_tokens: special(controls),
    normalizer: {
      type: "Sequence",
      normalizers: [{ type: "NFC" }, { type: "Strip", strip_left: false, strip_right: true }],
    },
    pre_tokenizer: {
      type: "Sequence",
      pretokenizers: [
        { type: "WhitespaceSplit" },
        { type: "Metaspace", replacement: "▁", prepend_scheme: "always", split: true },
      ],
    },
    post_processor: {
      type: "TemplateProcessing",
      single: [{ Sequence: { id: "A" } }, { SpecialToken: { id: "</s>" } }],
      special_tokens: { "</s>": { id: "</s>", ids: [1] } },
    },
    model: { type: "Unigram", unk_id: 2, vocab: pieces.map((piece) => [piece, -3.5]) },
  };
  const shapes: Shapes = { "shared.weight": [pieces.length, WIDTH] };
  for (const [side, attentions] of [
    ["encoder", ["SelfAttention"]],
    ["decoder", ["SelfAttention", "EncDecAttention"]],
  ] as const) {
    for (const [index, kind] of [...attentions, "DenseReluDense"].entries()) {
      const layer = `${side}.block.0.layer.${index}`;
      const square = [WIDTH, WIDTH];
      const linears =
        index < attentions.length
          ? { q: square, k: square, v: square, o: square }
          : { wi_0: [HIDDEN, WIDTH], wi_1: [HIDDEN, WIDTH], wo: [WIDTH, HIDDEN] };
      for (const [name, shape] of Object.entries(linears)) {
        shapes[`${layer}.${kind}.${name}.weight`] = shape;
      }
      shapes[`${layer}.layer_norm.weight`] = [WIDTH];
    }
    shapes[`${side}.block.0.layer.0.SelfAttention.relative_attention_bias.weight`] = [32, 2];
    shapes[`${side}.final_layer_norm.weight`] = [WIDTH];
  }
  const config = {
    model_type: "t5",
    d_model: WIDTH,
    d_ff: HIDDEN,
    d_kv: 32,
    num_heads: 2,
    num_layers: 1,
    num_decoder_layers: 1,
    feed_forward_proj: "gated-gelu",
    relative_attention_max_distance: 128,
    decoder_start_token_id: 0,
    eos_token_id: 1,
  };
  return {
    "config.json": jsonFile(config),
    "tokenizer.json": jsonFile(tokenizer),
    "model.safetensors": randomWeights(shapes, 2),
  };
}

/** A reader. It evaluates only with a decisions adapter, such as `smallAdapter`'s. */
export function smallDeberta(changes: object = {}): Files {
  const controls = ["[PAD]", "[CLS]", "[SEP]", "[UNK]"];
  const pieces = [
    ...controls,
    "▁",
    ...CHARACTERS,
    ..."|<>[]{}",
    ...WORDS.map((word) => `▁${word}`),
  ];
  const tokenizer = {
    added_tokens: special(controls),
    normalizer: { type: "Strip" },
    pre_tokenizer: { type: "Metaspace", replacement: "▁" },
    post_processor: { type: "BertProcessing", cls: ["[CLS]", 1], sep: ["[SEP]", 2] },
    model: { type: "Unigram", unk_id: 3, vocab: pieces.map((piece) => [piece, -3.5]) },
  };
  const shapes: Shapes = {
    "deberta.embeddings.word_embeddings.weight": [pieces.length, WIDTH],
    "deberta.encoder.rel_embeddings.weight": [32, WIDTH],
  };
  for (const layer of [0, 1]) addBertLayer(shapes, `deberta.encoder.layer.${layer}`, "_proj");
  for (const name of ["embeddings", "encoder"]) {
    addLayer(shapes, `deberta.${name}.LayerNorm`, WIDTH);
  }
  addLayer(shapes, "pooler.dense", WIDTH, WIDTH);
  addLayer(shapes, "classifier", 3, WIDTH);
  const config = {
    model_type: "deberta-v2",
    vocab_size: pieces.length,
    pooler_hidden_size: WIDTH,
    hidden_size: WIDTH,
    intermediate_size: HIDDEN,
    num_hidden_layers: 2,
    num_attention_heads: 2,
    max_position_embeddings: 64,
    position_buckets: 16,
    relative_attention: true,
    pos_att_type: ["p2c", "c2p"],
    share_att_key: true,
    norm_rel_ebd: "layer_norm",
    position_biased_input: false,
    id2label: { 0: "contradiction", 1: "entailment", 2: "neutral" },
    ...changes,
  };
  return {
    "config.json": jsonFile(config),
    "tokenizer.json": jsonFile(tokenizer),
    "model.safetensors": randomWeights(shapes, 4),
  };
}

interface AdapterOptions {
  seed?: number;
  dtype?: "F16" | "F32";
  /** Further tensors, or other shapes for its own. */
  shapes?: Shapes;
  settings?: object;
}

/** Of rank 8, on every linear layer of the base. */
export function smallAdapter(base: Files, role: string, options: AdapterOptions = {}): Files {
  const weights = base["model.safetensors"] as Buffer;
  const shapes: Shapes = {};
  const { header } = splitSafetensors(weights);
  for (const [name, { shape = [] }] of Object.entries(header)) {
    // A BERT's pooler is not loaded.
    if (name.startsWith("pooler.") && "embeddings.LayerNorm.bias" in header) continue;
    const [outputs, inputs] = shape;
    const isInBlock = /^((en|de)coder|deberta\.encoder\.layer|pooler)\./.test(name);
    if (!isInBlock || !outputs || !inputs || name.includes("_bias")) continue;
    shapes[name.replace(/weight$/, "lora_a")] = [8, inputs];
    shapes[name.replace(/weight$/, "lora_b")] = [outputs, 8];
  }
  const { seed = 3, dtype = "F16", settings = {} } = options;
  const config = {
    model_type: "offhand_adapter",
    version: 1,
    role,
    base: { repo: "offhand/small", sha256: hashOf(weights) },
    licence: "CC0-1.0",
    settings,
  };
  return {
    "config.json": jsonFile(config),
    "model.safetensors": randomWeights({ ...shapes, ...options.shapes }, seed, dtype),
  };
}

/** With the heads and settings of the pointer adapter that ships, narrowed to fit. */
export function smallPointer(base: Files, seed?: number): Files {
  const read = (name: string): Buffer =>
    readFileSync(join(adaptersDir, "e5-small-v2-pointer", name));
  const { header } = splitSafetensors(read("model.safetensors"));
  const shippedWidth = 384;
  const narrowed = (inputs: number): number =>
    inputs % shippedWidth === 0 ? (inputs / shippedWidth) * WIDTH : inputs;
  const heads = Object.entries(header)
    .filter(([name]) => name.startsWith("head."))
    .map(([name, { shape }]) => [
      name,
      name.endsWith(".bias") ? shape : shape.with(-1, narrowed(shape.at(-1) as number)),
    ]);
  const { settings } = JSON.parse(read("config.json").toString());
  return smallAdapter(base, "pointer", { seed, settings, shapes: Object.fromEntries(heads) });
}

export function folderOf(files: Files): string {
  const folder = scratchFolder();
  for (const [name, bytes] of Object.entries(files)) writeFileSync(join(folder, name), bytes);
  return folder;
}
