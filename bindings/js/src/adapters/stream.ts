// For the frameworks that are built on Node's HTTP server.
import type { IncomingMessage } from "node:http";
import type { Readable } from "node:stream";
import type { WebhookResponse } from "../receiver.js";
import type { Incoming } from "./adapter.js";
import { queryOf, readBody } from "./request.js";

/** @internal `remedy` says what to do if something has read the stream. */
export function incoming(request: IncomingMessage, stream: Readable, remedy: string): Incoming {
  const { headers, method, url = "" } = request;
  return {
    headers,
    method,
    query: queryOf(url),
    // The socket must outlive a refusal, to carry the answer.
    read: (limit) =>
      stream.readableDidRead
        ? { consumed: remedy }
        : readBody(stream.iterator({ destroyOnReturn: false }), headers["content-length"], limit),
  };
}

/** @internal */
export function answerHeaders(
  answer: WebhookResponse,
  request: IncomingMessage,
): [string, string][] {
  // Node would otherwise read the rest of an oversized body, to use the connection again.
  return request.complete || answer.status !== 413
    ? answer.headers
    : [...answer.headers, ["connection", "close"]];
}
