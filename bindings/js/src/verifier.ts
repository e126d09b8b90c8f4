import { type Body, bodyBytes, checkOptions, clock, type Kinds, typeName } from "./arguments.js";
import { type Delivery, deliveryOf, type Origin, type Received } from "./delivery.js";
import { copyBytes, type Engine, type Given, NEEDS_FETCH, unwrap } from "./engine.js";
import type { Cause, ProviderName } from "./enums.js";
import { type Fetch, verifyFetching } from "./fetching.js";
import type { Finding } from "./finding.js";
import { HeaderPacker, type HeadersInput, packAll, reusable } from "./headers.js";
import {
  type Expect,
  fieldsArgument,
  type Provider,
  providerArgument,
  rootArgument,
  Scheme,
  Secret,
  type Secrets,
  secretsArgument,
} from "./settings.js";
import { Tenant } from "./tenant.js";
import type * as wire from "./wire.js";

export interface VerifierOptions {
  /** How far a timestamp may be from the clock, in seconds, in place of the provider's own. */
  tolerance?: number | undefined;
  /** Accepts an authentic request however old it is, so a captured one can be replayed for ever. */
  dangerouslyIgnoreTimestamp?: boolean | undefined;
  /** The limit on a body, in bytes, in place of 32 MiB. */
  maxBody?: number | undefined;
  /** Whom a request must be for. A provider that signs with its own keys needs it. */
  expect?: Expect | undefined;
  /** What the provider's key service asks for, such as Plaid's `client_id` and `secret`. */
  credentials?: { readonly [name: string]: string | undefined } | undefined;
  /** PEM certificates in place of the built-in root, for tests. */
  roots?: readonly (string | Uint8Array)[] | undefined;
  /** Replaces the HTTPS client that fetches keys, for proxies and tests. */
  fetch?: Fetch | undefined;
}

export interface RequestOptions {
  /** The public URL that the provider called, for schemes that sign it. */
  url?: string | undefined;
  /** The request's method, if it is not POST. */
  method?: string | undefined;
  /** The time in Unix seconds, in place of the clock's. */
  now?: number | undefined;
}

export interface VerifyOptions extends RequestOptions {
  /** For a `Verifier.perTenant`: whose request this is. With none, it is rejected as a wrong signature is. */
  tenant?: Tenant | null | undefined;
}

const VERIFIER_OPTIONS: Kinds<VerifierOptions> = {
  tolerance: "a number of seconds, zero or more",
  dangerouslyIgnoreTimestamp: "a boolean",
  maxBody: "a whole number, zero or more",
  expect: "checked later",
  credentials: "checked later",
  roots: "checked later",
  fetch: "a function",
};

/** @internal */
export const REQUEST_OPTIONS: Kinds<RequestOptions> = {
  url: "a string",
  method: "a string",
  now: "a number of seconds, zero or more",
};

/** @internal */
export const VERIFY_OPTIONS: Kinds<VerifyOptions> = { ...REQUEST_OPTIONS, tenant: "checked later" };

/** Stands for the secrets of a verifier that has none of its own. */
const PER_TENANT = Symbol();

/** Checks one provider's requests. Build it once: its keys are prepared ahead. */
export class Verifier {
  /** @internal Each entry point's subclass sets it. */
  declare static readonly engine: Engine;
  /** @internal Likewise. */
  declare static readonly Scheme: typeof Scheme;
  #given: Provider;
  readonly #origin: Origin;
  readonly #withoutRefresh: number;
  readonly #packer: HeaderPacker;
  /** The provider's name. */
  readonly provider: string;
  /** The tolerance in seconds; null if the provider signs no time, or it is ignored. */
  readonly tolerance: number | null;
  /** The limit on a body, in bytes. */
  readonly maxBody: number;
  /** Whether it was made by `perTenant`. */
  readonly isPerTenant: boolean;

  /** `secret` is one secret, or `[new, old]` while rotating. A wrong configuration throws ConfigError. */
  constructor(provider: Provider, secret: Secrets, options?: VerifierOptions);
  /** For a provider that signs with its own keys: `new Verifier("aws-sns", { expect: { topic_arn } })`. */
  constructor(provider: Provider, options?: VerifierOptions);
  constructor(provider: Provider, second?: Secrets | VerifierOptions, third?: VerifierOptions) {
    const hasNoSecret = !third && typeName(second) === "Object" && !(second instanceof Secret);
    const secret = (hasNoSecret ? undefined : second) as Secrets;
    const options = (hasNoSecret ? second : third === undefined ? {} : third) as VerifierOptions;
    checkOptions(options, VERIFIER_OPTIONS);
    const engine = new.target.engine;
    const { tolerance, maxBody, dangerouslyIgnoreTimestamp = false, roots, fetch } = options;
    this.isPerTenant = (secret as unknown) === PER_TENANT;
    this.#given = provider;
    const facts = engine.call("newVerifier", {
      provider: providerArgument(provider),
      secrets: this.isPerTenant ? null : secretsArgument(secret ?? []),
      config: {
        tolerance,
        maxBody,
        dangerouslyIgnoreTimestamp,
        expect: fieldsArgument("expect", options.expect),
        credentials: fieldsArgument("credentials", options.credentials),
        roots: roots === undefined ? null : [roots].flat().map(rootArgument),
        hasFetch: fetch !== undefined,
      },
    });
    const { handle, covers, wrapsPayload, fetches } = facts;
    this.#origin = {
      engine,
      handle,
      provider: facts.provider,
      covers,
      wrapsPayload,
      fetches,
      fetch,
    };
    engine.tie(this.#origin, handle);
    if (facts.withoutRefresh !== null) engine.tie(this, facts.withoutRefresh);
    this.#withoutRefresh = facts.withoutRefresh ?? handle;
    this.#packer = new HeaderPacker(facts.headerNames);
    this.provider = facts.provider;
    this.tolerance = facts.tolerance;
    this.maxBody = facts.maxBody;
  }

