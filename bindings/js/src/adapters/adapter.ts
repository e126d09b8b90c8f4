// What the adapters share: from a framework's request to the answer of a receiver or an inbox.
import { check, checkOptions, type Kinds, typeName } from "../arguments.js";
import type { Unread } from "../endpoint.js";
import { ConfigError } from "../errors.js";
import { type AnyHandler, checkFunction, type Handler, type ReplyReader } from "../handler.js";
import type { HeadersInput } from "../headers.js";
import type { WaitUntil } from "../hosted.js";
import { Inbox } from "../inbox.js";
import { Receiver } from "../receiver.js";
import type { WebhookResponse } from "../report.js";
import { Router, type RouterOf, routingOf } from "../router.js";
import { Tenant } from "../tenant.js";
import { Verifier } from "../verifier.js";

type OfRequest<T, Args extends unknown[]> = (...args: Args) => T | Promise<T>;

/** A value, or a function of the framework's arguments that gives one. */
type PerRequest<T, Args extends unknown[]> = T | OfRequest<T, Args>;

/** A receiver, a promise of one, or a function that picks one for each request. */
export type ReceiverSource<Args extends unknown[]> = PerRequest<Receiver, Args> | Promise<Receiver>;

/** An inbox, a promise of one, or a function that picks one for each request. */
export type InboxSource<Args extends unknown[]> = PerRequest<Inbox, Args> | Promise<Inbox>;

/** A handler or a router, which is also given the framework's arguments. */
export type WebhookHandler<Args extends unknown[]> = Handler<Args> | RouterOf<Args>;

export interface InboxWebhookOptions<Args extends unknown[]> {
  /** The endpoint's public URL, for providers that sign it. Forwarded headers are never trusted. */
  url?: PerRequest<string, Args> | undefined;
  /** For a `Verifier.perTenant`: looks up whose request this is, or gives null if that is unknown. */
  tenant?: OfRequest<Tenant | null | undefined, Args> | undefined;
}

export interface WebhookOptions<Args extends unknown[]> extends InboxWebhookOptions<Args> {
  /** Replaces the receiver's scope. */
  scope?: PerRequest<string, Args> | undefined;
}

/** @internal */
export type Read = Uint8Array | Unread;

/** @internal */
export interface Incoming {
  headers: HeadersInput;
  method: string | undefined;
  query: string;
  /** The body, or a function that reads at most so many bytes of it. */
  body: Read | ((limit: number) => Read | Promise<Read>);
  /** The `Content-Length` header. */
  declaredLength?: string | undefined;
  waitUntil?: WaitUntil;
  /** Whether something else has sent an answer. */
  isAnswered?(): boolean;
}

/** @internal */
export interface Framework {
  /** Names the handler's, where the framework fixes them. */
  parameters?: string[];
  readReply?: ReplyReader;
  /** The error for an inbox with workers, where those cannot run. */
  noWorkers?: string;
}

const OPTIONS: Kinds<WebhookOptions<unknown[]>> = {
  url: "a string or a function",
  scope: "a string or a function",
  tenant: "a function",
};

const SMALL_BODY = 16 * 1024;

const ANSWERED =
  "the handler, or middleware such as a timeout, sent a response before truehook did. " +
  "If it was a 2xx, a failed event will not be retried: return a reply instead";

/** @internal */
export class Adapter {
  readonly #source: unknown;
  readonly #handler: unknown;
  readonly #options: WebhookOptions<unknown[]>;
  readonly #readReply: ReplyReader | undefined;
  readonly #noWorkers: string | undefined;
  /** The source, once it is known to be always the same. */
  #endpoint: Receiver | Inbox | undefined;
  readonly #ready: Promise<unknown> | undefined;

