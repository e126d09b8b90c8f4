import {
  type Body,
  bodyBytes,
  checkOptions,
  clock,
  type Kinds,
  STRINGIFY_ADVICE,
} from "./arguments.js";
import { copyBytes, type Engine, type WireBytes } from "./engine.js";
import { type HeadersInput, headerPairs } from "./headers.js";
import { type Provider, providerArgument, type Secrets, secretsArgument } from "./settings.js";
import { VERIFY_OPTIONS, type VerifyOptions } from "./verifier.js";

export interface SignOptions extends VerifyOptions {
  /** The id for the header that carries it; a fresh one by default. An id in the body is the body's own. */
  id?: string | undefined;
  /** The event type for the header that carries it. A type in the body is the body's own. */
  eventType?: string | undefined;
  /** Further headers to send, which a custom scheme may sign. */
  headers?: HeadersInput | undefined;
}

/** A signed request. */
export interface Signed {
  /** The body to send. It differs from the one given only where the provider stamps or signs inside it. */
  body: Uint8Array<ArrayBuffer>;
  headers: Record<string, string>;
  /** The URL to send to, if one was given. */
  url: string | undefined;
}

export interface KeyOptions {
  /** Where the provider takes both kinds, chooses a key pair over a shared secret. */
  publicKey?: boolean | undefined;
}

/** Secrets for the two ends of a test. With a shared secret, the two are equal. */
export interface KeyPair {
  signing: string;
  verifying: string;
}

const SIGN_OPTIONS: Kinds<SignOptions> = {
  ...VERIFY_OPTIONS,
  id: "a string",
  eventType: "a string",
  headers: "an object",
};

/** Signs requests as a provider does, with a shared secret or a private key. */
export class Signer {
  /** @internal Each entry point's subclass sets it. */
  declare static readonly engine: Engine;
  readonly #engine: Engine;
  readonly #handle: number;
  /** The provider's name. */
  readonly provider: string;

  /** Several secrets give a signature each, as during a rotation. */
  constructor(provider: Provider, secret: Secrets) {
    this.#engine = new.target.engine;
    const request = [providerArgument(provider), secretsArgument(secret)];
    [this.#handle, this.provider] = this.#engine.call<[number, string]>("newSigner", request);
    this.#engine.tie(this, this.#handle);
  }

  sign(body: Body, options: SignOptions = {}): Signed {
    checkOptions(options, SIGN_OPTIONS);
    const bytes = bodyBytes(this.#engine, body, STRINGIFY_ADVICE);
    const { id, eventType, url: target, method, now = clock() } = options;
    const given = options.headers ? headerPairs(options.headers) : [];
    const request = [this.#handle, id, eventType, target, method, now, given];
    const [changed, headers, url] = this.#engine.call<
      [WireBytes | null, [string, string][], string | null]
    >("sign", request, bytes);
    return {
      body: copyBytes(changed ?? bytes),
      headers: Object.fromEntries(headers),
      url: url ?? undefined,
    };
  }
}

/** @internal */
export function generateKeysOn(
  engine: Engine,
  provider: Provider,
  options: KeyOptions = {},
): KeyPair {
  checkOptions(options, { publicKey: "a boolean" });
  const request = [providerArgument(provider), options.publicKey ?? false];
  const [signing, verifying] = engine.call<[string, string]>("generateKeys", request);
  return { signing, verifying };
}
