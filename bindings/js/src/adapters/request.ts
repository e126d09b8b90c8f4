// Reading a request, whatever the framework.
import type { Unread } from "../receiver.js";

/** @internal Reads a body, and stops at the limit. */
export async function readBody(
  chunks: AsyncIterable<Uint8Array>,
  declaredLength: string | null | undefined,
  limit: number,
): Promise<Uint8Array | Unread> {
  if (Number(declaredLength) > limit) return "tooLarge";
  let body = new Uint8Array(0);
  let length = 0;
  try {
    for await (const chunk of chunks) {
      if (typeof chunk === "string")
        return { consumed: "do not call setEncoding() on the request" };
      const end = length + chunk.length;
      if (end > limit) return "tooLarge";
      if (end > body.length) {
        // Not a list of chunks, which a sender of single bytes could make far larger than the limit.
        const larger = new Uint8Array(Math.min(limit, Math.max(end, 2 * body.length)));
        larger.set(body);
        body = larger;
      }
      body.set(chunk, length);
      length = end;
    }
  } catch {
    return "broken";
  }
  return body.subarray(0, length);
}

/** @internal */
export function queryOf(url: string): string {
  // Not `new URL`, which would change how the query is spelt.
  return /^[^?#]*\?([^#]*)/.exec(url)?.[1] ?? "";
}
