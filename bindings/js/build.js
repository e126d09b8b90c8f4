// Builds the npm package into dist/. Run by `npm pack`, and by an install from a git URL.
//   TRUEHOOK_BUILD=debug        an unoptimised addon, which compiles sooner
//   TRUEHOOK_WASM_RUST=FOLDER   the programs of a Rust that has wasm32, if the default one has not
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync, transformSync } from "esbuild";

const WASM_TARGET = "wasm32-unknown-unknown";
/** The ways in which hosts load WebAssembly, each as an import and an expression for the module. */
const LOADERS = {
  // Inline bytes suit every bundler and need no await, but edge runtimes refuse to compile bytes.
  inline: (base64) => ['import { decode } from "../engines/base64.js";', `decode("${base64}")`],
  imported: () => ['import compiled from "./truehook_bg.wasm";', "compiled"],
  // Next.js compiles it outside its sandbox, where the glue's `instanceof` would not know it.
  "imported-as-module": () => [
    'import compiled from "./truehook_bg.wasm?module";',
    "Object.setPrototypeOf(compiled, WebAssembly.Module.prototype)",
  ],
};
/** What package.json and the WebAssembly loaders name. */
const ENTRY_POINTS = [
  ...["index", "wasm", "verify", "command", "testing/index"],
  ...["express", "fastify", "fetch", "lambda"].map((name) => `adapters/${name}`),
  ...["addon", "no-addon", "base64"].map((name) => `engines/${name}`),
];
const root = fileURLToPath(new URL("../..", import.meta.url));
const dist = path.join(root, "bindings/js/dist");
const [esm, cjs] = [path.join(dist, "esm"), path.join(dist, "cjs")];

function run(program, args, env = process.env) {
  const stdio = ["ignore", "pipe", "inherit"];
  return execFileSync(program, args, {
    cwd: root,
    env,
    stdio,
    encoding: "utf8",
    maxBuffer: 2 ** 28,
  });
}

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

/** Builds a crate, and gives the path of its program or library. */
function cargo(crate, args = [], env = process.env) {
  const flags = ["--quiet", "--locked", "--message-format=json-render-diagnostics"];
  const artifact = run("cargo", ["build", "--package", crate, ...flags, ...args], env)
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .findLast((message) => message.reason === "compiler-artifact");
  return artifact.executable ?? artifact.filenames[0];
}

function buildAddon() {
  const library = cargo(
    "truehook-node",
    process.env.TRUEHOOK_BUILD === "debug" ? [] : ["--release"],
  );
  write(
    path.join(dist, `addons/${process.platform}-${process.arch}.node`),
    fs.readFileSync(library),
  );
}

/** Writes a folder with the module, and one file for each way in which hosts can load it. */
function buildWasm(crate, folderName) {
  const { TRUEHOOK_WASM_RUST: rust, PATH, CARGO_TARGET_DIR = "target" } = process.env;
  const env = { ...process.env, RUSTFLAGS: "-C target-feature=+simd128" };
  if (rust) env.PATH = `${rust}${path.delimiter}${PATH}`;
  const folder = path.join(esm, folderName);

  if (
    !fs.existsSync(run("rustc", ["--print=target-libdir", "--target", WASM_TARGET], env).trim())
  ) {
    const advice = `run \`rustup target add ${WASM_TARGET}\` and install truehook again`;
    const message = `truehook was built without its WebAssembly engine: ${advice}`;
    console.warn(message);
    for (const name of Object.keys(LOADERS)) {
      const source = `export function instantiate() { throw new Error(${JSON.stringify(message)}); }\n`;
      write(path.join(folder, `${name}.js`), source);
    }
    return;
  }

  const args = [
    "--target",
    WASM_TARGET,
    "--profile=wasm",
    "--target-dir",
    path.join(CARGO_TARGET_DIR, "cross"),
  ];
  run(cargo("truehook-wasm-bindgen"), [cargo(crate, args, env), folder, "truehook"]);
  const base64 = fs.readFileSync(path.join(folder, "truehook_bg.wasm"), "base64");
  for (const [name, loader] of Object.entries(LOADERS)) {
    const [head, module] = loader(base64);
    write(
      path.join(folder, `${name}.js`),
      `import { call, initSync, verify } from "./truehook.js";
${head}
export function instantiate() {
  initSync({ module: ${module} });
  return { call, verify };
}
`,
    );
  }
}

function buildFacade() {
  const manifest = createRequire(import.meta.url).resolve("typescript/package.json");
  execFileSync(process.execPath, [path.join(manifest, "../bin/tsc")], {
    cwd: root,
    stdio: ["ignore", 2, 2],
  });
  // In a few shared chunks, because Node.js spends a millisecond on each module that it loads.
  buildSync({
    absWorkingDir: path.join(root, "bindings/js/src"),
    entryPoints: ENTRY_POINTS.map((name) => `${name}.ts`),
    outdir: esm,
    bundle: true,
    splitting: true,
    format: "esm",
    platform: "neutral",
    external: ["#*", "node:*"],
    keepNames: true,
  });
}

/** For runtimes whose `require` cannot load ES modules. */
function buildCommonJs() {
  const options = {
    format: "cjs",
    platform: "node",
    define: { "import.meta.url": "importMeta.url" },
    banner: `"use strict";
const importMeta = { get url() { return require("node:url").pathToFileURL(__filename); } };`,
  };
  for (const file of fs.readdirSync(esm, { recursive: true })) {
    if (!/\.(js|ts)$/.test(file) || /imported|command/.test(file)) continue;
    const source = fs
      .readFileSync(path.join(esm, file), "utf8")
      .replace(/((?:from|import) "\.[^"]+)\.js"/g, '$1.cjs"');
    const code = file.endsWith(".js") ? transformSync(source, options).code : source;
    write(path.join(cjs, file.replace(/\.(js|ts)$/, ".c$1")), code);
  }
}

try {
  run("cargo", ["--version"]);
} catch {
  console.error("Building truehook needs Rust (https://rustup.rs), and `cargo` on the PATH.");
  process.exit(1);
}
fs.rmSync(dist, { recursive: true, force: true });
buildAddon();
buildWasm("truehook-wasm", "wasm");
buildWasm("truehook-wasm-small", "small-wasm");
buildFacade();
buildCommonJs();
