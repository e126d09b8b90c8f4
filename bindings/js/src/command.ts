#!/usr/bin/env node
// The `truehook` command.
import { loadAddon } from "#addon";

const addon = loadAddon();
if ("runCommand" in addon) {
  process.exitCode = addon.runCommand(process.argv.slice(2));
} else {
  console.error(
    `The truehook command needs the native addon, which did not load: ${addon.message}`,
  );
  process.exitCode = 2;
}
