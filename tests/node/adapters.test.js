import assert from "node:assert/strict";
import { createHmac } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import { describe, test } from "node:test";
import { setImmediate as nextTurn } from "node:timers/promises";
import { ExpressAdapter } from "@nestjs/platform-express";
import Fastify from "fastify";
import { Hono } from "hono";
import { Inbox, Receiver, Router, Scheme, Signer, Store, Tenant, Verifier } from "truehook";
import { webhook as forExpress } from "truehook/express";
import { webhook as forFastify } from "truehook/fastify";
import { webhook as forFetch } from "truehook/fetch";
import { webhook as forLambda } from "truehook/lambda";
import { webhook as forNest } from "truehook/nestjs";
import {
  EXPRESSES,
  HOSTS,
  JSON_TYPE,
  makeReceiver,
  nestApp,
  never,
  onFastify,
  overHttp,
  post,
} from "./hosts.js";
import { gate, lazyQuery, recordingLogger, signedEvent } from "./receiving.js";
import { serve, until } from "./servers.js";
import { SECRET } from "./support.js";

for (const [name, mount] of Object.entries(HOSTS)) {
  describe(name, () => {
    test("fails, processes, deduplicates and refuses", async (t) => {
      const [receiver] = await makeReceiver();
      const seen = [];
      const send = await mount(t, receiver, (delivery, request) => {
        assert.ok(seen.push([delivery.id, typeof request]) > 1);
        return { status: 202, headers: { "x-own": "1" }, body: Uint8Array.of(255) };
      });
      const event = signedEvent("e1");
      const answers = [];
      for (const request of [event, event, event, { ...event, body: "{" }, { body: "" }]) {
        answers.push(await send("", post(request)));
      }
      assert.deepEqual(
        answers.map((answer) => answer.status),
        [500, 202, 200, 401, 400],
      );
      assert.deepEqual(
        [answers[1].headers.get("x-own"), ...new Uint8Array(await answers[1].arrayBuffer())],
        ["1", 255],
      );
      assert.deepEqual(seen, [
        ["e1", "object"],
        ["e1", "object"],
      ]);
    });

    test("runs each query that a handler returns once", async (t) => {
      const [[receiver], ran] = [await makeReceiver(), []];
      const insert = (row) => lazyQuery(() => ran.push(row));
      const results = {
        e1: [insert(1), insert(2)],
        e2: { status: 200, body: insert(3) },
      };
      const send = await mount(t, receiver, (delivery) => results[delivery.id]);
      assert.equal((await send("", post(signedEvent("e1")))).status, 200);
      assert.equal(await (await send("", post(signedEvent("e2")))).text(), "3");
      assert.deepEqual(ran.sort(), [1, 2, 3]);
    });

    test("passes on any body, of any type, up to the verifier's limit", async (t) => {
      const maxBody = 3 << 20;
      const [receiver] = await makeReceiver({ maxBody });
      const send = await mount(t, Promise.resolve(receiver), (delivery) => ({
        status: 200,
        body: `${delivery.body.length}`,
      }));
      for (const [length, type] of [
        [0, JSON_TYPE],
        [9, {}],
        [9, { "content-type": "text/plain" }],
        [maxBody, JSON_TYPE],
      ]) {
        const signed = new Signer("stripe", SECRET).sign(new Uint8Array(length).fill(0xfe));
        assert.equal(await (await send("", post(signed, type))).text(), `${length}`);
      }
      const [strict] = await makeReceiver({ maxBody: 8 });
      assert.equal(
        (await (await mount(t, () => strict, never))("", post(signedEvent("e1")))).status,
        413,
      );
    });

    test("verifies a signed URL with the request's query, and has a scope for each tenant", async (t) => {
      const [receiver] = await makeReceiver({ provider: "twilio", key: () => "k" });
      const [url, query, scopes] = ["https://hooks.example/sms", "?to=a%20b", ["a", "b", "a"]];
      const send = await mount(t, receiver, () => ({ status: 202 }), {
        url,
        scope: () => scopes.shift(),
      });
      const form = { "content-type": "application/x-www-form-urlencoded" };
      const request = post(
        new Signer("twilio", SECRET).sign("Body=hi", { url: url + query }),
        form,
      );
      for (const status of [202, 202, 200])
        assert.equal((await send(query, request)).status, status);
    });

    test("takes the spelling of a query from the public URL, if the parameters are the same", async (t) => {
      const [receiver] = await makeReceiver({ provider: "twilio", key: () => null });
      const query = "?next=/a:b&name=a+b&7=%c3%a9&flag";
      const url = `https://hooks.example/sms${query}`;
      const send = await mount(t, receiver, () => {}, { url: async () => `${url}#rc=2` });
      const request = post(new Signer("twilio", SECRET).sign("Body=hi", { url }), {});
      assert.equal((await send(query, request)).status, 200);
      assert.equal((await send(query.replace("a:b", "other"), request)).status, 401);
    });

    test("routes by type, and gives routed handlers the request", async (t) => {
      const seen = [];
      const events = new Router().on("invoice.*", ({ id }, request) =>
        seen.push([id, typeof request]),
      );
      const send = await mount(t, (await makeReceiver())[0], events);
      const other = new Signer("stripe", SECRET).sign('{"id":"e2","type":"plan.created"}');
      for (const event of [signedEvent("e1"), other]) {
        assert.equal((await send("", post(event))).status, 200);
      }
      assert.deepEqual(seen, [["e1", "object"]]);
    });

    test("looks a tenant up for each request", async (t) => {
      const [logger, failure, seen] = [recordingLogger(), new Error("no database"), []];
      const options = { scope: "s", logger };
      const receiver = new Receiver(
        Verifier.perTenant("stripe"),
        await Store.open("memory:"),
        options,
      );
      const [a, b] = [new Tenant("a", SECRET), new Tenant("b", ["new", SECRET])];
      const lookups = [a, Promise.resolve(b), a, new Tenant("c", "another"), null, "a"];
      const tenant = (request) => {
        assert.equal(typeof request, "object");
        return lookups.length > 0 ? lookups.shift() : Promise.reject(failure);
      };
      const send = await mount(t, receiver, (delivery) => seen.push(delivery.tenant), { tenant });
      const answers = [];
      for (let count = lookups.length; count >= 0; count--) {
        const answer = await send("", post(signedEvent("e1")));
        answers.push(`${answer.status} ${await answer.text()}`);
      }
      const [refused, unavailable] = ["401 signature_mismatch", "503 unavailable"];
      assert.deepEqual(answers, [
        "200 ",
        "200 ",
        "200 ",
        refused,
        refused,
        unavailable,
        unavailable,
      ]);
      assert.deepEqual([seen, logger.lines.at(-1)[2]], [["a", "b"], failure]);
    });

    test("answers for an inbox before its handler has finished", async (t) => {
      const [finish, seen] = [gate(), []];
      const handler = (delivery) =>
        finish.then(() => seen.push(delivery.headers.get("Content-Type")));
      const workers = name.startsWith("Lambda") ? 0 : 8;
      const options = { scope: "s", workers, logger: recordingLogger() };
      const inbox = new Inbox(
        new Verifier("stripe", SECRET),
        await Store.open("memory:"),
        handler,
        options,
      );
      const send = await mount(t, Promise.resolve(inbox));
      const event = signedEvent("e1");
      const statuses = [];
      for (const request of [event, event, { ...event, body: "{}" }]) {
        statuses.push((await send("", post(request))).status);
      }
      finish.open();
      if (workers === 0) await inbox.drain();
      await until("the event", async () => (await inbox.events({ state: "done" })).length);
      assert.deepEqual([statuses, seen], [[200, 200, 401], ["application/json"]]);
      await inbox.stop();
    });

    test("verifies a signed header that is not ASCII", async (t) => {
      const provider = Scheme.fromJson({
        name: "acme",
        signature: { from: "header:X-Acme", encoding: "hex" },
        message: "{header:X-Name}{body}",
      });
      const seen = [];
      const [receiver] = await makeReceiver({ provider, key: () => null });
      const send = await mount(t, receiver, (delivery) =>
        seen.push(delivery.headers.get("x-name")),
      );
      const text = "Zoë 🪝";
      const headers = {
        "x-acme": createHmac("sha256", SECRET).update(`${text}{}`).digest("hex"),
        "x-name": name.startsWith("Lambda") ? text : Buffer.from(text).toString("latin1"),
      };
      assert.deepEqual(
        [(await send("", post({ body: "{}", headers }))).status, seen],
        [200, [text]],
      );
    });

    test("answers a handshake that comes as a GET", async (t) => {
      const [receiver] = await makeReceiver({
        provider: "meta",
        key: () => null,
        verifyToken: "t 1",
      });
      const send = await mount(t, receiver, never);
      const answer = await send("?hub.mode=subscribe&hub.verify_token=t%201&hub.challenge=42");
      assert.deepEqual([answer.status, await answer.text()], [200, "42"]);
    });
  });
}

