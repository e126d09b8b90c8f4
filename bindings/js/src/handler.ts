// The one rule for a handler: returning is success, throwing is failure, and only a reply sets the answer.
import { asBytes, type Body, check, typeName } from "./arguments.js";
import type { Delivery } from "./delivery.js";
import { type HeadersInput, headerPairs } from "./headers.js";
import { utf8 } from "./text.js";

/** A handler's own answer. Only a 2xx counts as success, and a duplicate does not get it again. */
export interface Reply {
  status: number;
  headers?: HeadersInput | undefined;
  /** A string is sent as plain text, bytes as they are, and anything else as JSON. */
  body?: Body | object | undefined;
}

/** What a handler's last call happened to give, such as a row. It counts as success. */
type Ignored = string | number | bigint | null | (object & { then?: never });

/** No boolean is among them: `return false` looks like a failure, but only throwing is one. */
// biome-ignore lint/suspicious/noConfusingVoidType: a call that returns nothing has this type
export type HandlerResult = void | undefined | Reply | Response | Ignored;

/** Returns when its work is done, or throws to have the event run again. */
export type Handler<Extra extends unknown[] = [], Event = unknown> = (
  delivery: Delivery<Event>,
  ...extra: Extra
) => HandlerResult | PromiseLike<HandlerResult>;

/** A handler, whatever its events and its further arguments. */
export type AnyHandler = (delivery: Delivery, ...extra: unknown[]) => unknown;

/** @internal What a handler's result comes to. "ignored" may have been meant as the answer. */
export type Result =
  "returned" | "ignored" | { status: number; headers: [string, string][]; body: Uint8Array };

/** Turns a framework's own response type into a Reply, and leaves other values alone. */
export type ReplyReader = (result: unknown) => unknown;

/** @internal */
export function checkFunction(name: string, work: unknown): void {
  if (typeof work !== "function") check(name, work, "a function");
  const kind = (work as { [Symbol.toStringTag]?: string })[Symbol.toStringTag];
  if (kind === "GeneratorFunction" || kind === "AsyncGeneratorFunction") {
    throw new TypeError(`${name} is a generator function, whose body would not run: remove the *`);
  }
}

/** @internal Awaits a value, and the items of a list. Each is awaited once: an ORM's query would run again. */
export async function finished(returned: unknown): Promise<unknown> {
  const result = await returned;
  if (result !== undefined && typeName(result).endsWith("Generator")) {
    throw new TypeError("the handler returned a generator, whose body has not run: remove the *");
  }
  if (!Array.isArray(result)) return result;
  // All of them first: the event must not be released while some are still running.
  for (const item of await Promise.allSettled(result)) {
    if (item.status === "rejected") throw item.reason;
  }
  return undefined;
}

/** @internal Takes a value that has been through `finished`. */
export async function resultOf(value: unknown): Promise<Result> {
  if (typeName(value) === "Response") return fromResponse(value as Response);
  if (isShaped(value, "status", ["headers", "body"])) return fromReply(value as Reply);
  const isPlain = typeName(value) === "Object" && (value as object).constructor?.name === "Object";
  return isPlain || typeof value === "string" ? "ignored" : "returned";
}

/** @internal Whether a value has a number of its own under `status`, and no keys but that and `others`. */
export function isShaped(value: unknown, status: string, others: string[]): boolean {
  if (typeof (value as Record<string, unknown> | undefined)?.[status] !== "number") return false;
  const keys = Object.keys(value as object);
  return keys.includes(status) && keys.every((key) => key === status || others.includes(key));
}

async function fromResponse(response: Response): Promise<Result> {
  const { status, ok, url, headers } = response;
  // One with a URL came from `fetch`, and another service's cookies and data are not for the sender.
  if (url) return ok ? "returned" : { status, headers: [], body: new Uint8Array(0) };
  return { status, headers: [...headers], body: new Uint8Array(await response.arrayBuffer()) };
}

async function fromReply(reply: Reply): Promise<Result> {
  const { status } = reply;
  if (!Number.isInteger(status) || status < 100 || status > 999) {
    throw new TypeError(`the handler replied ${status}, which is no HTTP status`);
  }
  // Headers refuses what could not be sent, while the event can still be released.
  const headers = new Headers(headerPairs(reply.headers ?? []));
  const given = await reply.body;
  let body = asBytes(given ?? new Uint8Array(0));
  if (!body) {
    const isText = typeof given === "string";
    body = utf8(isText ? given : JSON.stringify(given));
    if (!headers.has("content-type")) {
      headers.set("content-type", isText ? "text/plain; charset=utf-8" : "application/json");
    }
  }
  return { status, headers: [...headers], body };
}
