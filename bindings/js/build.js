// Builds the npm package into dist/. Run by `npm pack`, and by an install from a git URL.
//   node build.js [PART...]     only these of: addon, wasm, small-wasm, facade, wire
//   TRUEHOOK_BUILD=debug        an unoptimised addon, which compiles sooner
//   TRUEHOOK_WASM_RUST=FOLDER   the programs of a Rust that has wasm32, if the default one has not
import { execFile, execFileSync } from "node:child_process";
import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { brotliCompressSync, constants as zlib } from "node:zlib";
import { build, buildSync } from "esbuild";

const WASM_TARGET = "wasm32-unknown-unknown";
/** The ways in which hosts load WebAssembly, each as an import and an expression for the module. */
const LOADERS = {
  // Inline bytes suit every bundler and need no await, but edge runtimes refuse to compile bytes.
  inline: (bytes) => [
    'import { decode } from "../engines/base64.js";',
    `decode("${bytes.toString("base64")}")`,
  ],
  // Node.js parses this file at every start, though it seldom runs it. So it is kept short, and loads zlib late.
  compressed: (bytes) => [
    'import { createRequire } from "node:module";',
    `createRequire(process.execPath)("node:zlib").brotliDecompressSync(Buffer.from("${brotli(bytes)}", "base64"))`,
  ],
  imported: () => ['import compiled from "./truehook_bg.wasm";', "compiled"],
  // Next.js compiles it outside its sandbox, where the glue's `instanceof` would not know it.
  "imported-as-module": () => [
    'import compiled from "./truehook_bg.wasm?module";',
    "Object.setPrototypeOf(compiled, WebAssembly.Module.prototype)",
  ],
};
/** The functions of the WebAssembly modules. */
const VERIFYING = ["call", "verify", "idAndType"];
const RECEIVING = ["connect", "ready", "screen", "begin", "advance", "eventBody"];
/** For the module that pages download. Only our own crates differ, so the two modules share the rest. */
const SMALLEST = ["truehook", "truehook-bridge", "truehook-js", "truehook-wasm-small"].map(
  (crate) => `--config=profile.wasm.package.${crate}.opt-level="z"`,
);
/** What package.json and the WebAssembly loaders name. */
const ENTRY_POINTS = [
  ...["index", "wasm", "verify", "command", "testing/index", "d1", "sql", "opentelemetry"],
  ...["express", "fastify", "fetch", "lambda", "nestjs"].map((name) => `adapters/${name}`),
  ...["addon", "addon-files", "no-addon", "base64"].map((name) => `engines/${name}`),
];
/** CommonJS is for Node.js alone, so it needs none of the choices under `imports` in package.json. */
const COMMONJS_IMPORTS = {
  "#addon": "engines/addon.js",
  "#addon-files": "engines/addon-files.js",
  "#wasm": "wasm/compressed.js",
  "#small-wasm": "small-wasm/inline.js",
};
const root = fileURLToPath(new URL("../..", import.meta.url));
const dist = path.join(root, "bindings/js/dist");
const { imports } = JSON.parse(fs.readFileSync(path.join(root, "package.json")));
const [esm, cjs] = [path.join(dist, "esm"), path.join(dist, "cjs")];

async function run(program, args, env = process.env) {
  const running = promisify(execFile)(program, args, { cwd: root, env, maxBuffer: 2 ** 28 });
  running.child.stderr.pipe(process.stderr);
  return (await running).stdout;
}

function brotli(bytes) {
  const params = { [zlib.BROTLI_PARAM_QUALITY]: 9 };
  return brotliCompressSync(bytes, { params }).toString("base64");
}

function write(file, content) {
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, content);
}

/** Builds a crate, and gives the path of its program or library. */
async function cargo(crate, args = [], env = process.env) {
  const flags = ["--quiet", "--locked", "--message-format=json-render-diagnostics"];
  const artifact = (await run("cargo", ["build", "--package", crate, ...flags, ...args], env))
    .trim()
    .split("\n")
    .map((line) => JSON.parse(line))
    .findLast((message) => message.reason === "compiler-artifact");
  return artifact.executable ?? artifact.filenames[0];
}

async function buildAddon() {
  const library = await cargo(
    "truehook-node",
    process.env.TRUEHOOK_BUILD === "debug" ? [] : ["--release"],
  );
  write(
    path.join(dist, `addons/${process.platform}-${process.arch}.node`),
    fs.readFileSync(library),
  );
}

/** Whether `imports` in package.json names this file. Each loader holds a whole copy of its module. */
const isImported = (file) => JSON.stringify(imports).includes(`/esm/${file}`);

