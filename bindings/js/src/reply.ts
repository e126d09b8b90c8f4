// From what a handler returns to what the engine is told.
import { asBytes, type Body, typeName } from "./arguments.js";
import { completed, statusOf } from "./completion.js";
import { copyBytes } from "./engine.js";
import { type HeadersInput, headerPairs } from "./headers.js";

/** A handler's own answer. Only a 2xx counts as success, and a duplicate does not get it again. */
export interface Reply {
  status: number;
  headers?: HeadersInput | undefined;
  /** A string is sent as plain text, bytes as they are, and anything else as JSON. */
  body?: Body | object | undefined;
}

/** What the engine is told, and the body that goes with it. */
export type Report = [report: string | object, body?: Uint8Array];

/**
 * A short arrow function returns whatever its last call gave: a row, or another service's
 * response. Of such a value only a failing HTTP status counts, and nothing reaches the sender.
 */
export async function reportOf(returned: unknown): Promise<Report> {
  const result = await completed(returned);
  const status = statusOf(result);
  if (status === undefined) return ["returned"];

  if (typeName(result) === "Response" && !(result as Response).url) {
    const response = result as Response;
    return replied(status, response.headers, new Uint8Array(await response.arrayBuffer()));
  }
  if (!hasOnly(result, ["status", "headers", "body"])) {
    return isSuccess(status) ? ["returned"] : [{ replied: [status, []] }];
  }

  const reply = result as Reply;
  // Headers refuses what could not be sent, while the claim can still be released.
  const headers = new Headers(headerPairs(reply.headers ?? []));
  const body = await reply.body;
  const bytes = asBytes(body ?? new Uint8Array(0));
  if (bytes) return replied(status, headers, bytes);
  const [type, text] =
    typeof body === "string"
      ? ["text/plain; charset=utf-8", body]
      : ["application/json", JSON.stringify(body)];
  if (!headers.has("content-type")) headers.set("content-type", type);
  return replied(status, headers, copyBytes(text));
}

export function isSuccess(status: number): boolean {
  return status >= 200 && status < 300;
}

/** Whether a value is a plain object with no other fields, and so was written as a reply. */
export function hasOnly(result: unknown, fields: string[]): boolean {
  return (
    typeName(result) === "Object" &&
    Object.keys(result as object).every((name) => fields.includes(name))
  );
}

function replied(status: number, headers: Headers, body: Uint8Array): Report {
  return [{ replied: [status, [...headers]] }, body];
}
