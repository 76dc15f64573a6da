// `/v1/chat/completions`: a reply as one completion, or as a stream of chunks.

import type { BaseResponse, GenerateResponse } from "../../types.ts";
import { type Send, streamEvents } from "../events.ts";
import { jsonReply } from "../replies.ts";
import { answerChat, type Reply } from "./chat.ts";
import { randomId } from "./dialogue.ts";
import { openAiFailure } from "./errors.ts";
import type { ChatWork } from "./work.ts";

function finishReason({ tool_calls, cutShort }: Reply): string {
  if (tool_calls) return "tool_calls";
  return cutShort ? "length" : "stop";
}

/** Absent if a remote backend did not count. */
function usageOf(
  responses: readonly (BaseResponse & Partial<GenerateResponse>)[],
): object | undefined {
  const sum = (count: (response: (typeof responses)[number]) => number | null): number =>
    responses.reduce((total, response) => total + (count(response) ?? Number.NaN), 0);
  const prompt_tokens = sum(({ usage }) => usage.input_tokens);
  const completion_tokens = sum(({ usage }) => usage.output_tokens);
  const total_tokens = prompt_tokens + completion_tokens;
  const cached_tokens = sum(({ stats }) => stats?.cached_tokens ?? 0);
  if (Number.isNaN(total_tokens)) return undefined;
  return {
    prompt_tokens,
    completion_tokens,
    total_tokens,
    prompt_tokens_details: { cached_tokens },
  };
}

/** `offhand` is the last of our own responses, for its confidences, spans and provenance. */
function credits({ crew }: ChatWork): { model?: string; offhand?: BaseResponse } {
  const offhand = crew.responses.at(-1);
  return { model: (offhand ?? crew.firstOrOther("call", "extract"))?.model ?? "", offhand };
}

async function sendChunks(work: ChatWork, stamp: object, send: Send): Promise<void> {
  const { crew, request } = work;
  const head = {
    ...stamp,
    object: "chat.completion.chunk",
    ...(request.includeUsage && { usage: null }),
  };
  let started = false;
  const sendDelta = (delta: object, fields: object, finish_reason: string | null = null): void => {
    const choice = {
      index: 0,
      delta: started ? delta : { role: "assistant", ...delta },
      logprobs: null,
      finish_reason,
    };
    send(JSON.stringify({ ...head, choices: [choice], ...fields }));
    started = true;
  };
  let sent = 0;
  const onText = (content: string, model: string): void => {
    sent += content.length;
    sendDelta({ content }, { model });
  };
  const reply = await answerChat({ ...work, onText });
  const { model, offhand } = credits(work);
  const content = reply.content?.slice(sent) ?? null;
  if (!started || content) {
    const { refusal } = reply;
    const tool_calls = reply.tool_calls?.map((call, index) => ({ index, ...call }));
    sendDelta({ content, refusal, tool_calls }, { model });
  }
  sendDelta({}, { model, offhand }, finishReason(reply));
  if (request.includeUsage) {
    send(JSON.stringify({ ...head, model, choices: [], usage: usageOf(crew.responses) ?? null }));
  }
  send("[DONE]");
}

export async function completeChat(work: ChatWork): Promise<Response> {
  const stamp = { id: `chatcmpl-${randomId()}`, created: Math.floor(Date.now() / 1000) };
  if (work.request.stream) {
    return streamEvents(
      (send, signal) => sendChunks({ ...work, signal }, stamp, send),
      (send, thrown) => send(JSON.stringify({ error: openAiFailure(thrown).error })),
      work.signal,
    );
  }
  const reply = await answerChat(work);
  const { content = null, refusal = null, tool_calls } = reply;
  const message = { role: "assistant", content, refusal, tool_calls };
  return jsonReply({
    ...stamp,
    object: "chat.completion",
    choices: [{ index: 0, message, logprobs: null, finish_reason: finishReason(reply) }],
    usage: usageOf(work.crew.responses),
    ...credits(work),
  });
}
