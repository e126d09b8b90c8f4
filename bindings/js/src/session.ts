// The one loop that drives `handle`, `accept`, `once`, a worker and `drain`. The engine decides each step.
import { typeName } from "./arguments.js";
import { type Delivery, deliveryOf, type Origin, type Received } from "./delivery.js";
import { type Answer, copyBytes, type Given, unwrap } from "./engine.js";
import type { Outcome } from "./enums.js";
import { errorFrom, messageOf } from "./errors.js";
import { type EventLoop, RESUME } from "./event-loop.js";
import { FETCHED, fetchBody } from "./fetching.js";
import { type AnyHandler, finished, type ReplyReader, resultOf } from "./handler.js";
import type { HostedStore, WaitUntil } from "./hosted.js";
import { contain, type Logger, log } from "./logger.js";
import { reportError } from "./monitoring.js";
import type { Observer, WebhookResponse } from "./report.js";
import type * as wire from "./wire.js";

/** Names an event's key or its entity. */
export type Namer = (delivery: Delivery) => string | null | Promise<string | null>;

/** What the sessions of one receiver, inbox or store share. */
export interface Host {
  loop: EventLoop;
  hosted: HostedStore | undefined;
  logger: Logger;
  origin?: Origin;
  key?: Namer | undefined;
  orderBy?: Namer | undefined;
  observer?: Observer | undefined;
}

/** What belongs to one session. */
export interface Work {
  /** A router's handlers, or just the one. */
  handlers: readonly AnyHandler[];
  request?: Received;
  /** The framework's arguments, for the handler. */
  extras?: readonly unknown[] | undefined;
  readReply?: ReplyReader | undefined;
  waitUntil?: WaitUntil | undefined;
  /** An idle worker does not keep the process alive. */
  isWorker?: boolean;
  /** What was thrown before the session began, under the number 0. */
  thrown?: unknown[];
}

type RequestStep = Exclude<wire.Step, { kind: "verified" }>;

const RETURNED = '"returned"';
const input = (value: Given<wire.Input>) => JSON.stringify(value);

/** Most requests end with the same response as the last, which then need not be parsed again. */
let lastResponse: { answer: string; step: wire.Step } | undefined;

function stepOf(answer: string): wire.Step {
  if (answer === lastResponse?.answer) return lastResponse.step;
  const step = unwrap<wire.Step>(answer);
  if (step.kind === "respond" && step.response.body === "") lastResponse = { answer, step };
  return step;
}

export class Session {
  readonly task: number;
  readonly #host: Host;
  readonly #work: Work;
  /** The engine knows these by their places. */
  #thrown: unknown[] | undefined;
  #inputBody: Uint8Array | undefined;

  constructor(host: Host, work: Work) {
    this.task = host.loop.openTask();
    this.#host = host;
    this.#work = work;
    this.#thrown = work.thrown;
  }

