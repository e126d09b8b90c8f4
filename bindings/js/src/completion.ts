// Whether a handler's work is really done, as far as its result can show.
import { typeName } from "./arguments.js";

/**
 * Waits for a handler's result and for the promises in it. Rejects if the result reports a failure,
 * or stands for work that is still to come.
 */
export async function completed(returned: unknown): Promise<unknown> {
  const result = await returned;
  if (result === undefined) return result;
  const unfinished = unfinishedKind(result);
  if (unfinished) {
    throw new TypeError(`the handler returned ${unfinished}, so its work may not be done`);
  }
  await settle(result, new Set());
  return result;
}

/** The HTTP status that a value has, under either of its usual names. */
export function statusOf(result: unknown): number | undefined {
  const { status, statusCode } = (result ?? {}) as { status?: unknown; statusCode?: unknown };
  return [status, statusCode]
    .map((given) => (typeof given === "string" ? Number(given) : (given as number)))
    .find((given) => Number.isInteger(given) && given >= 100 && given < 600);
}

function unfinishedKind(result: unknown): string | undefined {
  if (result === false) return "false";
  if (typeof result === "function") return "a function";
  if (typeof result !== "object" || result === null) return undefined;
  if (/(Generator|Iterator( Helper)?)$/.test(typeName(result))) return "an iterator";
  // An HTTP client's response can be a stream too, and is judged by its status.
  const { pipe, pipeTo } = result as Record<string, unknown>;
  const flows = typeof (pipe ?? pipeTo) === "function";
  return flows && statusOf(result) === undefined ? "a stream or an observable" : undefined;
}

async function settle(value: unknown, seen: Set<unknown>): Promise<void> {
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
  const isPlain = Object.getPrototypeOf(Object.getPrototypeOf(value) ?? value) === null;
  return isPlain ? Object.values(value).filter((field) => typeName(field) === "Promise") : [];
}

function isRejection(item: PromiseSettledResult<unknown> | null): item is PromiseRejectedResult {
  return item?.status === "rejected" && Object.keys(item).join() === "status,reason";
}

/** Many libraries report a failure by value. */
function throwIfFailed(value: object): void {
  if (isError(value)) throw value;
  const { error, data, ok, success } = value as Record<string, unknown>;
  if (isError(error)) throw error;
  if (ok === false || success === false || (error && data === null)) {
    const detail = statusOf(value) ? `the status ${statusOf(value)}` : "a failure";
    throw new Error(`the handler returned a result that reports ${detail}`, { cause: error });
  }
}

/** By name too, for an error from another realm, such as a test runner's. */
function isError(value: unknown): boolean {
  return value instanceof Error || typeName(value) === "Error";
}
