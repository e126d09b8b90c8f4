// The protocol that both engines speak: see engine/src/lib.rs.
import { errorFrom, type Fault } from "./errors.js";

export type EngineName = "native" | "wasm";

/** What an engine exports. A string from `verify` is an answer that holds a fault. */
export interface Exports {
  verify(
    verifier: number,
    body: Uint8Array,
    headers: string,
    now: number,
    url: string | undefined,
    method: string | undefined,
  ): number | string;
  call(request: string, body: Uint8Array): string | Promise<string>;
  /** Text as UTF-8, where the runtime has a quicker way than TextEncoder. */
  encode?(text: string): Uint8Array;
}

const NO_BODY: Uint8Array = new Uint8Array(0);
const encoder = new TextEncoder();

/** Bytes in an answer: a string if they are UTF-8, and otherwise a list of numbers. */
export type WireBytes = string | number[];

export function copyBytes(bytes: WireBytes | Uint8Array): Uint8Array<ArrayBuffer> {
  if (bytes.length === 0) return new Uint8Array(0);
  return (
    typeof bytes === "string" ? encoder.encode(bytes) : new Uint8Array(bytes)
  ) as Uint8Array<ArrayBuffer>;
}

export class Engine {
  readonly name: EngineName;
  readonly verify: Exports["verify"];
  readonly encode: (text: string) => Uint8Array;
  readonly #call: Exports["call"];
  // Workers with an old compatibility date have no FinalizationRegistry.
  readonly #owners =
    typeof FinalizationRegistry === "undefined"
      ? undefined
      : new FinalizationRegistry<number>((handle) => this.free(handle));

  constructor(name: EngineName, exports: Exports) {
    this.name = name;
    this.verify = exports.verify;
    this.encode = exports.encode ?? ((text) => encoder.encode(text));
    this.#call = exports.call;
  }

  /** Runs an operation that never blocks. */
  call<T>(operation: string, args: unknown, body = NO_BODY): T {
    return unwrap(this.#call(JSON.stringify({ [operation]: args }), body) as string);
  }

  /** Runs an operation that may block, off the event loop. */
  async callAsync<T>(operation: string, args: unknown, body = NO_BODY): Promise<T> {
    return unwrap(await this.#call(JSON.stringify({ [operation]: args }), body));
  }

  free(handle: number): void {
    this.call("free", handle);
  }

  /** Frees the engine's object once its owner has been collected. */
  tie(owner: object, handle: number): void {
    this.#owners?.register(owner, handle);
  }
}

/** Gives an answer's value, or throws its fault. */
export function unwrap<T>(text: string): T {
  const answer: { Ok: T } | { Err: Fault } = JSON.parse(text);
  if ("Err" in answer) throw errorFrom(answer.Err);
  return answer.Ok;
}
