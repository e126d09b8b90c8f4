// `truehook/fastify`
import type { Readable } from "node:stream";
import type { FastifyPluginAsync, FastifyReply, FastifyRequest } from "fastify";
import type { Handler } from "../receiver.js";
import { isSuccess } from "../reply.js";
import { adapter, type ReceiverSource, replacing, type WebhookOptions } from "./adapter.js";
import { answerHeaders, incoming } from "./stream.js";

export type { ReceiverSource, WebhookOptions };

const REMEDY = "a hook or a plugin read the request's stream: keep it away from this route";

/**
 * A plugin with one route: `app.register(webhook(receiver, handler), { prefix: "/hooks" })`.
 * The app's other routes keep their body parsers.
 */
export function webhook(
  receiver: ReceiverSource<[request: FastifyRequest]>,
  handler: Handler<[request: FastifyRequest]>,
  options?: WebhookOptions<[request: FastifyRequest]>,
): FastifyPluginAsync {
  const handle = adapter(receiver, handler, options, ["delivery", "request"]);
  return async (app) => {
    if (typeof app.addContentTypeParser !== "function") {
      throw new TypeError(
        'truehook/fastify gives a plugin: `app.register(webhook(…), { prefix: "/hooks" })`',
      );
    }
    // A hook may have put another stream in the place of the request's.
    const streams = new WeakMap<FastifyRequest, Readable>();
    app.removeAllContentTypeParsers();
    app.addContentTypeParser("*", (request, stream, done) => {
      streams.set(request, stream);
      done(null);
    });
    app.route({
      method: ["GET", "POST"],
      url: "/",
      async handler(request, reply) {
        const stream = streams.get(request) ?? request.raw;
        const parts = incoming(request.raw, stream, REMEDY);
        parts.watch = (run) => watch(reply, run);
        const answer = await handle(parts, [request]).catch((error) => {
          // An error handler that sets no status would answer 200.
          reply.code(500);
          throw error;
        });
        for (const [name, value] of answerHeaders(answer, request.raw)) reply.header(name, value);
        return reply
          .code(answer.status)
          .send(answer.body.length > 0 ? Buffer.from(answer.body) : undefined);
      },
    });
  };
}

/** A hook can hand the reply to a handler. What that sends is then its result, and waits for it. */
async function watch(reply: FastifyReply, handler: () => Promise<unknown>): Promise<unknown> {
  if (reply.sent) return handler();
  const sent: { status: number; body: unknown }[] = [];
  const sendNow = reply.send;
  const send = (body: unknown) => {
    // The route's own timeout goes out at once, and says nothing of the handler, which goes on.
    if ((body as { code?: unknown })?.code === "FST_ERR_HANDLER_TIMEOUT") {
      return Object.assign(reply, { send: sendNow }).send(body);
    }
    sent.push({ status: reply.statusCode, body });
    return reply;
  };
  const callNotFound = () => reply.code(404).send();
  // An earlier event of a batch must not decide for this one.
  reply.code(200);

  // biome-ignore lint/suspicious/noThenProperty: awaiting the reply would wait for this very handler
  return replacing(reply, { send, callNotFound, then: undefined }, async () => {
    const result = await handler();
    for (const { status, body } of sent) {
      if (body instanceof Error) throw body;
      if (!isSuccess(status)) return { status };
    }
    if (reply.send === send && !isSuccess(reply.statusCode)) return { status: reply.statusCode };
    return result === undefined || result === reply ? sent[0] : result;
  });
}
