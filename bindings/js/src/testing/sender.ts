import { once } from "node:events";
import { createServer, type RequestListener, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { bodyBytes, check, checkOptions, STRINGIFY_ADVICE } from "../arguments.js";
import type { Engine } from "../engine.js";
import { ConfigError } from "../errors.js";
import { Scheme, type SecretInput, secretContent } from "../settings.js";
import { nativeEngine } from "./native.js";
import {
  coreOptions,
  type EndpointChanges,
  type EndpointOptions,
  KINDS,
  type LogFilter,
  type Profile,
  type PublishOptions,
  type RunOptions,
  type SenderOptions,
  writeJson,
} from "./options.js";
import {
  type Attempt,
  type DeliveryRecord,
  type Endpoint,
  type Notice,
  readRecord,
} from "./records.js";

/**
 * Delivers events as a provider does, on a virtual clock unless `speed` is given. The methods that
 * send give promises, and leave the event loop free for a receiver in the same process.
 */
export class Sender {
  /** The profile's name. */
  readonly name: string;
  readonly #engine: Engine = nativeEngine();
  readonly #handle: number;
  readonly #servers: Server[] = [];

  constructor(profile: Profile, options: SenderOptions = {}) {
    const described = profile instanceof Scheme ? { name: profile.name, scheme: profile } : profile;
    const request = [writeJson(described ?? null), writeJson(coreOptions(options, KINDS.sender))];
    [this.#handle, this.name] = this.#engine.call<[number, string]>("newSender", request);
    this.#engine.tie(this, this.#handle);
  }

  /** The sender's clock in seconds, which starts at zero and moves only during a run. */
  get now(): number {
    return this.#call("now", []);
  }

  addEndpoint(url: string, options: EndpointOptions = {}): Endpoint {
    const { secret, next_secret, ...rest } = coreOptions(options, KINDS.endpoint);
    const secrets = [secret, next_secret].map((given) => optionalSecret(given as SecretInput));
    return this.#call("addEndpoint", [text("the URL", url), writeJson(rest), ...secrets]);
  }

  /** Adds a route of an Express app or another request listener, served on loopback until `close`. */
  async addApp(app: RequestListener, path = "/", options: EndpointOptions = {}): Promise<Endpoint> {
    check("the app", app, "a function");
    if (!text("the path", path).startsWith("/"))
      throw new ConfigError("the path must start with /");
    const server = createServer(app).listen(0, "127.0.0.1").unref();
    this.#servers.push(server);
    await once(server, "listening");
    const { port } = server.address() as AddressInfo;
    return this.addEndpoint(`http://127.0.0.1:${port}${path}`, options);
  }

  /** Changes the settings that are given. */
  updateEndpoint(id: string, changes: EndpointChanges): Endpoint {
    return this.#byId("updateEndpoint", id, writeJson(coreOptions(changes, KINDS.changes)));
  }

  /** Removes an endpoint. Its pending deliveries fail, and its log stays. */
  deleteEndpoint(id: string): void {
    this.#byId("deleteEndpoint", id);
  }

  /** Signs from now on with `secret`, or else the `nextSecret`, or else a new one. */
  rotateSecret(id: string, secret?: SecretInput): Endpoint {
    return this.#byId("rotateSecret", id, optionalSecret(secret));
  }

  /** Stops an endpoint by hand. Its pending deliveries fail, and new events pass it by. */
  pause(id: string): Endpoint {
    return this.#byId("pause", id);
  }

  /** Switches a stopped endpoint back on, for new events. */
  resume(id: string): Endpoint {
    return this.#byId("resume", id);
  }

  /** An endpoint as it now stands. */
  endpoint(id: string): Endpoint {
    return this.#byId("endpoint", id);
  }

  /** Every endpoint, oldest first. */
  endpoints(): Endpoint[] {
    return this.#call("endpoints", []);
  }

  /** Queues `data` in the provider's envelope, or exactly `body`, for each subscriber. */
  publish(event: string, data?: unknown, options: PublishOptions = {}): DeliveryRecord[] {
    const { body: _, ...rest } = coreOptions(options, KINDS.publish);
    const body =
      options.body === undefined
        ? undefined
        : bodyBytes(this.#engine, options.body, STRINGIFY_ADVICE);
    return this.#call(
      "publish",
      [text("the event", event), writeJson({ ...rest, data }), !!body],
      body,
    );
  }

  /** Queues the events that one occurrence raises, such as OpenEmail's `reply`. */
  publishSequence(name: string, data?: unknown): DeliveryRecord[] {
    return this.#call("publishSequence", [text("the name", name), writeJson({ data })]);
  }

  /** Queues a delivery again, with the same id and body and the next attempt number. */
  resend(id: string): DeliveryRecord {
    return this.#byId("resend", id);
  }

  /** Sends `webhook.test` to an endpoint at once. It is not retried, logged or counted. */
  async sendTest(id: string): Promise<Attempt> {
    const request = [this.#handle, { sendTest: [text("the id", id)] }];
    return readRecord(await this.#engine.callAsync("sender", request)) as Attempt;
  }

  /** Sends until nothing is pending. */
  run(options?: RunOptions): Promise<void> {
    return this.#drive(null, options);
  }

  /** Moves the clock on, sending what falls due up to and including the end. */
  async advance(seconds: number, options?: RunOptions): Promise<void> {
    check("seconds", seconds, "a finite number of seconds");
    await this.#drive(seconds, options);
  }

  /** Moves the clock on and sends nothing, as when the provider is down. */
  stall(seconds: number): void {
    check("seconds", seconds, "a finite number of seconds");
    this.#call("stall", [seconds]);
  }

  /** A delivery as it now stands. */
  delivery(id: string): DeliveryRecord {
    return this.#byId("delivery", id);
  }

  /** The log, newest first. */
  deliveries(filter: LogFilter = {}): DeliveryRecord[] {
    return this.#call("deliveries", [writeJson(coreOptions(filter, KINDS.filter))]);
  }

  /** An endpoint's latest attempts, newest first. */
  recentAttempts(endpointId: string, limit = 100): Attempt[] {
    check("limit", limit, "a whole number, zero or more");
    return this.#byId("recentAttempts", endpointId, limit);
  }

  /** The deliveries that were given up, newest first, if the profile keeps such a list. */
  deadLetters(): DeliveryRecord[] {
    return this.#call("deadLetters", []);
  }

  /** What the provider would have sent by e-mail, oldest first. */
  notices(): Notice[] {
    return this.#call("notices", []);
  }

  /** Releases the state file and stops serving apps. The log stays readable. */
  close(): void {
    this.#call("close", []);
    for (const server of this.#servers.splice(0)) server.close().closeAllConnections();
  }

  async #drive(seconds: number | null, options: RunOptions = {}): Promise<void> {
    checkOptions(options, { signal: "an object" });
    const { signal } = options;
    signal?.throwIfAborted();
    const interruption = this.#call<number>("newSwitch", []);
    const interrupt = () => this.#call("interrupt", [interruption]);
    try {
      signal?.addEventListener("abort", interrupt);
      await this.#engine.callAsync("sender", [this.#handle, { drive: [seconds, interruption] }]);
    } finally {
      this.#engine.free(interruption);
      signal?.removeEventListener("abort", interrupt);
    }
    signal?.throwIfAborted();
  }

  #byId<T>(method: string, id: string, ...args: unknown[]): T {
    return this.#call(method, [text("the id", id), ...args]);
  }

  #call<T>(method: string, args: unknown[], body?: Uint8Array): T {
    return readRecord(this.#engine.call("sender", [this.#handle, { [method]: args }], body)) as T;
  }
}

function text(name: string, value: string): string {
  check(name, value, "a string");
  return value;
}

function optionalSecret(secret: SecretInput): object | null {
  return secret === undefined ? null : secretContent(secret);
}
