// truehook and the providers' own SDKs judge the same requests, and each other's signatures.

import assert from "node:assert/strict";
import fs from "node:fs";
import { describe, mock, test } from "node:test";
import { VerificationError } from "truehook";
import { adyenItem, ends } from "./requests.js";
import { SDKS } from "./sdks.js";

// Paddle's window is five seconds, which a busy machine could miss.
mock.timers.enable({ apis: ["Date"], now: Math.floor(Date.now() / 1000) * 1000 });

const TEXTS = ["e1", "", "é中🎉", 'a:b.c,d="e"\\', " \r\n\t ", "\0\u2028\ufeff𝄞", "x".repeat(5000)];
const ENDINGS = ["", "\n", "\r\n", " "];
const BODIES = TEXTS.map((text, index) =>
  Buffer.from(
    JSON.stringify({ ...adyenItem(text), type: "a.b", data: {} }, null, index % 3) +
      ENDINGS[index % 4],
  ),
);

// The intended differences. Each SDK's window is truehook's unless it is listed here.
const LOOKS_BACK_ONLY = ["mux", "paddle", "stripe"];
const NO_WINDOW = ["discord", "sanity", "sendgrid"];
const SHORTER_WINDOW = ["linear", "paddle", "workos"];

const packages = {};

for (const [provider, load] of Object.entries(SDKS)) {
  const { secret, sign, verifier } = ends(provider);
  const sdk = await load(secret);
  packages[provider] = sdk.name;

  /** Ours and the SDK's, which refuses with errors of every kind. */
  async function verdicts(body, headers, url) {
    const theirs = await (async () => (await sdk.verify(body, headers, url)) !== false)().catch(
      () => false,
    );
    try {
      verifier.verify(body, headers, { url, now: Date.now() / 1000 });
    } catch (error) {
      assert.ok(error instanceof VerificationError, error);
      return [false, theirs];
    }
    return [true, theirs];
  }

  describe(provider, () => {
    test("the SDK accepts our signatures", async () => {
      for (const body of BODIES) assert.notEqual(await sdk.verify(...sign(body)), false);
    });

    if (sdk.sign) {
      test("we accept the SDK's signatures", async () => {
        for (const body of BODIES) {
          assert.deepEqual(await verdicts(body, await sdk.sign(body)), [true, true]);
        }
      });
    }

    test("both refuse a forgery", async () => {
      const [body, ...rest] = sign(BODIES[0]);
      assert.deepEqual(await verdicts(body, ...rest), [true, true]);
      const changed = Buffer.from(`${body}`.replace('"e1"', '"e2"'));
      assert.deepEqual(await verdicts(changed, ...rest), [false, false]);
      assert.deepEqual(await verdicts(...ends(provider).sign(BODIES[0])), [false, false]);
    });

    test("we accept no changed header that the SDK refuses", async () => {
      const [body, headers, url] = sign(BODIES[0]);
      for (const [name, value] of Object.entries(headers)) {
        for (const { index } of value.matchAll(/[a-z0-9]/gi)) {
          const other = value[index] === "7" ? "8" : "7";
          const changed = value.slice(0, index) + other + value.slice(index + 1);
          assert.notDeepEqual(await verdicts(body, { ...headers, [name]: changed }, url), [
            true,
            false,
          ]);
        }
      }
    });

    if (verifier.tolerance !== null) {
      test("the windows differ only as intended", async () => {
        const at = (age) => verdicts(...sign(BODIES[0], age));
        const none = NO_WINDOW.includes(provider);
        assert.deepEqual(await at(verifier.tolerance - 1), [
          true,
          !SHORTER_WINDOW.includes(provider),
        ]);
        assert.deepEqual(await at(verifier.tolerance + 1), [false, none]);
        assert.deepEqual(await at(-verifier.tolerance - 1), [
          false,
          none || LOOKS_BACK_ONLY.includes(provider),
        ]);
      });
    }

    if (sdk.signItem) {
      test("we accept the SDK's items, unless the signature would fit others", async () => {
        const batch = (items) => {
          const notificationItems = items.map((item) => ({
            NotificationRequestItem: {
              ...item,
              additionalData: { hmacSignature: sdk.signItem(item) },
            },
          }));
          return Buffer.from(JSON.stringify({ notificationItems }));
        };
        assert.deepEqual(await verdicts(batch(TEXTS.map(adyenItem)), {}), [true, true]);
        const moved = { ...adyenItem("b"), merchantAccountCode: "Shop:a" };
        assert.deepEqual(await verdicts(batch([moved]), {}), [false, true]);
      });
    }
  });
}

test("the documentation claims the evidence that is tested", () => {
  const notes = fs.readFileSync(process.env.PROVIDER_NOTES, "utf8");
  const claims = [...notes.matchAll(/^\[(.+)\]\n(?:.+\n)*?npm = "(.+)"$/gm)];
  assert.deepEqual(Object.fromEntries(claims.map((claim) => claim.slice(1))), packages);
});
