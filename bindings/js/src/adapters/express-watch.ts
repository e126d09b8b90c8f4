// An Express handler can reach `req.next` and `req.res`. Neither may answer in its place.
import type { IncomingMessage, ServerResponse } from "node:http";
import { setImmediate as nextTurn } from "node:timers/promises";
import { isSuccess } from "../reply.js";
import { asError, replacing } from "./adapter.js";

/** @internal The router replaces `params` whenever it moves on to other middleware. */
export type Routed = IncomingMessage & { next?: unknown; params?: unknown };

const PASSED_ON = "the request was passed on with next(), so the handler's work may not be done";

/** @internal Gives the handler's result, or else what it wrote. Rejects if it called `next`. */
export async function watch(
  request: Routed,
  response: ServerResponse,
  handler: () => Promise<unknown>,
): Promise<unknown> {
  const { params } = request;
  const failures: unknown[] = [];
  const written: Uint8Array[] = [];
  // An earlier event of a batch must not decide for this one.
  response.statusCode = 200;
  const hangUp = response.destroy.bind(response);
  const destroy = (error?: Error) => {
    failures.push(error ?? new Error("the handler destroyed the response"));
    return hangUp(error);
  };

  const result = await replacing(
    response,
    { ...withholding(response, written), destroy },
    async () => {
      if (!request.next) return handler();
      const next = (error: unknown) => void failures.push(error);
      const result = await replacing(request, { next }, handler);
      // A `next` from a closure cannot be replaced, and its effect may show only on the next turn.
      await nextTurn();
      return result;
    },
  );
  if (failures.length > 0 || request.params !== params) throw asError(failures[0], PASSED_ON);

  const status = response.statusCode;
  if (!isSuccess(status)) return { status };
  const hasNoReply = result === undefined || result === response;
  return hasNoReply && written.length > 0 ? { status, body: Buffer.concat(written) } : result;
}

/** @internal Makes a late answer harmless, where Node would throw because one has been sent. */
export function seal(response: ServerResponse): void {
  for (const name of ["setHeader", "appendHeader", "removeHeader", "writeHead", "write", "end"]) {
    Object.assign(response, { [name]: () => response });
  }
}

/** Methods that collect a success in `written`. A failure, such as a timeout's, goes out at once. */
function withholding(response: ServerResponse, written: Uint8Array[]): object {
  const collect = (...args: unknown[]) => {
    const [chunk = "", encoding] = args.filter((arg) => typeof arg !== "function");
    written.push(Buffer.from((chunk ?? "") as string, encoding as BufferEncoding));
    const callback = args.find((arg) => typeof arg === "function");
    if (callback) process.nextTick(callback);
    return response;
  };
  const keepHead = (status: unknown, ...rest: unknown[]) => {
    response.statusCode = status as number;
    const headers = rest.find((arg) => typeof arg === "object") ?? {};
    // An object, pairs, or names and values in turn.
    const list = Array.isArray(headers) ? headers.flat() : Object.entries(headers).flat();
    for (let at = 0; at < list.length; at += 2) response.setHeader(list[at], list[at + 1]);
    return response;
  };
  const held = { writeHead: keepHead, flushHeaders() {}, write: collect, end: collect };

  return Object.fromEntries(
    Object.entries(held).map(([name, hold]) => {
      const send = response[name as keyof typeof held];
      const method = (...args: unknown[]) => {
        const status = name === "writeHead" ? (args[0] as number) : response.statusCode;
        return Reflect.apply(isSuccess(status) ? hold : send, response, args);
      };
      return [name, method];
    }),
  );
}
