import { check, checkOptions } from "./arguments.js";
import {
  type Answer,
  applyTo,
  type ClaimState,
  checkBackend,
  type Operation,
  type StoreBackend,
} from "./backend.js";
import { Engine } from "./engine.js";
import { addonEngine } from "./engines/native.js";
import { ConfigError } from "./errors.js";

export interface ClaimOptions {
  /** How long the claim outlives its worker, in seconds; 15 by default. */
  lease?: number | undefined;
}

/** One worker's hold on one event. Each method says whether the claim was still held. */
export interface Claim {
  /** Only an acquired claim can be renewed, completed or released. */
  readonly state: ClaimState;
  /** Starts the lease anew. */
  renew(): Promise<boolean>;
  /** Marks the event as handled. */
  complete(): Promise<boolean>;
  /** Gives the event up, so that a retry runs at once. */
  release(): Promise<boolean>;
}

/** A store that an engine has opened. */
class Opened {
  constructor(
    readonly engine: Engine,
    readonly handle: number,
  ) {
    engine.tie(this, handle);
  }

  async apply(operation: Operation): Promise<Answer> {
    const request = [this.handle, operation, Math.trunc(Date.now())];
    const answer = await this.engine.callAsync<string>("apply", request);
    return operation[0] === "claim"
      ? { state: answer as ClaimState }
      : { applied: answer === "true" };
  }
}

/** Where the record of handled events is kept. */
export class Store {
  /** @internal Each entry point's subclass sets it. */
  declare static readonly engine: Engine;
  readonly #engine: Engine;
  readonly #backend: StoreBackend | Opened;

  /** A store on a backend of your own. */
  constructor(backend: StoreBackend) {
    if (!(backend instanceof Opened)) checkBackend(backend);
    this.#engine = new.target.engine;
    this.#backend = backend;
  }

  /**
   * Opens `memory:` or, on the addon, `sqlite:///hooks.db`, `redis://…`, `rediss://…` or
   * `postgres://…`. A server is first contacted when the store is used.
   */
  static async open(url: string | undefined): Promise<Store> {
    if (url === undefined)
      throw new ConfigError("the store's URL is missing: is its variable set?");
    check("the store's URL", url, "a string");
    // biome-ignore lint/complexity/noThisInStatic: a subclass has another engine
    const engine = this?.engine;
    if (!engine) throw new TypeError("call it as `Store.open(url)`, not detached from Store");
    if (engine.name === "wasm" && url.trim() !== "memory:") throw needsAddon();
    const opened = new Opened(engine, engine.call("openStore", { url }));
    await engine.callAsync("openStore", { wait: opened.handle });
    return new this(opened as unknown as StoreBackend);
  }

  /** Tries to take an event. A Receiver does this, and all that follows, for you. */
  async claim(scope: string, key: string, options: ClaimOptions = {}): Promise<Claim> {
    checkRecord(scope, key);
    checkOptions(options, { lease: "a finite number of seconds" });
    const engine = this.#engine;
    const [handle, first] = engine.call<[number, Operation]>("newTicket", [
      scope,
      key,
      options.lease,
    ]);
    const ticket = { handle, last: Promise.resolve() as Promise<unknown> };
    engine.tie(ticket, handle);

    const perform = async (method: string): Promise<boolean> => {
      const operation = engine.call<Operation | null>("askTicket", [ticket.handle, method]);
      if (!operation) return false;
      const answer = await this.apply(operation);
      return engine.call("tellTicket", [ticket.handle, answer]);
    };
    // In turn, because a renewal that overtook a release would take the event again.
    const inTurn = (method: string) => () => {
      const result = ticket.last.then(() => perform(method));
      ticket.last = result.catch(() => {});
      return result;
    };
    const answer = (await this.apply(first)) as { state: ClaimState };
    engine.call("tellTicket", [ticket.handle, answer]);
    return {
      ...answer,
      renew: inTurn("renew"),
      complete: inTurn("complete"),
      release: inTurn("release"),
    };
  }

  /** Removes an event's record, so that a resend is handled again. Says whether there was one. */
  async forget(scope: string, key: string): Promise<boolean> {
    checkRecord(scope, key);
    const answer = await this.apply(this.#engine.call("forget", [scope, key]));
    return "applied" in answer && answer.applied;
  }

  /** @internal */
  apply(operation: Operation): Promise<Answer> {
    const backend = this.#backend;
    return backend instanceof Opened ? backend.apply(operation) : applyTo(backend, operation);
  }

  /** @internal The store's handle, if this engine opened it. */
  handleOn(engine: Engine): number | undefined {
    const backend = this.#backend;
    return backend instanceof Opened && backend.engine === engine ? backend.handle : undefined;
  }
}

/** @internal */
export function storeOn(engine: Engine, store: Store | StoreBackend): Store {
  if (store instanceof Store) return store;
  return new (class extends Store {
    static override readonly engine = engine;
  })(store);
}

function checkRecord(scope: string, key: string): void {
  check("the scope", scope, "a string");
  check("the key", key, "a string");
}

function needsAddon(): ConfigError {
  const addon = addonEngine();
  const cause = addon instanceof Engine ? 'import Store from "truehook"' : addon.message;
  return new ConfigError(
    "the WebAssembly engine has the store `memory:` and takes a store of your own. The others " +
      `need the native addon: ${cause}`,
  );
}
