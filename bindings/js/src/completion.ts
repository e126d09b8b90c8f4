// Whether a handler's work is really done, as far as its result can show.
import { typeName } from "./arguments.js";

/** A result that has been through `completed`. An ORM's query would run again if it were awaited again. */
export class Settled {
  constructor(readonly result: unknown) {}
}

/**
 * Waits for a handler's result and for the promises in it. Rejects if the result reports a failure,
 * or stands for work that is still to come.
 */
export async function completed(returned: unknown): Promise<unknown> {
  let result = await returned;
  if (result === undefined) return result;
  if (result instanceof Settled) return result.result;
  if (result === false) throw unfinished("false");
  const { body } = (result ?? {}) as { body?: unknown };
  // A reply's body is awaited again when it is sent.
  if (isThenable(body) && isPlain(result)) result = { ...result, body: Promise.resolve(body) };
  await settle(result, new Set());
  return result;
}

/** The HTTP status that a value has, under either of its usual names. */
export function statusOf(result: unknown): number | undefined {
  if (isRecord(result)) return undefined;
  const { status, statusCode } = (result ?? {}) as { status?: unknown; statusCode?: unknown };
  return [status, statusCode]
    .map((given) => (typeof given === "string" ? Number(given) : (given as number)))
    .find((given) => Number.isInteger(given) && given >= 100 && given < 600);
}

/** A saved row, whose `success` or `status` is about a payment or a mail, and not about saving it. */
function isRecord(value: unknown): boolean {
  return typeof value === "object" && value !== null && ("id" in value || "_id" in value);
}

function unfinished(kind: string): TypeError {
  return new TypeError(`the handler returned ${kind}, so its work may not be done`);
}

function unfinishedKind(result: unknown): string | undefined {
  if (typeof result === "function") return "a function";
  if (typeof result !== "object" || result === null) return undefined;
  if (/(Generator|Iterator( Helper)?)$/.test(typeName(result))) return "an iterator";
  // An HTTP client's response can be a stream too, and is judged by its status.
  const { pipe, pipeTo } = result as Record<string, unknown>;
  const flows = typeof (pipe ?? pipeTo) === "function";
  return flows && statusOf(result) === undefined ? "a stream or an observable" : undefined;
}

async function settle(value: unknown, seen: Set<unknown>): Promise<void> {
  const kind = unfinishedKind(value);
  if (kind) throw unfinished(kind);
  if (typeof value !== "object" || value === null || seen.has(value)) return;
  seen.add(value);
  // All of them first: the claim must not be released while some are still running.
  const outcomes = await Promise.allSettled(
    partsOf(value).map(async (part) => settle(await part, seen)),
  );
  // The array may itself be from `Promise.allSettled`.
  const rejected = [...outcomes, ...(Array.isArray(value) ? value : [])].find(isRejection);
  if (rejected) throw rejected.reason;
  throwIfFailed(value);
}

/** As in `items.map(async …)` and `{ saved: save() }`. A class's promises may never settle. */
function partsOf(value: object): unknown[] {
  if (Array.isArray(value)) return value;
  const isPending = (field: unknown) => [field].flat().some(isThenable);
  return isPlain(value) ? Object.values(value).filter(isPending) : [];
}

function isPlain(value: unknown): value is object {
  return Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
}

function isThenable(value: unknown): boolean {
  return typeof (value as PromiseLike<unknown> | undefined)?.then === "function";
}

function isRejection(item: PromiseSettledResult<unknown> | null): item is PromiseRejectedResult {
  return item?.status === "rejected" && Object.keys(item).join() === "status,reason";
}

/** Many libraries report a failure by value. */
function throwIfFailed(value: object): void {
  if (isError(value)) throw value;
  const { error, data, ok, success } = value as Record<string, unknown>;
  if (isError(error)) throw error;
  const sign =
    (ok === false && "`ok: false`") ||
    (success === false && "`success: false`") ||
    (error && data === null && "an `error` and no `data`");
  if (!sign || isRecord(value)) return;
  const detail = statusOf(value) ? `the status ${statusOf(value)}` : sign;
  const message = `the handler returned a result with ${detail}: if that is no failure, return nothing`;
  throw new Error(message, { cause: error });
}

/** By name too, for an error from another realm, such as a test runner's. */
function isError(value: unknown): boolean {
  return value instanceof Error || typeName(value) === "Error";
}
