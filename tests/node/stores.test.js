import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs/promises";
import net from "node:net";
import { test } from "node:test";
import { ConfigError, Receiver, Store, Verifier } from "truehook";
import { checkStore } from "truehook/testing";
import * as wasm from "truehook/wasm";
import { MapStore, recordingLogger, signedEvent } from "./receiving.js";
import { startPostgres, startRedis, temporaryFolder, until } from "./servers.js";
import { SECRET } from "./support.js";

function receiving(store, options) {
  const receiver = new Receiver(new Verifier("stripe", SECRET), store, {
    scope: "s",
    logger: recordingLogger(),
    ...options,
  });
  return (id, handler = () => {}) => {
    const { body, headers } = signedEvent(id);
    return receiver.handle(body, headers, handler);
  };
}

const URLS = {
  SQLite: async () => `sqlite:///${temporaryFolder()}/hooks.db`,
  Redis: async (t) => (await startRedis(t)).url,
  PostgreSQL: async (t) => (await startPostgres(t)).url,
};

for (const [name, makeUrl] of Object.entries(URLS)) {
  test(`${name} keeps the contract, and two workers run each event once`, async (t) => {
    const url = await makeUrl(t);
    await checkStore(await Store.open(url));
    const workers = [receiving(await Store.open(url)), receiving(await Store.open(url))];
    const ids = Array.from({ length: 20 }, (_, n) => `e${n}`);
    const seen = [];
    await Promise.all(
      workers.flatMap((deliver) => ids.map((id) => deliver(id, () => seen.push(id)))),
    );
    assert.deepEqual(seen.sort(), ids.sort());
    assert.equal((await workers[0]("e0")).outcome, "duplicate");
  });
}

test("a failing reply from the work of once leaves the key free", async () => {
  const store = await Store.open("memory:");
  await assert.rejects(
    store.once("s", "k", () => ({ status: 503 })),
    /replied 503/,
  );
  assert.equal(await store.once("s", "k", () => ({ status: 204 })), "processed");
});

test("the contract passes sound stores, and names the rule that another breaks", async () => {
  await Promise.all([
    Store.open("memory:").then(checkStore),
    wasm.Store.open("memory:").then(checkStore),
    checkStore(new MapStore()),
  ]);
  await assert.rejects(
    checkStore(Object.assign(new MapStore(), { claim: () => "acquired" })),
    /keeps others out/,
  );
});

test("a stalled store holds up neither the event loop nor libuv's threads", async (t) => {
  const sockets = [];
  const silent = net.createServer((socket) => sockets.push(socket)).listen(0, "127.0.0.1");
  t.after(() => silent.close());
  await once(silent, "listening");
  const deliver = receiving(
    await Store.open(`redis://127.0.0.1:${silent.address().port}?timeout=60`),
  );
  const answers = [];
  const waiting = Array.from({ length: 8 }, (_, n) =>
    deliver(`e${n}`, assert.fail).then((answer) => answers.push(answer)),
  );
  await until("the store to be contacted", () => sockets.length > 0);
  await fs.stat(".");
  assert.deepEqual(answers, []);

  silent.close();
  for (const socket of sockets) socket.destroy();
  await Promise.all(waiting);
  for (const { status, error } of answers)
    assert.deepEqual([status, error.code], [503, "store_error"]);
});

test("a claim is renewed while its handler holds up the event loop", async () => {
  const url = await URLS.SQLite();
  const rival = `
    import { Store } from "truehook";
    await new Promise((resolve) => setTimeout(resolve, 3500));
    console.log((await (await Store.open(process.argv[1])).claim("s", "stripe:e1")).state);`;
  let found;
  await receiving(await Store.open(url), { lease: 3 })("e1", () => {
    found = execFileSync(process.execPath, ["--input-type=module", "--eval", rival, url], {
      encoding: "utf8",
    });
  });
  assert.equal(found, "in_progress\n");
});

test("a warning from the background is logged although no other request comes", async () => {
  const logger = recordingLogger();
  const deliver = receiving(await Store.open(await URLS.SQLite()), {
    logger,
    lease: 0.3,
    maxRuntime: 0.1,
  });
  await deliver("e1", () => until("the warning", () => /has run past/.test(logger.text())));
});

test("a record that is still on its way is written when the process exits", async (t) => {
  const url = await URLS.Redis(t);
  const script = `
    import { execFileSync } from "node:child_process";
    import { Store } from "truehook";
    const url = process.argv[1];
    const refuseWrites = (replicas) =>
      execFileSync("redis-cli", ["-u", url, "config", "set", "min-replicas-to-write", replicas]);
    console.log(await (await Store.open(url)).once("s", "k", () => refuseWrites("1"), { lease: 600 }));
    refuseWrites("0");`;
  const args = ["--input-type=module", "--eval", script, url];
  assert.equal(
    execFileSync(process.execPath, args, { encoding: "utf8", stdio: "pipe" }),
    "processed\n",
  );
  assert.equal((await (await Store.open(url)).claim("s", "k")).state, "done");
});

test("a receiver on one engine can use a store of the other", async () => {
  const store = await Store.open(await URLS.SQLite());
  const receiver = new wasm.Receiver(new wasm.Verifier("stripe", SECRET), store, { scope: "s" });
  const { body, headers } = signedEvent("e1");
  assert.equal((await receiver.handle(body, headers, () => {})).outcome, "processed");
  assert.equal((await receiving(store)("e1")).outcome, "duplicate");
});

test("a store that cannot be opened is a ConfigError", async () => {
  await assert.rejects(Store.open(`sqlite:///${temporaryFolder()}/missing/hooks.db`), ConfigError);
  await assert.rejects(Store.open(undefined), /is its variable set/);
  await assert.rejects(wasm.Store.open("sqlite:///hooks.db"), /import Store from "truehook"/);
});
