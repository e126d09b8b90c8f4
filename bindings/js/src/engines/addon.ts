import { fileURLToPath } from "node:url";
import type { Exports } from "../engine.js";

interface Addon extends Exports {
  runCommand(args: string[]): number;
}

/** The native addon, or the reason why it cannot be had. */
export function loadAddon(): Addon | Error {
  try {
    // Bundlers fail on a `require` of an addon, but copy a file that is named in this way.
    const file = new URL(`../../addons/${process.platform}-${process.arch}.node`, import.meta.url);
    const addon = { exports: {} as Addon };
    process.dlopen(addon, fileURLToPath(file.href));
    return Object.assign(addon.exports, { encode: (text: string) => Buffer.from(text) });
  } catch (error) {
    return error as Error;
  }
}
