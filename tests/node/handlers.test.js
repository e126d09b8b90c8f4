// The one rule for a handler's result: the shared table, through `handle` and every adapter.
import assert from "node:assert/strict";
import fs from "node:fs";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { HOSTS, makeReceiver, post } from "./hosts.js";
import { lazyQuery, signedEvent } from "./receiving.js";
import { serve } from "./servers.js";
import { onBothEngines } from "./support.js";

const { cases } = JSON.parse(fs.readFileSync(new URL("../vectors/handlers.json", import.meta.url)));
const error = new Error("no database");
const failLater = () => nextTurn().then(() => Promise.reject(error));
const queued = { status: 202, body: "queued" };

const HANDLERS = {
  nothing() {},
  throws() {
    throw error;
  },
  true: () => true,
  false: () => false,
  number: () => 500,
  text: () => "error",
  "not-ok": () => ({ ok: false }),
  row: () => ({ id: 7, status: 500 }),
  "error-value": () => error,
  list: () => [1, false],
  "reply-202": () => queued,
  "reply-302": () => ({ status: 302 }),
  "reply-410": () => ({ status: 410 }),
  "reply-600": () => ({ status: 600 }),
  "reply-bad-header": () => ({ status: 200, headers: { a: "b\r\nc: d" } }),
  awaitable: () => lazyQuery(() => {}),
  "awaitable-reply": async () => queued,
  "awaitable-fails": failLater,
  awaitables: () => [nextTurn(), nextTurn()],
  "awaitables-one-fails": async () => [nextTurn(), failLater()],
};

function direct(_t, receiver, handler) {
  return async (_query, request) => {
    const { body, status } = await receiver.handle(request.body, request.headers, handler);
    return new Response(body, { status });
  };
}

onBothEngines((truehook) => {
  for (const [name, mount] of Object.entries({ handle: direct, ...HOSTS })) {
    test(`the shared table, through ${name}`, async (t) => {
      const [receiver] = await makeReceiver({}, truehook);
      const send = await mount(t, receiver, (delivery) => HANDLERS[delivery.id]());
      assert.deepEqual(Object.keys(HANDLERS).sort(), cases.map(({ id }) => id).sort());
      for (const { id, status, body, retry } of cases) {
        const event = signedEvent(id);
        const answer = await send("", post(event));
        const again = await receiver.handle(event.body, event.headers, () => {});
        assert.deepEqual(
          [id, answer.status, await answer.text(), again.outcome],
          [id, status, body ?? (status === 200 ? "" : "failed"), retry],
        );
      }
    });
  }

  async function deliver(handler) {
    const { body, headers } = signedEvent("e1");
    return (await makeReceiver({}, truehook))[0].handle(body, headers, handler);
  }
  async function answerTo(returned) {
    const { status, body, headers } = await deliver(() => returned);
    return [status, Buffer.from(body).toString("latin1"), new Headers(headers).get("content-type")];
  }

  test("a reply becomes the answer", async () => {
    const xml = { status: 200, body: "<a/>", headers: { "Content-Type": "text/xml" } };
    for (const [returned, ...expected] of [
      [{ status: 202, body: { ok: false } }, 202, '{"ok":false}', "application/json"],
      [xml, 200, "<a/>", "text/xml"],
      [{ status: 200, body: Uint8Array.of(255) }, 200, "\xff", null],
      [{ status: 200, body: Promise.resolve([1]) }, 200, "[1]", "application/json"],
      [Response.json([1], { status: 201 }), 201, "[1]", "application/json"],
    ]) {
      assert.deepEqual(await answerTo(returned), expected);
    }
  });

  test("no other value is inspected, or passed on", async (t) => {
    const logger = Object.assign(new (class Logger {})(), { pipe() {}, error });
    for (const returned of [
      logger,
      null,
      { status: 500, x: 1 },
      { status: "500" },
      { statusCode: 500 },
      { data: null, error },
      { pending: new Promise(() => {}) },
      Object.create(null),
      await fetch(await serve(t, (_request, response) => response.end("another service's"))),
    ]) {
      assert.deepEqual(await answerTo(returned), [200, "", null]);
    }
  });

  test("a reply that cannot be sent, and anything thrown, is a failure", async () => {
    for (const handler of [
      () => new Response(null, { status: 404 }),
      () => Response.error(),
      () => (function* () {})(),
      async () => (async function* () {})(),
      () => ({ status: Number.NaN }),
      () => ({ status: 200 + 2 ** 16 }),
      () => ({ status: 200, body: failLater() }),
      () => Promise.reject(undefined),
      () => Promise.reject(Object.create(null)),
      () => Promise.reject("\ud800"),
    ]) {
      assert.equal((await deliver(handler)).outcome, "failed", `${handler}`);
    }
  });

  test("a failure waits for the other promises, so that the retry cannot run beside them", async () => {
    const finished = [];
    const slow = () => nextTurn().then(() => finished.push("slow"));
    const answer = await deliver(() => [Promise.reject(error), slow()]);
    assert.deepEqual([answer.error, finished], [error, ["slow"]]);
  });

  test("a generator function is refused", async () => {
    for (const handler of [function* () {}, async function* () {}]) {
      await assert.rejects(deliver(handler), /generator function/);
    }
  });
});