  /** A verifier with no secret of its own: each request comes with its `tenant`. */
  static perTenant(provider: Provider, options?: VerifierOptions): Verifier {
    return new this(provider, PER_TENANT as unknown as Secrets, options);
  }

  /** How the provider signs. */
  get scheme(): Scheme {
    if (this.#given instanceof Scheme) return this.#given;
    this.#given = (this.constructor as typeof Verifier).Scheme.provider(this.#given);
    return this.#given;
  }

  /**
   * Returns the Delivery, or throws VerificationError. `body` is the raw bytes as they arrived.
   * It cannot wait for a key to be fetched: for such providers, use `verifyAsync`.
   */
  verify(body: Body, headers: HeadersInput, options?: VerifyOptions): Delivery {
    const request = this.#receive(body, headers);
    return this.#delivery(request, this.#check(this.#withoutRefresh, request, options));
  }

  /** `verify`, which also fetches the provider's key if it has to. */
  async verifyAsync(body: Body, headers: HeadersInput, options?: VerifyOptions): Promise<Delivery> {
    const request = this.#receive(body, headers);
    const result = this.#check(this.#origin.handle, request, options);
    if (result !== NEEDS_FETCH) return this.#delivery(request, result);
    const origin = this.#origin;
    // A copy: the caller may use its buffer again while the key is fetched.
    const kept = { ...request, body: origin.engine.toBytes(request.body) };
    const event = await verifyFetching(origin, this.#offer(kept.packed, options ?? {}), kept.body);
    return deliveryOf(origin, kept, event);
  }

  /**
   * Says why `verify` rejects a request, the likeliest cause first. A valid request has no findings.
   * It can cost thousands of verifications: use it in development, and keep it out of responses.
   */
  diagnose(body: Body, headers: HeadersInput, options: VerifyOptions = {}): Finding[] {
    checkOptions(options, VERIFY_OPTIONS);
    return this.#origin.engine
      .call("diagnose", this.#offer(packAll(headers), options), this.bytes(body))
      .map(({ cause, proven, message, repairedBody, repairedUrl }) => ({
        cause: cause as Cause,
        proven,
        message,
        repairedBody: repairedBody === null ? null : copyBytes(repairedBody),
        repairedUrl,
      }));
  }

  /** @internal */
  get origin(): Origin {
    return this.#origin;
  }

  /** @internal */
  bytes(body: Body): Uint8Array {
    const bytes = bodyBytes(this.#origin.engine, body);
    // One byte too many is refused as well, and WebAssembly's memory never shrinks.
    return bytes.length > this.maxBody ? bytes.subarray(0, this.maxBody + 1) : bytes;
  }

  /** @internal */
  pack(headers: HeadersInput): string {
    return this.#packer.pack(headers);
  }

  #receive(body: Body, headers: HeadersInput): Received {
    const kept = reusable(headers);
    return { body: this.bytes(body), headers: kept, packed: this.pack(kept) };
  }

  /** Returns the index of the secret that matched, or else an answer. */
  #check(handle: number, { body, packed }: Received, options?: VerifyOptions): number | string {
    if (options !== undefined) checkOptions(options, VERIFY_OPTIONS);
    const { engine } = this.#origin;
    const now = options?.now ?? clock();
    return engine.exports.verify(handle, body, packed, now, options && requestOptions(options));
  }

  #delivery(request: Received, result: number | string): Delivery {
    const event = typeof result === "number" ? result : unwrap<wire.Event>(result);
    return deliveryOf(this.#origin, request, event);
  }

  #offer(headers: string, options: VerifyOptions): Given<wire.Offered> {
    return {
      verifier: this.#origin.handle,
      headers: headers.toWellFormed(),
      now: options.now ?? clock(),
      options: requestOptions(options),
    };
  }
}

/** @internal The options as JSON. The usual request has none that matter, and so costs no JSON. */
export function requestOptions(
  options: VerifyOptions & { query?: string | undefined; scope?: string | undefined },
  trace?: string,
): string | undefined {
  const { url, method = "POST", query, scope, tenant = null } = options;
  const isUsual = url === undefined && method === "POST" && !query && scope === undefined;
  if (isUsual && tenant === null && trace === undefined) return undefined;
  if (tenant !== null && !(tenant instanceof Tenant)) {
    throw new TypeError(`the tenant must be a Tenant or null, not ${typeName(tenant)}`);
  }
  return JSON.stringify({
    request: { url: url?.toWellFormed(), method, query: query?.toWellFormed(), scope, trace },
    tenant: tenant && Tenant.inputOf(tenant),
  } satisfies Given<wire.Options>);
}

/** @internal */
export function recogniseOn(engine: Engine, body: Body, headers: HeadersInput): ProviderName[] {
  const packed = packAll(headers).toWellFormed();
  return engine.call("recognise", packed, bodyBytes(engine, body)) as ProviderName[];
}
