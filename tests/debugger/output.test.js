// What the page hands out really works. None of this depends on the browser, so it runs in one.
import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import path from "node:path";
import { buffer } from "node:stream/consumers";
import { test } from "node:test";
import { promisify } from "node:util";
import { generateKeys, providers, recognise, Signer, Verifier } from "truehook";
import { open, server } from "./browser.js";
import { rawRequest, SECRET, scratch, serve } from "./support.js";

async function run(program, args, secret = SECRET) {
  const env = { ...process.env, WEBHOOK_SECRET: secret, no_proxy: "*" };
  return (await promisify(execFile)(program, args, { cwd: scratch, env })).stdout;
}

function write(name, content) {
  fs.writeFileSync(path.join(scratch, name), content);
  return name;
}

test("the wheel serves the page that the npm package serves, on loopback", async (t) => {
  const wheel = await serve(path.join(process.env.VIRTUAL_ENV, "bin/truehook"), "debug");
  t.after(() => wheel.child.kill());
  assert.match(wheel.url, /^http:\/\/127\.0\.0\.1:\d+\/$/);
  const [own, other] = await Promise.all([fetch(wheel.url), fetch(server.url)]);
  assert.equal(await own.text(), await other.text());
});

test("every provider is detected or offered, and verifies", async (t) => {
  const user = await open(t);
  for (const provider of providers()) {
    const keys = generateKeys(provider);
    const options = { url: "https://hooks.example/in?a=%3A", eventType: "a.b" };
    const signed = new Signer(provider, keys.signing).sign('{"id":"e1"}', options);
    const request = rawRequest(signed);
    // One event for both fields, as there are some two hundred providers.
    const enter = ([secret, text]) => {
      const saved = document.getElementById("saved");
      document.getElementById("secret").value = secret;
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      saved.select();
      saved.dispatchEvent(new ClipboardEvent("paste", { clipboardData }));
    };
    await user.page.evaluate(enter, [keys.verifying, request.toString()]);
    const file = path.join(process.env.TRUEHOOK_ROOT, `core/providers/${provider}.json`);
    const { title } = JSON.parse(fs.readFileSync(file)).about;
    const offered = await user.texts("#facts button");
    const isDetected = (await user.text("#headline")).includes(`for ${title} accepts`);
    if (!isDetected) await user.chooseProvider(provider);
    // A bare Authorization header, or a signature in the URL, does not show the provider.
    const isKnown = recognise(signed.body, signed.headers).includes(provider);
    assert.equal(isDetected || offered.includes(title), isKnown, provider);

    const results = await user.text("#results");
    assert.ok(
      results.startsWith("Verified") && results.includes(`for ${title} accepts`),
      `${provider}: ${results}`,
    );
    assert.ok(!results.includes(keys.verifying), provider);
    const matching = await user.texts("#signatures dd.good");
    if (request.includes(keys.verifying)) assert.match(results, /not shown/, provider);
    else if (matching.length) assert.deepEqual(matching, [matching[0], matching[0]], provider);
    if (!isDetected) await user.chooseProvider("");
  }
});

test("the curl command delivers the exact bytes, and reads back as the same request", async (t) => {
  let received;
  const listener = http.createServer(async (request, response) => {
    received = { url: origin + request.url, headers: request.headers, body: await buffer(request) };
    response.end();
  });
  await once(listener.listen(0, "127.0.0.1"), "listening");
  t.after(() => listener.close());
  const origin = `http://127.0.0.1:${listener.address().port}`;
  const user = await open(t);
  await user.click("Sign");
  await user.fill("#target", `${origin}/in?a='$(false)'&b=[1-2]`);
  await user.fill("#event-type", "it's `a` $type");

  const awkward = `@'"$(echo no)" "$WEBHOOK_SECRET" \`echo no\` \\n 100% !! é\n`;
  for (const [provider, body, secret] of [
    ["github", awkward],
    ["square", `-${awkward}\r\n\t\x001`],
    ["discord", Uint8Array.from({ length: 256 }, (_, byte) => byte)],
    ["stripe", awkward.repeat(2000)],
    ["twilio", '{"a":1}'],
    ["telegram", `${awkward}\t`],
    ["brevo", "{}", "a-bearer-token"],
    ["postmark", "{}", "user:a-password"],
  ]) {
    const keys = secret ? { signing: secret, verifying: secret } : generateKeys(provider);
    await user.chooseProvider(provider);
    await user.fill("#secret", keys.verifying);
    if (keys.signing !== keys.verifying) await user.fill("#private-key", keys.signing);
    await user.openFile("#event", body);
    const command = await user.copy("#copy-command");
    assert.ok(!command.includes(keys.signing), provider);
    for (const shell of ["sh", "bash"]) {
      received = undefined;
      await run(shell, [write("command.sh", command)], keys.signing);
      const { url, headers } = received;
      assert.deepEqual(received.body, Buffer.from(body), provider);
      new Verifier(provider, keys.verifying).verify(received.body, headers, { url });
    }
    await user.click("Verify");
    await user.paste("#saved", command);
    assert.match(await user.text("#headline"), /^Verified/, provider);
    await user.click("Sign");
  }
});