for (const [name, express] of Object.entries(EXPRESSES)) {
  test(`${name} says when express.json() has eaten the body`, async (t) => {
    const [receiver, logger] = await makeReceiver();
    const statusBehind = async (parser) => {
      const send = overHttp(
        await serve(
          t,
          express()
            .use(parser)
            .post(
              "/hooks",
              forExpress(receiver, () => {}),
            ),
        ),
      );
      return (await send("", post(signedEvent("e1")))).status;
    };
    assert.equal(await statusBehind(express.json()), 500);
    assert.match(logger.text(), /above `app.use\(express.json.*NestJS.*Next\.js/);

    const keepRaw = (request, _response, rawBody) => Object.assign(request, { rawBody });
    for (const parser of [
      express.raw({ type: "*/*" }),
      express.json({ verify: keepRaw }),
      express.urlencoded({ extended: false }),
    ]) {
      assert.equal(await statusBehind(parser), 200);
    }
  });

  test(`${name} gets the error when a scope is missing`, async (t) => {
    const hook = forExpress((await makeReceiver())[0], never, { scope: () => undefined });
    const app = express()
      .post("/hooks", hook)
      .use((error, _request, response, _next) => response.status(500).end(error.message));
    assert.match(
      await (await overHttp(await serve(t, app))("", post(signedEvent("e1")))).text(),
      /scope must be/,
    );
  });
}

test("a signed URL verifies although Next.js has spelt its query anew", async () => {
  const [receiver] = await makeReceiver({ provider: "twilio", key: () => null });
  const url = "https://hooks.example/sms";
  const hook = forFetch(receiver, () => {}, { url });
  for (const query of ["name=Ada%20Doe", "next=/menu/2"]) {
    const signed = new Signer("twilio", SECRET).sign("Body=hi", { url: `${url}?${query}` });
    const request = new Request(
      `http://127.0.0.1/?${new URLSearchParams(query)}`,
      post(signed, {}),
    );
    assert.equal((await hook(request)).status, 200, query);
  }
});

