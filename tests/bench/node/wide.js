// Every feature from the module that is named. Each language's twin of this does the same work.
import assert from "node:assert/strict";
import { bestTimes, INPUTS } from "./timing.js";

const secret = process.env.TRUEHOOK_SECRET;
const started = performance.now();
const { engine, Receiver, Signer, Store, Verifier } = await import(process.argv[2]);
const [verifier, signer] = [new Verifier("beepclock", secret), new Signer("beepclock", secret)];
console.log(`load and first verifier\t${(performance.now() - started) * 1000}`);
if (!process.env.BENCH_URL) process.exit();

async function report(name, run, calls) {
  console.log(`${name}\t${(await bestTimes({ [name]: [run, calls] }, 60))[name]}`);
}

function refuse(body, headers) {
  try {
    verifier.verify(body, headers);
  } catch {
    return;
  }
  assert.fail("it verified");
}

const receiver = new Receiver(verifier, await Store.open("memory:"), { scope: "bench" });
let scopes = 0;
async function handle(body, headers) {
  // A new scope makes every event a new one.
  const response = await receiver.handle(body, headers, () => {}, { scope: `${scopes++}` });
  assert.equal(response.outcome, "processed");
}

// The sender needs the addon.
const sender = engine === "native" && new (await import("truehook/testing")).Sender("beepclock");
if (sender) await sender.addEndpoint(process.env.BENCH_URL, { secret });
function send(body) {
  sender.publish("a.b", undefined, { body });
  return sender.run();
}

const construct = (provider, secret) => new Verifier(provider, secret);
await report("construct", construct, Array(100).fill(["beepclock", secret]));
for (const [size, texts] of Object.entries(INPUTS.bodies)) {
  const valid = texts.map((text) => [
    Buffer.from(text),
    { ...INPUTS.headers, ...signer.sign(text).headers },
  ]);
  const changed = valid.map(([body, headers]) => [Buffer.from(`${body}\n`), headers]);
  const verify = (body, headers) => verifier.verify(body, headers);
  await report(`verify, ${size}`, verify, valid);
  await report(`refuse, ${size}`, refuse, changed);
  await report(`verify and \`id\`, ${size}`, (...request) => verify(...request).id, valid);
  await report(`verify and \`json\`, ${size}`, (...request) => verify(...request).json(), valid);
  await report(`sign, ${size}`, (body) => signer.sign(body), valid);
  const diagnose = (body, headers) => verifier.diagnose(body, headers);
  await report(`diagnose, ${size}`, diagnose, changed.slice(0, 3));
  await report(`handle, ${size}`, handle, valid);
  if (sender) await report(`send, ${size}`, send, valid.slice(0, 3));
}
if (sender) assert.deepEqual(sender.deliveries({ status: "failed" }), []);
