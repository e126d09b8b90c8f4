import { type AnswerOf, type ArgumentsOf, copyBytes, type Engine } from "./engine.js";
import type { Part } from "./enums.js";
import type { Fetch } from "./fetching.js";
import { HeaderMap, type HeadersInput, packAll } from "./headers.js";
import { base64, fromUtf8 } from "./text.js";
import type { DeliveryFields, Event as WireEvent } from "./wire.js";

/** A part of a request that a signature can cover. */
export type Covered = Part;

/** A delivery as plain data, for a queue. */
export interface DeliveryData extends DeliveryFields {
  headers: Record<string, string>;
  /** Text, or base64 if the body is not UTF-8. */
  body: string;
  bodyEncoding: "utf8" | "base64";
}

/** A verifier, as its deliveries know it. It owns the engine's object. */
export interface Origin {
  readonly engine: Engine;
  readonly handle: number;
  readonly provider: string;
  readonly covers: readonly string[];
  readonly wrapsPayload: boolean;
  /** Whether its provider's keys come from a URL. */
  readonly fetches: boolean;
  readonly fetch: Fetch | undefined;
}

/** A request, as a delivery keeps it. */
export interface Received {
  readonly body: Uint8Array;
  /** As the host gave them. Absent if `packed` has them all. */
  readonly headers: HeadersInput | undefined;
  /** At least those that the scheme reads. */
  readonly packed: string;
}

/** What the engine has said of an event. The events of a batch share one, and read their fields on first use. */
interface Known extends Omit<WireEvent, "fields"> {
  fields?: DeliveryFields;
  inherited?: Pick<DeliveryFields, "scope" | "tenant">;
}

const PROOF = Symbol();

/** @internal For a request that the engine has just accepted: with the secret's index, or all that it read. */
export let deliveryOf: (origin: Origin, request: Received, event: number | Known) => Delivery;

/** A request whose signature and timestamp have been checked. Only a Verifier makes one. */
export class Delivery<Event = unknown> {
  readonly #origin: Origin;
  readonly #request: Received;
  readonly #secretIndex: number;
  readonly #event: Known | undefined;
  #fields: DeliveryFields | undefined;
  #names: Pick<DeliveryFields, "id" | "eventType"> | undefined;
  #headers: HeaderMap | undefined;
  #events: readonly Delivery[] | undefined;

  static {
    deliveryOf = (origin, request, event) => new Delivery(PROOF, origin, request, event);
  }

  private constructor(proof: symbol, origin: Origin, request: Received, event: number | Known) {
    if (proof !== PROOF) throw new TypeError("only a Verifier makes a Delivery");
    this.#origin = origin;
    this.#request = request;
    if (typeof event === "number") this.#secretIndex = event;
    else {
      this.#secretIndex = event.secretIndex;
      this.#event = event;
      this.#fields = event.fields;
    }
  }

  /** The provider's event, also where it is wrapped in a form or a signed token. Each call parses anew. */
  json<T = Event>(): T {
    const { engine, handle, wrapsPayload } = this.#origin;
    const payload = wrapsPayload ? engine.call("readPayload", handle, this.body) : null;
    if (payload === null) return JSON.parse(this.text());
    return JSON.parse(typeof payload === "string" ? payload : fromUtf8(Uint8Array.from(payload)));
  }

  /** The body as UTF-8 text. */
  text(): string {
    return fromUtf8(this.body);
  }

  /** The fields of a URL-encoded or multipart body. A value that is not UTF-8 is a Blob. */
  form(): FormData {
    const form = new FormData();
    for (const { name, value } of this.#read("readForm", this.#allHeaders())) {
      form.append(name, typeof value === "string" ? value : new Blob([Uint8Array.from(value)]));
    }
    return form;
  }

  /** The provider's name. */
  get provider(): string {
    return this.#origin.provider;
  }

  /** The bytes that were verified, not a copy; for one event of a batch, its part of them. */
  get body(): Uint8Array {
    return this.#request.body;
  }

  /** The publisher's own bytes, for SNS and Pub/Sub, whose `json()` is the envelope. Null elsewhere. */
  get message(): Uint8Array<ArrayBuffer> | null {
    const message = this.#read("readMessage", this.#request.packed);
    return message === null ? null : copyBytes(message);
  }