test("the Python and JavaScript receivers run, and the Rust ones compile", async (t) => {
  const user = await open(t);
  await user.click("Sign");
  const url = "https://hooks.example/$in";
  const scheme = '{"name": "mine", "extends": "stripe"}';
  write("scheme.json", scheme);
  await user.fill("#target", url);

  let rust = "";
  // With an id; with a signed URL; with the provider's own keys; custom.
  for (const [choice, provider] of [
    ["stripe", "stripe"],
    ["twilio", "twilio"],
    ["paypal", "paypal"],
    ["custom", "stripe"],
  ]) {
    const keys = generateKeys(provider);
    await user.chooseProvider(choice);
    await user.fill("#secret", keys.verifying);
    if (choice !== provider) await user.fill("#scheme", scheme);
    const snippet = async (language) => {
      await user.click(language);
      const code = await user.copy("#copy-snippet");
      assert.ok(!code.includes(keys.verifying));
      return code;
    };
    const request = (id) => {
      const body = provider === "twilio" ? `a=${id}` : JSON.stringify({ id });
      return JSON.stringify([body, new Signer(provider, keys.signing).sign(body, { url }).headers]);
    };
    const python = `${await snippet("Python")}\nprint(receive(*${request("e1")}).outcome)`;
    assert.match(
      await run("python", [write("receiver.py", python)], keys.verifying),
      /processed\n$/,
    );
    const script = `${await snippet("JavaScript")}\nconsole.log((await receive(...${request("e2")})).outcome);`;
    assert.match(
      await run(process.execPath, [write("receiver.mjs", script)], keys.verifying),
      /processed\n$/,
    );
    rust += `pub mod ${choice} {\n${await snippet("Rust")}}\n`;
  }

  const root = process.env.TRUEHOOK_ROOT;
  write("Cargo.lock", fs.readFileSync(path.join(root, "Cargo.lock")));
  write("lib.rs", `#![deny(warnings)]\n${rust}`);
  write(
    "Cargo.toml",
    `package = { name = "snippets", edition = "2024" }
lib.path = "lib.rs"
dependencies.truehook = { path = ${JSON.stringify(path.join(root, "core"))} }
[workspace]
`,
  );
  await run("cargo", ["check", "--quiet"]);
});

/** For each framework, a program around its fix (`CODE`) that posts `BODY` to it. */
const FETCH =
  'new Request("http://localhost/webhooks", { method: "POST", headers: JSON_TYPE, body: BODY })';
const LISTEN = (listener) => `import http from "node:http";
const server = http.createServer(${listener}).listen(0, "127.0.0.1", async () => {
  await fetch(new URL("/webhooks", "http://127.0.0.1:" + server.address().port), { method: "POST", headers: JSON_TYPE, body: BODY });
  server.close().closeAllConnections();
});`;
const HOSTS = {
  express: `import express from "express"; const app = express();\nCODE\napp.use(express.json());\n${LISTEN("app")}`,
  fastify: `import fastify from "fastify"; const app = fastify();\nCODE
await app.inject({ method: "POST", url: "/webhooks", headers: JSON_TYPE, body: BODY });`,
  hono: `import { Hono } from "hono"; const app = new Hono();\nCODE\nawait app.fetch(${FETCH});`,
  nextjs: `CODE\nawait POST(${FETCH});`,
  "nextjs-pages": `CODE\n${LISTEN("handler")}`,
  workers: `CODE\nimport(import.meta.url).then((worker) => worker.default.fetch(${FETCH}));`,
  "lambda-node":
    'CODE\nawait handler({ body: Buffer.from(BODY).toString("base64"), isBase64Encoded: true });',
  flask: `from flask import Flask, request\napp = Flask("app")\nCODE
app.test_client().post("/webhooks", data=BODY, headers=JSON_TYPE)`,
  fastapi: `from fastapi import FastAPI, Request\nfrom fastapi.testclient import TestClient\napp = FastAPI()\nCODE
TestClient(app).post("/webhooks", content=BODY, headers=JSON_TYPE)`,
  django: `from django.conf import settings\nfrom django.http import HttpResponse\nfrom django.test import RequestFactory
from django.views.decorators.csrf import csrf_exempt\nsettings.configure()\nCODE
webhooks(RequestFactory().post("/webhooks", BODY, "application/json"))`,
  "lambda-python": 'CODE\nhandler({"body": BODY, "headers": {}}, None)',
};

test("the JavaScript and Python fixes pass the raw body", async (t) => {
  const user = await open(t);
  await user.trySample();
  const body = '{ "name" : "Zoë",\r\n"total": 1.50 }\n';
  const constants = [
    `BODY = ${JSON.stringify(body)}`,
    'JSON_TYPE = {"content-type": "application/json"}',
  ];
  const script = `const ${constants.join()}, verify = (body) => process.stdout.write(body);`;
  const python = `import sys\n${constants.join("\n")}\nverify = lambda body, _: sys.stdout.buffer.write(body)`;
  for (const [id, host] of Object.entries(HOSTS)) {
    await user.page.select("#framework", id);
    const language = await user.page.$eval("#framework :checked", (it) => it.parentNode.label);
    const code = host.split("CODE").join(await user.text("#fix-code"));
    const output = await (language === "Python"
      ? run("python", [write("fix.py", `${python}\n${code}`)])
      : run(process.execPath, [write("fix.mjs", `${script}\n${code}`)]));
    assert.equal(output, body, id);
  }
});
