// Gets one completion of a whole prompt from a chat server. The worker writes, reads and judges.

import { OffhandError } from "../errors.ts";
import type { ChatReply, Reading } from "./chat-reply.ts";
import type { ChatOrder, ChatPost, Lesson } from "./chat-request.ts";
import type { ChatServer, Sign } from "./chat-servers.ts";
import type { Exchange } from "./exchange.ts";
import { failure } from "./failures.ts";
import type { Reply } from "./http.ts";
import { inquire } from "./inquiry.ts";

export type Order = Omit<ChatOrder, "model" | "extraBody" | "now" | "locale">;
export type Completed = ChatReply & ChatPost & { server: ChatServer };

/** In runs of whole lines. */
async function* linesOf(reply: Reply): AsyncGenerator<string> {
  let rest = "";
  for await (const piece of reply.pieces()) {
    const end = Math.max(piece.lastIndexOf("\n"), piece.lastIndexOf("\r")) + 1;
    if (end) yield rest + piece.slice(0, end);
    rest = end ? piece.slice(end) : rest + piece;
  }
}

async function read({ check, onText }: Exchange, reply: Reply, stream = false): Promise<ChatReply> {
  let text = "";
  const take = (reading: Reading): Reading => {
    for (const piece of reading.pieces) {
      reply.restartTimer();
      text += piece;
      if (stream && piece) onText?.(piece);
    }
    if (reading.error) throw OffhandError.from(reading.error);
    if (!reading.failed) return reading;
    throw failure("server_error", `The server failed. ${reply.quote(reading.failed)}`);
  };
  let reading: Reading | undefined;
  // Some servers ignore `stream`.
  if (stream && reply.isStream) {
    for await (const lines of linesOf(reply)) {
      reading = take(await check("chat_events", { before: reading?.state }, lines));
      if (reading.state?.done) break;
    }
    reading = take(await check("chat_ending", { before: reading?.state }, ""));
  } else {
    reading = take(await check("chat_reply", {}, await reply.text()));
  }
  return { ...(reading.reply as ChatReply), text };
}

/** Asks again when an answer shows that this server needs another body. */
export async function complete(exchange: Exchange, given: Order): Promise<Completed> {
  const { check, send, model, extraBody, now, locale } = exchange;
  const order = { ...given, model, extraBody, now, locale };
  const learn = (sign: Sign): Promise<Lesson> => check("chat_lesson", { order, sign });
  const sent = await check<ChatPost>("chat_request", order);
  // Streamed text cannot be taken back.
  if (order.stream && order.server.cuts) await inquire(exchange, "chat_cut", { order });
  let reply: ChatReply;
  try {
    reply = await send(sent.path, sent.body, (received) => read(exchange, received, order.stream));
  } catch (error) {
    if (!(error instanceof OffhandError) || !error.details.http_status) throw error;
    const { server, resend } = await learn(error.toJSON());
    if (resend) return complete(exchange, { ...order, server });
    throw error;
  }
  const { server, resend } = await learn(reply.fingerprint);
  if (resend) return complete(exchange, { ...order, server });
  await inquire(exchange, "chat_cut", { order: { ...order, server }, reply });
  return { ...reply, ...sent, server };
}
