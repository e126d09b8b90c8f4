// What a handler's result means.
import assert from "node:assert/strict";
import { PassThrough, Readable } from "node:stream";
import { test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import vm from "node:vm";
import { lazyQuery, recordingLogger, signedEvent } from "./receiving.js";
import { onBothEngines, SECRET } from "./support.js";

const error = new Error("no database");
const failLater = () => nextTurn().then(() => Promise.reject(error));

const FAILURES = [
  () => ({ status: 410 }),
  () => ({ status: 500, message: "no" }),
  () => ({ statusCode: 500 }),
  () => ({ status: "500" }),
  () => ({ status: 200, headers: { a: "b\r\nc: d" } }),
  () => new Response(null, { status: 404 }),
  () => Response.error(),
  () => error,
  () => vm.runInNewContext("new Error()"),
  () => false,
  () => ({ ok: false }),
  () => ({ success: false }),
  () => ({ error }),
  () => ({ data: null, error: { message: "fetch failed" }, status: 0 }),
  () => [1, failLater()],
  () => [[failLater()]],
  () => [1].map(async () => [failLater()]),
  () => Promise.all([1, new Response(null, { status: 500 })]),
  () => Promise.all([failLater().catch((caught) => caught)]),
  () => Promise.allSettled([1, failLater()]),
  () => ({ saved: failLater() }),
  () => ({ saved: lazyQuery(failLater) }),
  () => ({ saved: [lazyQuery(failLater)] }),
  () => ({ id: 1, error }),
  () => [async () => {}],
  () => [Readable.from(["a"])],
  () => ({ status: 200, body: failLater() }),
  () => () => {},
  async function* () {},
  () => new Set([1]).values(),
  () => Readable.from(["a"]).pipe(new PassThrough()),
  () => new ReadableStream(),
  () => Promise.reject(undefined),
  () => Promise.reject(Object.create(null)),
  () => Promise.reject("\ud800"),
];

class Client {
  closed = new Promise(() => {});
}

onBothEngines(({ Receiver, Verifier }) => {
  const receiver = new Receiver(new Verifier("stripe", SECRET), null, {
    logger: recordingLogger(),
  });
  function deliver(handler) {
    const { body, headers } = signedEvent("e1");
    return receiver.handle(body, headers, handler);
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

  test("what a last call happened to give is a success, and is not passed on", async () => {
    const cycle = [];
    cycle.push(cycle);
    for (const returned of [
      "text",
      null,
      { id: 1, status: "paid", error: "card_declined" },
      { id: 1, success: false },
      { _id: 1, error: "card_declined", data: null },
      { id: 1, statusCode: 550 },
      [{ id: 1, ok: false }],
      { status: "rejected", reason: "fraud" },
      [{ id: 1, status: "rejected", reason: "fraud" }, { id: 2, status: 404 }, false, null],
      { status: 201, headers: { private: "1" }, data: "another service's" },
      Object.assign(new PassThrough(), { statusCode: 200 }),
      { data: null, error: null },
      await Promise.allSettled([1]),
      Object.create(null),
      new Client(),
      cycle,
    ]) {
      assert.deepEqual(await answerTo(returned), [200, "", null]);
    }
  });

  for (const handler of FAILURES) {
    test(`${handler} is a failure`, async () => {
      const { status, outcome } = await deliver(handler);
      assert.deepEqual([status, outcome], [500, "failed"]);
    });
  }

  test("a failure waits for the other promises, so that the retry cannot run beside them", async () => {
    const finished = [];
    const slow = () => nextTurn().then(() => finished.push("slow"));
    const answer = await deliver(() => [Promise.reject(error), slow()]);
    assert.deepEqual([answer.error, finished], [error, ["slow"]]);
  });
});