/** Writes a folder with the module, and one file for each way in which hosts can load it. */
async function buildWasm(crate, folderName, functions, settings = []) {
  const { TRUEHOOK_WASM_RUST: rust, PATH, CARGO_TARGET_DIR = "target" } = process.env;
  const env = { ...process.env, RUSTFLAGS: "-C target-feature=+simd128" };
  if (rust) env.PATH = `${rust}${path.delimiter}${PATH}`;
  const folder = path.join(esm, folderName);

  const loaders = Object.entries(LOADERS).filter(([name]) =>
    isImported(`${folderName}/${name}.js`),
  );
  const libraries = await run("rustc", ["--print=target-libdir", "--target", WASM_TARGET], env);
  if (!fs.existsSync(libraries.trim())) {
    const advice = `run \`rustup target add ${WASM_TARGET}\` and install truehook again`;
    const message = `truehook was built without its WebAssembly engine: ${advice}`;
    console.warn(message);
    for (const [name] of loaders) {
      const source = `export function instantiate() { throw new Error(${JSON.stringify(message)}); }\n`;
      write(path.join(folder, `${name}.js`), source);
    }
    return;
  }

  const args = [
    "--target",
    WASM_TARGET,
    "--profile=wasm",
    ...settings,
    "--target-dir",
    path.join(CARGO_TARGET_DIR, "cross"),
  ];
  const module = await cargo(crate, args, env);
  await run(await cargo("truehook-wasm-bindgen"), [module, folder, "truehook"]);
  const bytes = fs.readFileSync(path.join(folder, "truehook_bg.wasm"));
  for (const [name, loader] of loaders) {
    const [head, module] = loader(bytes);
    write(
      path.join(folder, `${name}.js`),
      `import { initSync, ${functions} } from "./truehook.js";
${head}
export function instantiate() {
  initSync({ module: ${module} });
  return { ${functions} };
}
`,
    );
  }
}

async function buildFacade() {
  for (const name of fs.existsSync(esm) ? fs.readdirSync(esm) : []) {
    if (!name.endsWith("wasm")) fs.rmSync(path.join(esm, name), { recursive: true });
  }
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
    external: ["#*", "node:*", "@opentelemetry/api"],
    keepNames: true,
  });
  await buildCommonJs();
}

/** For `require` where it cannot load ES modules. Each file is converted alone, so entry points share classes. */
async function buildCommonJs() {
  fs.rmSync(cjs, { recursive: true, force: true });
  const files = fs.readdirSync(esm, { recursive: true });
  const isForNode = (file) =>
    !/imported|inline|compressed|command/.test(file) ||
    Object.values(COMMONJS_IMPORTS).includes(file.replaceAll(path.sep, "/"));
  const separateFiles = {
    name: "separate-files",
    setup(plugin) {
      plugin.onResolve({ filter: /^[.#]/ }, ({ path: name, resolveDir, kind }) => {
        if (kind === "entry-point") return undefined;
        if (!name.startsWith("#")) return { path: name, external: true };
        const target = path.relative(resolveDir, path.join(esm, COMMONJS_IMPORTS[name]));
        return { path: `./${target.replaceAll(path.sep, "/")}`, external: true };
      });
    },
  };
  await build({
    absWorkingDir: esm,
    entryPoints: files.filter((file) => file.endsWith(".js") && isForNode(file)),
    outdir: cjs,
    bundle: true,
    packages: "external",
    format: "cjs",
    platform: "node",
    plugins: [separateFiles],
    inject: [path.join(root, "bindings/js/src/engines/commonjs.ts")],
    define: { "import.meta.url": "moduleUrl" },
  });
  for (const file of files.filter((name) => name.endsWith(".d.ts"))) {
    fs.cpSync(path.join(esm, file), path.join(cjs, file));
  }
  write(path.join(cjs, "package.json"), '{ "type": "commonjs" }\n');
}

/** Writes the facade's types for what crosses the boundary. The result is committed. */
async function writeWireTypes() {
  // With the addon's features, so that the two share their compiled dependencies.
  const args = [
    "--package=truehook-node",
    "--features=truehook-js/typescript",
    "--bin=truehook-wire",
  ];
  write(
    path.join(root, "bindings/js/src/wire.ts"),
    await run(await cargo("truehook-js", args), []),
  );
}

const PARTS = {
  addon: buildAddon,
  wasm: () => buildWasm("truehook-wasm", "wasm", [...VERIFYING, ...RECEIVING]),
  "small-wasm": () => buildWasm("truehook-wasm-small", "small-wasm", VERIFYING, SMALLEST),
  facade: buildFacade,
};

try {
  await run("cargo", ["--version"]);
} catch {
  console.error("Building truehook needs Rust (https://rustup.rs), and `cargo` on the PATH.");
  process.exit(1);
}
const wanted = process.argv.slice(2);
if (wanted.length === 0) fs.rmSync(dist, { recursive: true, force: true });
const parts = wanted.length > 0 ? wanted : Object.keys(PARTS);
// Together, because each build has stretches that use one core. The facade needs their results.
const compiled = parts.filter((part) => part !== "facade");
await Promise.all(compiled.map((part) => ({ ...PARTS, wire: writeWireTypes })[part]()));
if (parts.includes("facade")) await buildFacade();
