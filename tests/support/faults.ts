import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { distDir } from "../../scripts/setup/paths.ts";
import type { Exchange, Fault } from "./server.ts";

type Misbehaviour = (exchange: Exchange & { body: Buffer }) => void;

/** One of the package's files, with another id in place of this build's. */
export function fromAnotherBuild(file: Buffer): Buffer {
  const id = readFileSync(join(distDir, "sdk/offhand-simd128.wasm"), "latin1").slice(-16);
  return Buffer.from(file.toString("latin1").replaceAll(id, "0".repeat(16)), "latin1");
}

const rangeStart = ({ request }: Exchange) => Number(/\d+/.exec(request.headers.range ?? "0"));

/** What real hosts do wrong. Combine one with `on`. */
export const misbehave = {
  html: ({ response }) => {
    response.writeHead(200, { "content-type": "text/html" }).end("<!doctype html><title>Home");
  },
  lfsPointer: ({ response, body }) => {
    const lines = ["version https://git-lfs.github.com/spec/v1", "oid sha256:00"];
    response.end([...lines, `size ${body.length}`].join("\n"));
  },
  notFound: ({ response }) => {
    response.writeHead(404).end();
  },
  forbidden: ({ response }) => {
    response.writeHead(403).end();
  },
  overloaded: ({ response }) => {
    response.writeHead(503).end();
  },
  staleScript: ({ response, body }) => {
    response.writeHead(200, { "content-type": "text/javascript" }).end(fromAnotherBuild(body));
  },
  /** Leaves a manifest that is valid, and a model that computes something else. */
  changeDigit: ({ response, body }) => {
    response.end(`${body}`.replace(/(?<="rope_theta":)\d/, (digit) => `${Number(digit) + 1}`));
  },
  tooLong: ({ response, body }) => {
    response.end(Buffer.concat([body, body]));
  },
  flipByte: ({ response, body }) => {
    const damaged = Buffer.from(body);
    damaged[damaged.length >> 1] ^= 1;
    response.end(damaged);
  },
  cut: ({ response, body }) => {
    response.writeHead(200, { "content-length": body.length });
    response.write(body.subarray(0, body.length >> 1), () => response.destroy());
  },
  /** A browser drops what it has not yet handed on when a connection breaks. */
  cutLate: ({ response, body }) => {
    response.writeHead(200, { "content-length": body.length });
    response.write(body.subarray(0, body.length >> 1));
    setTimeout(() => response.destroy(), 300);
  },
  /** Sends half with no length, and ends as if that were all. */
  endEarly: ({ response, body }) => {
    response.write(body.subarray(0, body.length >> 1));
    response.end();
  },
  /** Sends half, then nothing more. */
  stall: ({ response, body }) => {
    response.writeHead(200, { "content-length": body.length });
    response.write(body.subarray(0, body.length >> 1));
  },
  ignoreRange: ({ response, body }) => {
    response.end(body);
  },
  omitLength: ({ response, body }) => {
    response.write(body);
    response.end();
  },
  compress: ({ response, body }) => {
    const packed = gzipSync(body);
    response.writeHead(200, { "content-encoding": "gzip", "content-length": packed.length });
    response.end(packed);
  },
  /** Answers a range with the one that starts a byte later. */
  wrongRange: (exchange) => {
    const { response, body } = exchange;
    const first = rangeStart(exchange) && rangeStart(exchange) + 1;
    const range = `bytes ${first}-${body.length - 1}/${body.length}`;
    if (first) response.writeHead(206, { "content-range": range });
    response.end(body.subarray(first));
  },
  /** Compresses first and takes the range afterwards. */
  gzipRange: (exchange) => {
    const packed = gzipSync(exchange.body);
    const first = rangeStart(exchange);
    const range = { "content-range": `bytes ${first}-${packed.length - 1}/${packed.length}` };
    const headers = { "content-encoding": "gzip", ...(first && range) };
    exchange.response.writeHead(first ? 206 : 200, headers).end(packed.subarray(first));
  },
} satisfies Record<string, Misbehaviour>;

/** Misbehaves on the first `times` requests for existing files whose path ends with `ending`. */
export function on(ending: string, misbehaviour: Misbehaviour, times = Infinity): Fault {
  let left = times;
  return (exchange) => {
    if (!exchange.body || !exchange.path.endsWith(ending) || left-- <= 0) return false;
    misbehaviour({ ...exchange, body: exchange.body });
    return true;
  };
}

export function firstOf(...faults: Fault[]): Fault {
  return (exchange) => faults.some((fault) => fault(exchange));
}

/** Sends every request on to the same path of another server, as Hugging Face does. */
export function redirectTo(url: string, query: string): Fault {
  return ({ path, response }) => {
    response.writeHead(302, { location: url + path + query }).end();
    return true;
  };
}

/** A host that cannot be reached. */
export const hangUp: Fault = ({ response }) => Boolean(response.destroy());

/** Keeps the requests whose path ends with `ending` waiting until `release`. */
export function heldOn(ending: string) {
  let release: () => void;
  let reach: () => void;
  const released = new Promise<void>((resolve) => {
    release = resolve;
  });
  const reached = new Promise<void>((resolve) => {
    reach = resolve;
  });
  const fault: Fault = async ({ path }) => {
    if (!path.endsWith(ending)) return false;
    reach();
    await released;
  };
  return { fault, reached, release: () => release() };
}
