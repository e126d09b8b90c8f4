// A receiver in each language. None holds the secret.

/** @import { Expect, Provider, Scheme } from "./protocol.js" */
/** @typedef {(scheme: Scheme, provider: Provider | null, url: string, values: Expect) => string} Snippet */

/** A string literal. Invisible characters have no escape that all five languages share. @param {string} value */
function literal(value) {
  const visible = value.toWellFormed().replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, encodeURIComponent);
  return `"${visible.replace(/["\\]/g, "\\$&")}"`;
}

/** @param {string} value */
const kotlinLiteral = (value) => literal(value).replaceAll("$", () => "\\$");

/** @param {Scheme} scheme @param {Provider | null} provider @param {string} custom The code that reads scheme.json. */
const providerCode = (scheme, provider, custom) =>
  provider && "json" in provider ? custom : `"${scheme.name}"`;

/** @param {string} code @param {string} name */
const ifUsed = (code, name) => (code.includes(name) ? `${name}, ` : "");

/**
 * The verifier's `expect` and `credentials`, as names and code. An example stands in for an empty field.
 * @param {Scheme} scheme @param {Expect} values @param {(name: string) => string} variable Reads one from the environment.
 * @returns {[string, [string, string][]][]}
 */
function trust(scheme, values, variable, quote = literal) {
  const expect = scheme.expect.filter(({ name, required }) => required || values[name]);
  const prefix = scheme.name.replace(/\W/g, "_");
  /** @type {[string, [string, string][]][]} */
  const options = [
    ["expect", expect.map(({ name, example }) => [literal(name), quote(values[name] || example)])],
    [
      "credentials",
      scheme.credentials.map((name) => [
        literal(name),
        variable(literal(`${prefix}_${name}`.toUpperCase())),
      ]),
    ],
  ];
  return options.filter(([, entries]) => entries.length);
}

/** @param {[string, string][]} entries @param {string} separator */
const listed = (entries, separator) => entries.map((entry) => entry.join(separator)).join(", ");

/** @param {Scheme} scheme */
const hasOwnKeys = (scheme) => ["fetchedKey", "root"].includes(scheme.secretKind);

/** @param {Scheme} scheme @param {string} marker */
const testKeysComment = (scheme, marker) =>
  hasOwnKeys(scheme)
    ? `${marker} In tests, set WEBHOOK_SECRET to the test key. In production, leave it unset.\n`
    : "";

const NO_ID = "These events have no id to detect a duplicate by, so each delivery is handled.";
const STORE = '"sqlite:///hooks.db"';

