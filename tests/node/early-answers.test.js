// A handler that reports through its framework's own objects gets no 2xx before it has succeeded.
import assert from "node:assert/strict";
import { describe, test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import Fastify from "fastify";
import { Signer } from "truehook";
import { webhook as forExpress } from "truehook/express";
import { webhook as forFastify } from "truehook/fastify";
import { webhook as forLambda } from "truehook/lambda";
import { EXPRESSES, makeReceiver, never, onFastify, overHttp, post } from "./hosts.js";
import { gate, signedEvent } from "./receiving.js";
import { serve, until } from "./servers.js";
import { SECRET } from "./support.js";

const error = new Error("no database");
const failLater = () => nextTurn().then(() => Promise.reject(error));

/** `mount` takes a receiver and a handler. `misstep` is what that does on its first run. */
async function assertRetried(mount, misstep) {
  const [receiver] = await makeReceiver();
  let runs = 0;
  const send = await mount(receiver, (_, request) => (++runs === 1 ? misstep(request) : undefined));
  const first = await send("", post(signedEvent("e1")));
  await first.text();
  assert.equal(first.status, 500);
  await until("the retry", async () => (await send("", post(signedEvent("e1")))).status === 200);
  assert.equal(runs, 2);
}

async function assertBatchIsJudgedByEvent(mount, misstep) {
  const [receiver] = await makeReceiver({ provider: "line" });
  const events = [{ webhookEventId: "a" }, { webhookEventId: "b" }];
  const batch = post(new Signer("line", SECRET).sign(JSON.stringify({ events })));
  const seen = [];
  const send = await mount(receiver, ({ id }, request) => {
    if (seen.push(id) === 1) misstep(request);
  });
  for (const status of [500, 200]) assert.equal((await send("", batch)).status, status);
  assert.deepEqual(seen, ["a", "b", "a"]);
}

for (const [name, express] of Object.entries(EXPRESSES)) {
  /** As in `(req, res, next) => webhook(receiver, () => next(…))(req, res, next)`. */
  const keepingNext = (hook) => (request, response, next) =>
    hook(Object.assign(request, { routeNext: next }), response, next);
  const ERROR_MIDDLEWARE = {
    "no error middleware": [],
    "slow error middleware": [
      (_error, _request, response, _next) => setTimeout(() => response.status(500).send("no"), 20),
    ],
    "error middleware that sets no status": [
      (_error, _request, response, _next) => response.json({ failed: true }),
    ],
  };
  const mountOn =
    (t, after = []) =>
    async (...args) => {
      const app = express().set("env", "test");
      app.post("/hooks", keepingNext(forExpress(...args)));
      for (const middleware of after) app.use(middleware);
      return overHttp(await serve(t, app));
    };

  for (const [having, after] of Object.entries(ERROR_MIDDLEWARE)) {
    describe(`${name} with ${having}`, () => {
      for (const misstep of [
        (request) => request.next(error),
        (request) => [failLater().catch(request.next)],
        (request) => request.routeNext(error),
        (request) => request.res.format({}),
        (request) => request.res.status(500).send("no"),
        (request) => void request.res.status(500),
        (request) => request.res.sendStatus(200) && failLater(),
        (request) => request.res.writeHead(200).write("early") && failLater(),
      ]) {
        test(`${misstep} is retried`, (t) => assertRetried(mountOn(t, after), misstep));
      }

      test("a scope that cannot be found is no success", async (t) => {
        for (const thrown of [error, undefined, "route"]) {
          const scope = () => Promise.reject(thrown);
          const send = await mountOn(t, after)((await makeReceiver())[0], never, { scope });
          assert.equal((await send("", post(signedEvent("e1")))).status, 500);
        }
      });
    });
  }

  describe(name, () => {
    test("passing the request on to a later route is no success", async (t) => {
      const catchAll = (_request, response) => response.send("a page");
      for (const next of ["next", "routeNext"]) {
        await assertRetried(mountOn(t, [catchAll]), (request) => request[next]());
      }
    });

    test("destroying the response is no success", async (t) => {
      const [receiver, logger] = await makeReceiver();
      const send = await mountOn(t)(receiver, (_, request) => request.res.destroy());
      await assert.rejects(send("", post(signedEvent("e1"))));
      await until("the failure", () => /could not handle.*destroyed/.test(logger.text()));
    });

    test("the error that is given to req.next is logged", async (t) => {
      const [receiver, logger] = await makeReceiver();
      const send = await mountOn(t)(receiver, (_, request) => request.next(error));
      await send("", post(signedEvent("e1")));
      assert.equal(logger.lines[0][2], error);
    });

    test("a success that is written to req.res goes out once the handler has finished", async (t) => {
      const json = { "content-type": "application/json; charset=utf-8" };
      for (const write of [
        (response) => response.status(202).json([1]),
        (response) => new Promise((done) => response.writeHead(202, json).end("[1]", done)),
        (response) => response.writeHead(202, Object.entries(json)).end("5b315d", "hex"),
      ]) {
        const send = await mountOn(t)((await makeReceiver())[0], async (_, { res }) => {
          await write(res);
          await nextTurn();
          assert.equal(res.headersSent, false);
        });
        const answer = await send("", post(signedEvent("e1")));
        assert.deepEqual(
          [answer.status, answer.headers.get("content-type"), await answer.text()],
          [202, json["content-type"], "[1]"],
        );
      }
    });

    test("a timeout's answer does not wait for the handler", async (t) => {
      const [started, finish] = [gate(), gate()];
      const timeOut = (_request, response, next) => {
        started.then(() => response.sendStatus(503));
        next();
      };
      const hook = forExpress((await makeReceiver())[0], () => started.open() ?? finish);
      const send = overHttp(await serve(t, express().post("/hooks", timeOut, hook)));
      assert.equal((await send("", post(signedEvent("e1")))).status, 503);
      finish.open();
    });

    test("one event's status does not fail the rest of its batch", (t) =>
      assertBatchIsJudgedByEvent(mountOn(t), (request) => request.res.status(500)));
  });
}

describe("Fastify, with a hook that hands the reply on", () => {
  const mountOn =
    (t) =>
    (...args) => {
      const app = Fastify()
        .addHook("onRequest", async (request, reply) => void Object.assign(request, { reply }))
        .setErrorHandler(async () => {
          await nextTurn();
          return { failed: true };
        });
      return onFastify(t, app, ...args);
    };

  for (const misstep of [
    ({ reply }) => void reply.send(error),
    ({ reply }) => reply.code(500).send("no"),
    ({ reply }) => void reply.code(500),
    ({ reply }) => void reply.callNotFound(),
    ({ reply }) => reply.send("early") && failLater(),
  ]) {
    test(`${misstep} is retried`, (t) => assertRetried(mountOn(t), misstep));
  }

  test("a success that is sent becomes the answer", async (t) => {
    const [receiver] = await makeReceiver();
    const send = await mountOn(t)(receiver, (_, { reply }) => reply.code(202).send([1]));
    const answer = await send("", post(signedEvent("e1")));
    assert.deepEqual([answer.status, await answer.json()], [202, [1]]);
  });

  test("a scope that cannot be found is no success", async (t) => {
    const send = await mountOn(t)((await makeReceiver())[0], never, { scope: failLater });
    assert.equal((await send("", post(signedEvent("e1")))).status, 500);
  });

  // Injected, because over a socket Fastify drops this timeout once a body has been read.
  test("a handler that outlasts the route's timeout is still recorded", async () => {
    const [[receiver], finish] = [await makeReceiver(), gate()];
    const app = Fastify({ handlerTimeout: 500 }).register(forFastify(receiver, () => finish));
    const { body, headers } = signedEvent("e1");
    const answer = await app.inject({
      method: "POST",
      url: "/",
      headers,
      payload: Buffer.from(body),
    });
    assert.equal(answer.statusCode, 503);
    finish.open();
    const outcome = async () => (await receiver.handle(body, headers, never)).outcome;
    await until("the event to be done", async () => (await outcome()) === "duplicate");
  });

  test("one event's status does not fail the rest of its batch", (t) =>
    assertBatchIsJudgedByEvent(mountOn(t), ({ reply }) => reply.code(500)));
});

test("a Lambda handler cannot end its invocation through the context", async () => {
  const [receiver] = await makeReceiver();
  const { body, headers } = signedEvent("e1");
  const event = { httpMethod: "POST", body: Buffer.from(body).toString(), headers };
  const ended = [];
  const end = (...args) => void ended.push(args);
  const context = { done: end, fail: end, succeed: end };
  const statuses = [];
  for (const step of [
    () => context.fail("no"),
    () => context.done(error),
    () => context.succeed() ?? failLater(),
    () => context.done(null, { statusCode: 202 }),
  ]) {
    statuses.push((await forLambda(receiver, step)(event, context)).statusCode);
  }
  assert.deepEqual([statuses, ended, context.done], [[500, 500, 500, 202], [], end]);
});