test("an endless body is refused at the limit", async (t) => {
  const [receiver] = await makeReceiver({ maxBody: 1000 });
  const { headers } = signedEvent("e1");
  const request = http.request(await serve(t, forExpress(receiver, never)), {
    method: "POST",
    headers,
  });
  request.on("error", () => {}).write(new Uint8Array(1001));
  const [response] = await once(request, "response");
  assert.deepEqual([response.statusCode, response.headers.connection], [413, "close"]);

  const body = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(7)) });
  const endless = new Request("http://127.0.0.1", {
    method: "POST",
    headers,
    body,
    duplex: "half",
  });
  assert.equal((await forFetch(receiver, never)(endless)).status, 413);
});

test("a request with no signature is refused before its body has come", async (t) => {
  for (const name of ["Express 5", "Fastify", "NestJS on Express", "Hono"]) {
    const send = await HOSTS[name](t, (await makeReceiver())[0], never);
    const body = new ReadableStream({ start: (stream) => stream.enqueue(new Uint8Array(7)) });
    const answer = await send("", { method: "POST", headers: JSON_TYPE, body, duplex: "half" });
    assert.deepEqual([answer.status, await answer.text()], [400, "missing_header"]);
  }
});

test("a sender that hangs up stops an unfinished body, but not a running handler", async (t) => {
  const [receiver, logger] = await makeReceiver();
  const [started, finish, arrived] = [gate(), gate(), gate()];
  const hook = forExpress(receiver, () => {
    started.open();
    return finish;
  });
  const origin = await serve(t, (...args) => {
    hook(...args);
    arrived.open();
  });
  const { body, headers } = signedEvent("e1");
  const cut = http.request(origin, { method: "POST", headers }).on("error", () => {});
  cut.write("{");
  await arrived;
  cut.destroy();
  await until("the refusal", () => /could not be read in full/.test(logger.text()));

  const hangUp = new AbortController();
  const first = fetch(origin, { ...post(signedEvent("e1")), signal: hangUp.signal });
  await started;
  hangUp.abort();
  await assert.rejects(first);
  finish.open();
  await until(
    "the event to be done",
    async () => (await receiver.handle(body, headers, never)).outcome === "duplicate",
  );
});