  /** Takes the task's first answer. Gives a request's response, or a worker's number of runs. */
  async run(first: Answer): Promise<WebhookResponse | number> {
    const { loop, hosted } = this.#host;
    const { task } = this;
    const pump = hosted?.pump(this.#work.waitUntil);
    try {
      for (let answer = first; ; ) {
        answer ??= await loop.waitFor(task, {
          pump,
          keepsAlive: !this.#work.isWorker,
          fetches: this.#host.origin?.fetches,
        });
        const step = stepOf(answer) as RequestStep;
        if (step.kind === "respond") return this.#response(step.response);
        if (step.kind === "finished") return step.runs;
        pump?.run();
        let result = this.#carryOut(step);
        if (typeof result !== "string") result = await result;
        answer = loop.exports.advance(loop.handle, task, result, this.#inputBody);
        this.#inputBody = undefined;
      }
    } finally {
      pump?.end();
      loop.closeTask(task);
    }
  }

  /** Gives the engine's next input. */
  #carryOut(
    step: Exclude<RequestStep, { kind: "respond" | "finished" }>,
  ): string | Promise<string> {
    switch (step.kind) {
      case "handle":
        return this.#handle(step.event, step.route ?? 0);
      case "key":
        return this.#name("the key function", this.#host.key as Namer, step.event);
      case "order":
        return this.#name("orderBy", this.#host.orderBy as Namer, step.event);
      case "work":
        return this.#doWork();
      case "fetch":
        return this.#fetch(step);
      case "log":
        this.#log(step.line);
        return RESUME;
      case "report":
        this.#report(step.report);
        return RESUME;
    }
  }

  #handle(event: wire.Event, route: number): string | Promise<string> {
    const { handlers, extras = [] } = this.#work;
    try {
      const returned = (handlers[route] as AnyHandler)(this.#delivery(event), ...extras);
      if (returned === undefined) return RETURNED;
      return this.#judge(returned).catch((error) => this.#failed(error));
    } catch (error) {
      return this.#failed(error);
    }
  }

  async #judge(returned: unknown): Promise<string> {
    const value = await finished(returned);
    if (value === undefined) return RETURNED;
    const result = await resultOf(this.#work.readReply?.(value) ?? value);
    if (typeof result === "string") return input(result);
    this.#inputBody = result.body;
    const headers = result.headers.map(([name, value]) => ({ name, value }));
    return input({ replied: { status: result.status, headers } });
  }

  async #name(what: string, namer: Namer, event: wire.Event): Promise<string> {
    try {
      const name = await namer(this.#delivery(event));
      if (name === null || (typeof name === "string" && name.isWellFormed())) {
        return input({ named: name });
      }
      // `undefined` is a misspelt field more often than a wish to go without.
      throw new TypeError(`${what} must return valid text or null, not this ${typeName(name)}`);
    } catch (error) {
      return this.#failed(error);
    }
  }

  async #fetch(step: Extract<wire.Step, { kind: "fetch" }>): Promise<string> {
    try {
      this.#inputBody = await fetchBody(this.#host.origin?.fetch, step);
      return FETCHED;
    } catch (error) {
      return this.#threw(error);
    }
  }

  /** For `once`, whose caller gets the error. */
  async #doWork(): Promise<string> {
    try {
      return await this.#judge((this.#work.handlers[0] as () => unknown)());
    } catch (error) {
      return this.#threw(error);
    }
  }

  #failed(error: unknown): string {
    reportError(error);
    return this.#threw(error);
  }

  #threw(error: unknown): string {
    // A worker lives long, and needs only its latest error.
    if (!this.#thrown || !this.#work.request) this.#thrown = [];
    return input({ threw: { message: messageOf(error), handle: this.#thrown.push(error) - 1 } });
  }

  #delivery(event: wire.Event): Delivery {
    const { loop, origin } = this.#host;
    const { request } = this.#work;
    if (request && !event.isBatchEvent) return deliveryOf(origin as Origin, request, event);
    const body = loop.exports.eventBody(loop.handle, this.task);
    const { headers, packed } = request ?? { headers: undefined, packed: event.headers ?? "" };
    return deliveryOf(origin as Origin, { body, headers, packed }, event);
  }

  #response({ status, headers, body, outcome, isSuccess, error }: wire.Response): WebhookResponse {
    return {
      status,
      headers: headers.map(({ name, value }) => [name, value]),
      body: copyBytes(body),
      outcome: outcome as Outcome,
      isSuccess,
      error: error && this.#errorOf(error),
    };
  }

  #log({ isError, message, cause }: wire.LogLine): void {
    const error = cause && this.#errorOf(cause);
    // Only the application's own errors have a stack trace that is worth printing.
    const own = cause?.kind === "thrown" ? error : (error as Error | null)?.cause;
    log(this.#host.logger, isError ? "error" : "warn", message, own);
  }

  #report(report: wire.Report): void {
    const { observer, logger } = this.#host;
    const error = report.error && this.#errorOf(report.error);
    contain(
      () => observer?.({ ...report, outcome: report.outcome as Outcome, error }),
      (cause) => log(logger, "warn", `the observer failed: ${messageOf(cause)}`, cause),
    );
  }

  #errorOf(fault: wire.Fault): unknown {
    if (fault.handle !== null) return this.#thrown?.[fault.handle];
    const own = this.#host.hosted?.lastError;
    return fault.kind === "store" && own?.message === fault.message ? own : errorFrom(fault);
  }
}
