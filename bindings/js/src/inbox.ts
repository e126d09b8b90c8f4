import { type Body, checkOptions, type Kinds, typeName } from "./arguments.js";
import type { Received } from "./delivery.js";
import {
  ACCEPT_OPTIONS,
  type AcceptOptions,
  checkSetUp,
  Endpoint,
  RECEIVER_OPTIONS,
  type ReceiverOptions,
} from "./endpoint.js";
import { ConfigError } from "./errors.js";
import { checkFunction, type Handler, type ReplyReader } from "./handler.js";
import { type HeadersInput, reusable } from "./headers.js";
import type { WebhookResponse } from "./report.js";
import { type RouterOf, type Routing, routingOf } from "./router.js";
import { type Namer, Session, type Work } from "./session.js";
import { Store } from "./store.js";
import {
  type EventFilter,
  filterArgument,
  type StoredEvent,
  storedEvent,
} from "./stored-events.js";
import type { Verifier } from "./verifier.js";
import { Workers } from "./workers.js";

export interface InboxOptions extends ReceiverOptions {
  /** Whose events these are, such as the service's name. */
  scope: string;
  /** How many events this process runs at once; 8 by default. With 0 it only accepts, or works through `drain`. */
  workers?: number | undefined;
  /** The seconds to wait before each retry. By default they grow from seconds to hours, over about three days. */
  retries?: readonly number[] | undefined;
  /** Names an event's entity, such as a subscription. One entity's events never run at the same time. */
  orderBy?: Namer | undefined;
}

export interface StopOptions {
  /** How many seconds to wait for the events that are running; 25 by default. */
  timeout?: number | undefined;
}

const INBOX_OPTIONS: Kinds<InboxOptions> = {
  ...RECEIVER_OPTIONS,
  workers: "a whole number, zero or more",
  retries: "a list of numbers of seconds",
  orderBy: "a function",
};

/** Answers once an event is on disk, and runs the handler afterwards, with retries. */
export class Inbox extends Endpoint {
  readonly store: Store;
  /** @internal An adapter sets it, so that its framework's replies count here too. */
  readReply: ReplyReader | undefined;
  readonly #routing: Routing;
  readonly #workers: Workers;

  /** The store is SQLite or PostgreSQL, or memory for tests. */
  constructor(
    verifier: Verifier,
    store: Store,
    handler: Handler | RouterOf<[]>,
    options: InboxOptions,
  ) {
    const given = options ?? {};
    checkSetUp(verifier, given, INBOX_OPTIONS);
    const { engine } = verifier.origin;
    if (engine.name !== "native") {
      throw new ConfigError("an inbox needs the native addon, and this verifier is on WebAssembly");
    }
    if (!(store instanceof Store)) {
      throw new TypeError(`an inbox takes \`await Store.open(url)\`, not ${typeName(store)}`);
    }
    const routing = routingOf(handler, engine);
    const { workers, retries, orderBy } = given;
    if (orderBy) checkFunction("orderBy", orderBy);
    super(verifier, store, given, (loop, { config, ...parts }) =>
      loop.call("newInbox", {
        ...parts,
        store: parts.store as number,
        routes: routing.routes,
        config: { receiver: config, workers, retries, hasOrderBy: orderBy !== undefined },
      }),
    );
    this.store = store;
    this.#routing = routing;
    const { loop } = this.host;
    this.#workers = new Workers({
      loop,
      count: this.facts.workers,
      run: () => this.#run("worker"),
      allow: (isWorking) => engine.call("setWorking", { inbox: this.facts.handle, isWorking }),
      warn: (message) => this.log("warn", message),
    });
  }

  /** Verifies a request and saves its events. It starts the workers, unless they have been stopped. */
  async accept(
    body: Body,
    headers: HeadersInput,
    options: AcceptOptions = {},
  ): Promise<WebhookResponse> {
    checkOptions(options, ACCEPT_OPTIONS);
    // A copy: a key function may run later, when the caller has used its buffer again.
    const bytes = this.verifier.origin.engine.toBytes(this.verifier.bytes(body));
    const kept = reusable(headers);
    const request = { body: bytes, headers: kept, packed: this.pack(kept) };
    this.startOnce();
    return this.answer(this.workOn(request), options);
  }

  /** Starts this process's workers. They stop on SIGTERM and SIGINT, and do not keep the process alive. */
  start(): void {
    this.#workers.start();
  }

  /** Stops the workers, and waits for the events that they are running. Says whether those all finished. */
  async stop(options: StopOptions = {}): Promise<boolean> {
    checkOptions(options, { timeout: "a number of seconds, zero or more" });
    return this.#workers.stop(options.timeout);
  }

  /** Runs the workers until `stop`, SIGTERM or SIGINT, and keeps the process alive meanwhile. */
  async work(): Promise<void> {
    if (this.facts.workers === 0) throw new ConfigError("work() needs `workers` to be 1 or more");
    return this.#workers.work();
  }

  /** Runs the events that are due now, one at a time, and gives the number of runs. */
  async drain(): Promise<number> {
    const last = await this.#run("drain");
    if (typeof last === "number") return last;
    throw last.error;
  }

  /** The stored events that match, newest first. */
  async events(filter: EventFilter = {}): Promise<StoredEvent[]> {
    const selection = { inbox: this.facts.handle, filter: filterArgument(filter) };
    return (await this.host.loop.request("events", selection)).map(storedEvent);
  }

  /** Makes the events that match run again, and gives their number. */
  async replay(filter: EventFilter = {}): Promise<number> {
    const selection = { inbox: this.facts.handle, filter: filterArgument(filter) };
    return this.host.loop.request("replay", selection);
  }

  /** @internal */
  get workers(): number {
    return this.facts.workers;
  }

  /** @internal Starts the workers, unless they have been started or stopped before. */
  startOnce(): void {
    this.#workers.startOnce();
  }

  /** @internal The handler runs during a request if the store is down and the provider never retries. */
  workOn(request: Received): Work & { request: Received } {
    return { handlers: this.#routing.handlers, readReply: this.readReply, request };
  }

  #run(kind: "worker" | "drain"): Promise<WebhookResponse | number> {
    const readReply = (value: unknown) => this.readReply?.(value);
    const work = { handlers: this.#routing.handlers, readReply, isWorker: kind === "worker" };
    const session = new Session(this.host, work);
    return session.run(this.host.loop.start(session.task, kind, this.facts.handle));
  }
}