  /** Takes the arguments of `webhook`: a receiver and a handler, or an inbox; and then options. */
  constructor({ parameters, readReply, noWorkers }: Framework, [source, ...rest]: unknown[]) {
    const hasHandler = typeof rest[0] === "function" || rest[0] instanceof Router;
    const [handler, options = {}] = hasHandler ? rest : [undefined, ...rest];
    this.#source = source;
    this.#handler = handler;
    this.#options = options as WebhookOptions<unknown[]>;
    this.#readReply = readReply;
    this.#noWorkers = noWorkers;
    if (source instanceof Receiver && !hasHandler) checkFunction("the handler", rest[0]);
    checkOptions(this.#options, OPTIONS);
    if (hasHandler)
      checkHandlers(handler instanceof Router ? handler.handlers : [handler], parameters);

    if (typeName(source) === "Promise") {
      // Nothing awaits it before the first request, and an unhandled rejection ends the process.
      this.#ready = (source as Promise<unknown>)
        .then((endpoint) => {
          this.#endpoint = this.#check(endpoint);
        })
        .catch((error) => {
          console.error(
            "truehook: the receiver could not be created, so every request will fail",
            error,
          );
        });
    } else if (typeof source !== "function") this.#endpoint = this.#check(source);
  }

  /** The inbox, if there is one and it is the same for every request. */
  async inbox(): Promise<Inbox | undefined> {
    await this.#ready;
    return this.#endpoint instanceof Inbox ? this.#endpoint : undefined;
  }

  async handle(incoming: Incoming, args: unknown[]): Promise<WebhookResponse> {
    const { headers, method, query, waitUntil } = incoming;
    const options = this.#options;
    const endpoint = this.#endpoint ?? this.#check(await resolve(this.#source, args));
    const packed = endpoint.pack(headers);
    let { body } = incoming;
    if (typeof body === "function") {
      // Screening costs more than it can save on a small body, unless it also saves a lookup.
      const isSmall = Number(incoming.declaredLength) <= SMALL_BODY && !options.tenant;
      const limit = isSmall ? endpoint.verifier.maxBody : endpoint.screen(packed);
      if (typeof limit !== "number") return limit;
      body = await body(limit);
    }
    if (typeof body === "string" || "consumed" in body) return endpoint.unread(body);

    let tenant: unknown;
    try {
      tenant = options.tenant?.(...args);
      if (tenant && !(tenant instanceof Tenant)) tenant = await tenant;
      checkTenant(tenant);
    } catch (error) {
      return endpoint.lookupFailed(error);
    }
    const url = options.url && text("url", await resolve(options.url, args));
    // Falling back on the shared scope would let one customer's event pass for another's.
    const scope = options.scope && text("scope", await resolve(options.scope, args));

    const request = { body: endpoint.verifier.bytes(body), headers, packed };
    const given = { url, method, query, scope, tenant };
    if (endpoint instanceof Inbox) {
      endpoint.startOnce();
      return endpoint.answer(endpoint.workOn(request), given);
    }
    const { handlers, routes } = routingOf(this.#handler, endpoint.verifier.origin.engine);
    const work = { handlers, request, extras: args, readReply: this.#readReply, waitUntil };
    const answer = await endpoint.answer(work, given, routes);
    if (incoming.isAnswered?.()) endpoint.log("error", ANSWERED);
    return answer;
  }

  #check(endpoint: unknown): Receiver | Inbox {
    if (!(endpoint instanceof Receiver || endpoint instanceof Inbox)) {
      const found = endpoint instanceof Verifier ? "a Verifier" : typeName(endpoint);
      throw new TypeError(
        `webhook takes a \`new Receiver(verifier, store, { scope })\` or an Inbox, not ${found}`,
      );
    }
    if (endpoint instanceof Receiver && !this.#handler) {
      throw new TypeError("a receiver needs a handler: `webhook(receiver, handler)`");
    }
    if (endpoint instanceof Inbox && (this.#handler || this.#options.scope)) {
      throw new TypeError("an inbox has its own handler and scope: `webhook(inbox)`");
    }
    if (this.#noWorkers && endpoint instanceof Inbox && endpoint.workers > 0) {
      throw new ConfigError(this.#noWorkers);
    }
    checkNeeds(endpoint.verifier, this.#options);
    if (endpoint instanceof Inbox) endpoint.readReply ??= this.#readReply;
    return endpoint;
  }
}

/** Without these, every request would fail. */
function checkNeeds(verifier: Verifier, { url, tenant }: WebhookOptions<unknown[]>): void {
  if (verifier.isPerTenant && !tenant) {
    throw new ConfigError(
      "a `Verifier.perTenant` needs each request's tenant: pass `{ tenant: (request) => … }` to `webhook`",
    );
  }
  if (tenant && !verifier.isPerTenant) {
    throw new ConfigError(
      "the `tenant` option needs a verifier made by `Verifier.perTenant(provider)`",
    );
  }
  if (!url && verifier.scheme.signsUrl) {
    throw new ConfigError(
      `${verifier.provider} signs the URL, so pass the public one to \`webhook\`: ` +
        '`{ url: "https://hooks.example/path" }`',
    );
  }
}

function checkHandlers(handlers: readonly unknown[], parameters: string[] | undefined): void {
  for (const handler of handlers) {
    checkFunction("the handler", handler);
    // One that waits to call `next` or a callback would return, and so succeed, before its work is done.
    if (parameters && (handler as AnyHandler).length > parameters.length) {
      throw new TypeError(
        `the handler gets (${parameters.join(", ")}), and no response, next or callback: ` +
          "return when the work is done, or throw to have the event sent again",
      );
    }
  }
}

function checkTenant(tenant: unknown): asserts tenant is Tenant | null | undefined {
  if (tenant === null || tenant === undefined || tenant instanceof Tenant) return;
  throw new TypeError(
    `the tenant lookup must give \`new Tenant(name, secret)\` or null, not ${typeName(tenant)}`,
  );
}

function resolve(value: unknown, args: unknown[]): unknown {
  return typeof value === "function" ? value(...args) : value;
}

function text(name: string, value: unknown): string {
  check(name, value, "a string");
  return value as string;
}