test("Fastify's other routes keep their JSON parser", async () => {
  const app = Fastify().register(
    forFastify((await makeReceiver())[0], () => {}),
    { prefix: "/hooks" },
  );
  app.post("/other", async (request) => request.body.name);
  assert.equal(
    (await app.inject({ method: "POST", url: "/other", payload: { name: "a" } })).body,
    "a",
  );
  const { body, headers } = signedEvent("e1");
  assert.equal(
    (await app.inject({ method: "POST", url: "/hooks", payload: Buffer.from(body), headers }))
      .statusCode,
    200,
  );
});

test("a Fetch request or a Lambda event that was parsed first is the app's mistake", async () => {
  const [receiver, logger] = await makeReceiver();
  const request = new Request("http://127.0.0.1", post(signedEvent("e1")));
  const body = await request.json();
  assert.equal((await forFetch(receiver, never)(request)).status, 500);
  // Without a proxy integration, the event is the parsed body.
  for (const event of [{ httpMethod: "POST", body, headers: {} }, body]) {
    assert.equal((await forLambda(receiver, never)(event)).statusCode, 500);
  }
  assert.match(logger.text(), /request\.json\(\).*\n.*middleware that parses JSON/);
});

test("a Lambda handler's own statusCode counts", async () => {
  const [receiver] = await makeReceiver();
  const { body, headers } = signedEvent("e1");
  const event = { httpMethod: "POST", body: Buffer.from(body).toString(), headers };
  assert.equal((await forLambda(receiver, () => ({ statusCode: 502 }))(event)).statusCode, 500);
  const { statusCode, body: text } = await forLambda(receiver, () => ({
    statusCode: 202,
    body: "ok",
  }))(event);
  assert.deepEqual([statusCode, text], [202, "ok"]);
});

test("a Lambda handler's own statusCode counts in an inbox too", async () => {
  const options = { scope: "s", workers: 0, retries: [], logger: recordingLogger() };
  const [verifier, store] = [new Verifier("stripe", SECRET), await Store.open("memory:")];
  const inbox = new Inbox(verifier, store, () => ({ statusCode: 502 }), options);
  const { body, headers } = signedEvent("e1");
  await forLambda(inbox)({ httpMethod: "POST", body: Buffer.from(body).toString(), headers });
  await inbox.drain();
  assert.equal((await inbox.events())[0].error, "the handler replied 502");
});

test("a missing url is an error at start-up", () => {
  const receiver = new Receiver(new Verifier("twilio", SECRET), null);
  for (const webhook of [forExpress, forFastify, forFetch, forLambda]) {
    assert.throws(() => webhook(receiver, never), {
      name: "ConfigError",
      message: /signs the URL/,
    });
  }
});

test("Lambda sends each of a reply's cookies", async () => {
  const cookies = ["a=1", "b=2"];
  const hook = forLambda((await makeReceiver())[0], () => ({ statusCode: 200, cookies }));
  const invoke = (id, shape) => {
    const { body, headers } = signedEvent(id);
    return hook({ ...shape(headers), body: Buffer.from(body).toString() });
  };
  const requestContext = { http: { method: "POST" } };
  assert.deepEqual(
    (await invoke("e1", (headers) => ({ headers, requestContext }))).cookies,
    cookies,
  );
  const rest = await invoke("e2", (multiValueHeaders) => ({
    multiValueHeaders,
    httpMethod: "POST",
  }));
  assert.deepEqual(rest.multiValueHeaders, { "set-cookie": cookies });
});