  /** The request's headers without credentials, named in any letter case. Unsigned unless `covers` says otherwise. */
  get headers(): ReadonlyMap<string, string> {
    this.#headers ??= new HeaderMap(
      this.#read("readHeaders", this.#allHeaders()).map(({ name, value }) => [name, value]),
    );
    return this.#headers;
  }

  /** The event's id, which retries keep. */
  get id(): string | null {
    return this.#readNames().id;
  }

  /** The event's type, such as "invoice.paid". */
  get eventType(): string | null {
    return this.#readNames().eventType;
  }

  /** When this attempt was signed, in Unix seconds. */
  get timestamp(): number | null {
    return this.#readFields().timestamp;
  }

  /** When the event happened, in Unix seconds. Two events can share a time. */
  get occurredAt(): number | null {
    return this.#readFields().occurredAt;
  }

  /** The number of this attempt, as the provider counts. */
  get attempt(): number | null {
    return this.#readFields().attempt;
  }

  /** The idempotency key. Inside a handler it is the one that the event is recorded under. */
  get key(): string | null {
    return this.#readFields().key;
  }

  /** Inside a handler, the scope that the event is recorded under. */
  get scope(): string | null {
    return this.#readFields().scope;
  }

  /** The name of the tenant whose secret matched. */
  get tenant(): string | null {
    return this.#readFields().tenant;
  }

  /** Which of the secrets matched, counted from 0. */
  get secretIndex(): number {
    return this.#secretIndex;
  }

  /** What the signature covers. */
  get covers(): ReadonlySet<Covered> {
    return new Set((this.#event ?? this.#origin).covers as Covered[]);
  }

  /** Whether the body holds a list of events, each with an id of its own. */
  get isBatch(): boolean {
    return this.events[0] !== this;
  }

  /** One Delivery for each event of a batch; otherwise just this one. */
  get events(): readonly Delivery[] {
    this.#events ??= Object.freeze(this.#readBatch() ?? [this]);
    return this.#events;
  }

  /** Plain data with the body, to hand to a queue. It does not turn back into a Delivery. */
  toJSON(): DeliveryData {
    const data = { ...this.#readFields(), headers: Object.fromEntries(this.headers) };
    try {
      return { ...data, body: this.text(), bodyEncoding: "utf8" };
    } catch {
      return { ...data, body: base64(this.body), bodyEncoding: "base64" };
    }
  }

  /** What `console.log` shows: neither the body nor the headers. */
  [Symbol.for("nodejs.util.inspect.custom")](): string {
    const { provider, id, eventType } = this;
    return `Delivery ${JSON.stringify({ provider, id, eventType })}`;
  }

  #readNames(): Pick<DeliveryFields, "id" | "eventType"> {
    const known = this.#fields ?? this.#names;
    if (known) return known;
    if (this.#event?.isBatchEvent) return this.#readFields();
    const { engine, handle } = this.#origin;
    const both = engine.exports.idAndType(handle, this.body, this.#request.packed);
    if (!both) return this.#readFields();
    const middle = both.indexOf("\0");
    this.#names = { id: both.slice(0, middle) || null, eventType: both.slice(middle + 1) || null };
    return this.#names;
  }

  #readFields(): DeliveryFields {
    this.#fields ??= Object.assign(
      this.#read("readFields", this.#request.packed),
      this.#event?.inherited,
    );
    return this.#fields;
  }

  #readBatch(): Delivery[] | undefined {
    const batch = !this.#event?.isBatchEvent && this.#read("readEvents", this.#request.packed);
    if (!batch) return undefined;
    const { scope = null, tenant = null } = this.#event?.fields ?? {};
    const known = {
      secretIndex: this.#secretIndex,
      covers: [...this.covers],
      headers: null,
      isBatchEvent: true,
      inherited: { scope, tenant },
    };
    const bodies = copyBytes(batch.bodies);
    let end = 0;
    return batch.lengths.map((length) => {
      end += length;
      const body = bodies.subarray(end - length, end);
      return deliveryOf(this.#origin, { ...this.#request, body }, known);
    });
  }

  #allHeaders(): string {
    const { headers, packed } = this.#request;
    return headers ? packAll(headers) : packed;
  }

  #read<Name extends "readFields" | "readEvents" | "readHeaders" | "readMessage" | "readForm">(
    name: Name,
    headers: string,
  ): AnswerOf<Name> {
    const { engine, handle } = this.#origin;
    const request: ArgumentsOf<"readFields"> = {
      verifier: handle,
      headers: headers.toWellFormed(),
      isBatchEvent: this.#event?.isBatchEvent ?? false,
    };
    return engine.call(name, request as ArgumentsOf<Name>, this.body);
  }
}
