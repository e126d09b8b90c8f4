// `truehook/lambda`: function URLs, API Gateway's HTTP and REST APIs, and Application Load Balancers.
import { isUtf8 } from "node:buffer";
import { statusOf } from "../completion.js";
import type { Handler, Unread } from "../receiver.js";
import { hasOnly } from "../reply.js";
import {
  adapter,
  asError,
  type Incoming,
  type ReceiverSource,
  replacing,
  type WebhookOptions,
} from "./adapter.js";

export type { ReceiverSource, WebhookOptions };

type Table<Value> = { [name: string]: Value | undefined } | null | undefined;

/** The fields that the adapter reads, out of all the payload formats. */
export interface LambdaEvent {
  body?: string | null | undefined;
  isBase64Encoded?: boolean | undefined;
  headers?: Table<string>;
  multiValueHeaders?: Table<string[]>;
  httpMethod?: string | undefined;
  rawQueryString?: string | undefined;
  queryStringParameters?: Table<string>;
  multiValueQueryStringParameters?: Table<string[]>;
  requestContext?: object | undefined;
}

export interface LambdaResult {
  statusCode: number;
  headers?: Record<string, string>;
  multiValueHeaders?: Record<string, string[]>;
  body: string;
  isBase64Encoded: boolean;
}

const REMEDY =
  "the event is no longer an HTTP request with its body as text. Use a proxy integration, with no mapping template and no " +
  "middleware that parses JSON";

/** A Lambda function's handler: `export const handler = webhook(receiver, onEvent)`. */
export function webhook<Event extends LambdaEvent = LambdaEvent, Context = unknown>(
  receiver: ReceiverSource<NoInfer<[event: Event, context: Context]>>,
  handler: Handler<[event: Event, context: Context]>,
  options?: WebhookOptions<NoInfer<[event: Event, context: Context]>>,
): (event: Event, context: Context) => Promise<LambdaResult> {
  const handle = adapter(receiver, handler, options, ["delivery", "event", "context"]);
  return async (event, context) => {
    const { http, elb } = (event.requestContext ?? {}) as {
      http?: { method: string };
      elb?: object;
    };
    const method = http?.method ?? event.httpMethod;
    const request: Incoming = {
      headers: event.multiValueHeaders ?? event.headers ?? {},
      method,
      query: event.rawQueryString ?? rebuildQuery(event, elb ? String : encodeURIComponent),
      read: () => (method ? bodyOf(event) : { consumed: REMEDY }),
      watch: async (run) => asReply(await watch(context, run)),
    };
    const answer = await handle(request, [event, context]);

    const isBase64Encoded = !isUtf8(answer.body);
    const body = Buffer.from(answer.body).toString(isBase64Encoded ? "base64" : "utf8");
    const result = { statusCode: answer.status, body, isBase64Encoded };
    if (!event.multiValueHeaders) return { ...result, headers: Object.fromEntries(answer.headers) };
    const multiValueHeaders: Record<string, string[]> = {};
    for (const [name, value] of answer.headers) {
      multiValueHeaders[name] = [...(multiValueHeaders[name] ?? []), value];
    }
    return { ...result, multiValueHeaders };
  };
}

function bodyOf({ body, isBase64Encoded }: LambdaEvent): Uint8Array | Unread {
  if (typeof (body ?? "") !== "string") return { consumed: REMEDY };
  return Buffer.from(body ?? "", isBase64Encoded ? "base64" : "utf8");
}

/** A REST API decodes the parameters, and a load balancer does not. */
function rebuildQuery(event: LambdaEvent, encode: (text: string) => string): string {
  return Object.entries(event.multiValueQueryStringParameters ?? event.queryStringParameters ?? {})
    .flatMap(([name, values]) =>
      [values ?? []].flat().map((value) => `${encode(name)}=${encode(value)}`),
    )
    .join("&");
}

/** Before Node.js 24, a context has methods that end the invocation. They must wait for the handler. */
async function watch(context: unknown, handler: () => Promise<unknown>): Promise<unknown> {
  if (typeof (context as { done?: unknown })?.done !== "function") return handler();
  const failures: unknown[] = [];
  let given: unknown;
  const fail = (error: unknown) =>
    void failures.push(asError(error, "the handler called context.fail"));
  const succeed = (result: unknown) => {
    given = result;
  };
  const done = (error: unknown, result: unknown) => (error ? fail(error) : succeed(result));
  const result = await replacing(context as object, { fail, succeed, done }, handler);
  if (failures.length > 0) throw failures[0];
  return result ?? given;
}

const RESULT_FIELDS = [
  "statusCode",
  "statusDescription",
  "headers",
  "multiValueHeaders",
  "body",
  "isBase64Encoded",
];

/** A handler may answer in Lambda's own shape. Another service's response is not passed on. */
function asReply(result: unknown): unknown {
  const status = statusOf(result);
  if (status === undefined || !hasOnly(result, RESULT_FIELDS)) return result;
  const { headers, multiValueHeaders, body, isBase64Encoded } = result as LambdaResult;
  return {
    status,
    headers: { ...headers, ...multiValueHeaders },
    body: isBase64Encoded ? Buffer.from(body, "base64") : body,
  };
}