/** @satisfies {Record<string, Snippet>} */
export const SNIPPETS = {
  Python(scheme, provider, url, values) {
    const secret = hasOwnKeys(scheme)
      ? 'os.environ.get("WEBHOOK_SECRET")'
      : 'os.environ["WEBHOOK_SECRET"]';
    const options = trust(scheme, values, (name) => `os.environ[${name}]`)
      .map(([option, entries]) => `, ${option}={${listed(entries, ": ")}}`)
      .join("");
    const name = providerCode(scheme, provider, 'Scheme.from_json(open("scheme.json").read())');
    const receiver = scheme.takesStore
      ? `receiver = Receiver(verifier, Store.open(${STORE}), scope="app")`
      : `# ${NO_ID}\nreceiver = Receiver(verifier, None)`;
    return `import os

from truehook import Receiver, ${ifUsed(name, "Scheme")}${ifUsed(receiver, "Store")}Verifier

${testKeysComment(scheme, "#")}verifier = Verifier(${name}, ${secret}${options})
${receiver}


def on_event(delivery):
    print(delivery.event_type, delivery.id)


# Pass the raw bytes. Respond with the result's status, headers and body.
def receive(body, headers):
    return receiver.handle(body, headers, on_event${scheme.signsUrl ? `, url=${literal(url)}` : ""})
`;
  },

  JavaScript(scheme, provider, url, values) {
    const options = trust(scheme, values, (name) => `process.env[${name}]`)
      .map(([option, entries]) => `${option}: { ${listed(entries, ": ")} }`)
      .join(", ");
    const name = providerCode(
      scheme,
      provider,
      'Scheme.fromJson(readFileSync("scheme.json", "utf8"))',
    );
    const receiver = scheme.takesStore
      ? `const store = await Store.open(${STORE});\nconst receiver = new Receiver(verifier, store, { scope: "app" });`
      : `// ${NO_ID}\nconst receiver = new Receiver(verifier, null);`;
    const files = name.includes("Scheme") ? 'import { readFileSync } from "node:fs";\n' : "";
    return `${files}import { Receiver, ${ifUsed(name, "Scheme")}${ifUsed(receiver, "Store")}Verifier } from "truehook";

${testKeysComment(scheme, "//")}const verifier = new Verifier(${name}, process.env.WEBHOOK_SECRET${options && `, { ${options} }`});
${receiver}

async function onEvent(delivery) {
  console.log(delivery.eventType, delivery.id);
}

// Pass the raw bytes. Respond with the result's status, headers and body.
export function receive(body, headers) {
  return receiver.handle(body, headers, onEvent${scheme.signsUrl ? `, { url: ${literal(url)} }` : ""});
}
`;
  },

  Rust(scheme, provider, url, values) {
    const name = providerCode(scheme, provider, 'Scheme::from_json(include_str!("scheme.json"))?');
    const variable = 'std::env::var("WEBHOOK_SECRET")';
    const secret = hasOwnKeys(scheme) ? `Vec::from_iter(${variable})` : `${variable}?`;
    const calls = trust(scheme, values, (name) => `std::env::var(${name})?`).flatMap(
      ([option, entries]) =>
        entries.map(
          (entry) => `.${option === "expect" ? option : "credential"}(${entry.join(", ")})`,
        ),
    );
    const verifier = calls.length
      ? [`Verifier::builder(${name})?`, `.secrets(${secret})`, ...calls, ".build()?"].join(
          "\n        ",
        )
      : `Verifier::new(${name}, ${secret})?`;
    const features = [
      scheme.takesStore && '"sqlite"',
      scheme.secretKind === "fetchedKey" && '"https"',
    ].filter(Boolean);
    const receiver = scheme.takesStore
      ? `Ok(Receiver::new(verifier, Store::open(${STORE})?, "app")?)`
      : `// ${NO_ID}\n    Ok(Receiver::builder(verifier, None).build()?)`;
    const call = scheme.signsUrl
      ? `let url = Some(${literal(url)});
    let options = truehook::receiver::HandleOptions { url, ..Default::default() };
    receiver.handle_with(body, headers, options, `
      : "receiver.handle(body, headers, ";
    return `${features.length ? `// In Cargo.toml: features = [${features.join(", ")}]\n` : ""}use truehook::{Headers, Receiver, Response, ${ifUsed(name, "Scheme")}${ifUsed(receiver, "Store")}Verifier};

pub fn receiver() -> Result<Receiver, Box<dyn std::error::Error>> {
${testKeysComment(scheme, "    //")}    let verifier = ${verifier};
    ${receiver}
}

// Pass the raw bytes. Respond with the result's status, headers and body.
pub fn receive(receiver: &Receiver, body: &[u8], headers: &impl Headers) -> Response {
    ${call}|delivery| {
        println!("{:?} {:?}", delivery.event_type(), delivery.id());
        Ok(())
    })
}
`;
  },

  Swift(scheme, provider, url, values) {
    const options = trust(scheme, values, (name) => `environment[${name}] ?? ""`)
      .map(([option, entries]) => `, ${option}: [${listed(entries, ": ")}]`)
      .join("");
    const custom = 'Scheme.fromJSON(String(contentsOfFile: "scheme.json", encoding: .utf8))';
    const receiver = scheme.takesStore
      ? `return try Receiver(verifier, store: Store.open(${STORE}), scope: "app")`
      : `// ${NO_ID}\n  return try Receiver(verifier, store: nil)`;
    return `import Foundation
import Truehook

func makeReceiver() throws -> Receiver {
  let environment = ProcessInfo.processInfo.environment
${testKeysComment(scheme, "  //")}  let secret = environment["WEBHOOK_SECRET"]${hasOwnKeys(scheme) ? "" : ' ?? ""'}
  let verifier = try Verifier(${providerCode(scheme, provider, custom)}, secret: secret${options})
  ${receiver}
}

// Pass the raw bytes. Respond with the result's status, headers and body.
func receive(_ receiver: Receiver, body: Data, headers: [String: String]) throws -> Response {
  try receiver.handle(body, headers: headers${scheme.signsUrl ? `, url: ${literal(url)}` : ""}) { delivery in
    print(delivery.eventType ?? "", delivery.id ?? "")
  }
}
`;
  },

  Kotlin(scheme, provider, url, values) {
    const options = trust(scheme, values, (name) => `System.getenv(${name})`, kotlinLiteral)
      .map(([option, entries]) => `, ${option} = mapOf(${listed(entries, " to ")})`)
      .join("");
    const name = providerCode(
      scheme,
      provider,
      'Scheme.fromJson(java.io.File("scheme.json").readText())',
    );
    const receiver = scheme.takesStore
      ? `val receiver = Receiver(verifier, Store.open(${STORE}), scope = "app")`
      : `// ${NO_ID}\nval receiver = Receiver(verifier, store = null)`;
    return `import truehook.*

${testKeysComment(scheme, "//")}val verifier = Verifier(${name}, System.getenv("WEBHOOK_SECRET")${options})
${receiver}

// Pass the raw bytes. Respond with the result's status, headers and body.
fun receive(body: ByteArray, headers: Map<String, String>): Response =
    receiver.handle(body, headers${scheme.signsUrl ? `, url = ${kotlinLiteral(url)}` : ""}) { delivery ->
        println("\${delivery.eventType} \${delivery.id}")
    }
`;
  },
};