test("an answer that the handler sends by itself is logged, and its failure still releases the event", async (t) => {
  const withReply = Fastify().addHook("onRequest", async (request, reply) => {
    request.answer = () => void reply.send("early");
  });
  const mounts = [HOSTS["Express 5"], (t, ...args) => onFastify(t, withReply, ...args)];
  for (const mount of mounts) {
    const [receiver, logger] = await makeReceiver();
    const send = await mount(t, receiver, (_delivery, request) => {
      if (request.res) request.res.end("early");
      else request.answer();
      throw new Error("too late");
    });
    const event = signedEvent("e1");
    assert.equal(await (await send("", post(event))).text(), "early");
    await until("the log", () => /sent a response before/.test(logger.text()));
    assert.equal((await receiver.handle(event.body, event.headers, () => {})).outcome, "processed");
  }
});

test("Lambda does not pass another service's response on", async () => {
  const [receiver] = await makeReceiver();
  const theirs = { statusCode: 200, headers: { "set-cookie": "a" }, body: "a", url: "/theirs" };
  const { body, headers } = signedEvent("e1");
  const event = { httpMethod: "POST", headers, body: Buffer.from(body).toString() };
  const result = await forLambda(receiver, () => theirs)(event, {});
  assert.deepEqual([result.statusCode, result.headers, result.body], [200, {}, ""]);
});

test("a handler sees the verified bytes although the caller's buffer is used again", async () => {
  const [receiver] = await makeReceiver();
  const { body, headers } = signedEvent("e1");
  const [buffer, seen] = [Buffer.from(body), []];
  const answer = receiver.handle(buffer, headers, (delivery) => seen.push(delivery.json().id));
  buffer.write("e2", buffer.indexOf("e1"));
  assert.deepEqual([(await answer).status, seen], [200, ["e1"]]);
});

test("a receiver's promise that fails early is logged, and fails each request", async (t) => {
  const log = t.mock.method(console, "error", () => {});
  const error = new Error("no secret");
  for (const name of ["Express 4", "Express 5", "node:http", "Fastify", "Hono"]) {
    log.mock.resetCalls();
    const send = await HOSTS[name](t, Promise.reject(error), never);
    await nextTurn();
    assert.equal(log.mock.calls[0].arguments[1], error);
    assert.equal((await send("", post(signedEvent("e1")))).status, 500);
  }
  const hook = forLambda(Promise.reject(error), never);
  await nextTurn();
  await assert.rejects(hook({ httpMethod: "POST" }), error);
});

test("a wrong set-up of an adapter is refused at once", async () => {
  const [receiver] = await makeReceiver();
  const inbox = new Inbox(receiver.verifier, receiver.store, never, { scope: "s" });
  for (const webhook of [forExpress, forFastify, forFetch, forLambda]) {
    assert.throws(() => webhook(receiver.verifier, never), /new Receiver.*not a Verifier/);
    assert.throws(() => webhook(receiver, async function* () {}), /generator function/);
    assert.throws(() => webhook(receiver), /the handler must be a function/);
    assert.throws(() => webhook(inbox, never), /its own handler/);
    assert.throws(
      () => webhook(receiver, never, { tenant: () => null }),
      /option needs.*perTenant/,
    );
    const perTenant = new Receiver(Verifier.perTenant("stripe"), null);
    assert.throws(() => webhook(perTenant, never), /perTenant.*pass `{ tenant/);
    const url = new URL("https://hooks.example");
    assert.throws(() => webhook(receiver, never, { url }), /url must be a string or a function/);
  }
  const app = await (await nestApp(ExpressAdapter)).init();
  assert.throws(() => forNest(app, "/hooks", receiver, never), /before `app.init/);
  assert.throws(() => forNest(receiver, never), /the application and a path first/);
  for (const webhook of [forExpress, forFastify]) {
    assert.throws(() => webhook(receiver, (_delivery, _request, _next) => {}), /no response, next/);
  }
  assert.throws(() => forLambda(receiver, (_delivery, _event, _context, _done) => {}), /callback/);
});

test("an adapter in the wrong place says where it belongs", async () => {
  const [receiver] = await makeReceiver();
  const onHono = async (hook) => {
    const app = new Hono().post("/", hook).onError((error) => new Response(error.message));
    return (await app.request("/", { method: "POST" })).text();
  };
  const onFastify = async (hook) =>
    (await Fastify().post("/", hook).inject({ method: "POST", url: "/" })).json().message;
  assert.match(await onHono(forFetch(receiver, never)), /context\.req\.raw/);
  assert.match(await onFastify(forFastify(receiver, never)), /app\.register/);
  assert.match(await onFastify(forExpress(receiver, never)), /truehook\/fastify/);
});
