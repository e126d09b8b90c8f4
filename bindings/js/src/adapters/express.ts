// `truehook/express`: Express 4 and 5, and Node's own HTTP server.
import type { IncomingMessage, ServerResponse } from "node:http";
import { asBytes } from "../arguments.js";
import type { Handler, WebhookResponse } from "../receiver.js";
import { adapter, asError, type ReceiverSource, type WebhookOptions } from "./adapter.js";
import { type Routed, seal, watch } from "./express-watch.js";
import { answerHeaders, incoming } from "./stream.js";

export type { ReceiverSource, WebhookOptions };

const REMEDY =
  "express.json() or another body parser ran first, and the signature covers bytes that it has " +
  "thrown away. Put this route above `app.use(express.json())`";

/** A route's handler, which reads the body itself: `app.post("/hooks", webhook(receiver, handler))`. */
export function webhook<Req extends IncomingMessage = IncomingMessage>(
  receiver: ReceiverSource<[request: NoInfer<Req>]>,
  handler: Handler<[request: Req]>,
  options?: WebhookOptions<[request: NoInfer<Req>]>,
): (request: Req, response: ServerResponse, next?: (error: unknown) => void) => Promise<void> {
  const handle = adapter(receiver, handler, options, ["delivery", "request"]);
  return async (request, response, next) => {
    if (typeof response?.setHeader !== "function") {
      throw new TypeError(
        "truehook/express needs Node's request and response: for other frameworks, use " +
          "truehook/fastify, truehook/fetch or truehook/lambda",
      );
    }
    try {
      // `express.raw()` keeps the bytes in `body`; NestJS and Cloud Functions in `rawBody`.
      const { body, rawBody, params } = request as Routed & { body?: unknown; rawBody?: unknown };
      const kept = asBytes(body) ?? asBytes(rawBody);
      const parts = incoming(request, request, REMEDY);
      if (kept) parts.read = () => kept;
      parts.watch = (run) => watch(request, response, run);
      const answer = await handle(parts, [request]);
      if (response.headersSent) return;
      send(answer, request, response);
      if ((request as Routed).params !== params) seal(response);
    } catch (error) {
      // Error middleware that sets no status would answer 200.
      response.statusCode = 500;
      // Express 4 and Node's server would leave a rejection unhandled, which ends the process.
      if (next) return next(asError(error, "truehook could not handle the request"));
      console.error(error);
      response.end();
    }
  };
}

function send(answer: WebhookResponse, request: IncomingMessage, response: ServerResponse): void {
  response.statusCode = answer.status;
  // A handler may have set these for another body.
  if (response.hasHeader("content-length"))
    response.setHeader("content-length", answer.body.length);
  for (const [name, value] of answerHeaders(answer, request)) {
    if (name.toLowerCase() === "content-type") response.setHeader(name, value);
    else response.appendHeader(name, value);
  }
  response.end(answer.body);
}
