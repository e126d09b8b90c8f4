// The debugger in the browser that TRUEHOOK_BROWSER names. Puppeteer drives both, as Playwright
// needs its own build of Firefox.
import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { after, before } from "node:test";
import puppeteer from "puppeteer-core";
import { CHROMIUM_ARGS, NPM_COMMAND, scratch, serve, TIMEOUT, textOf, until } from "./support.js";

export const isFirefox = process.env.TRUEHOOK_BROWSER === "firefox";
export const DESKTOP = { width: 1280, height: 720 };
export const PHONE = { width: 360, height: 640 };

const CHROMIUM = { executablePath: process.env.CHROMIUM, args: [...CHROMIUM_ARGS, "--no-sandbox"] };
const FIREFOX = {
  browser: "firefox",
  executablePath: process.env.FIREFOX,
  extraPrefsFirefox: {
    // Beside Puppeteer's own settings against background requests.
    "network.dns.disabled": true,
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": false,
    "network.connectivity-service.enabled": false,
    "dom.push.connection.enabled": false,
    // Reading the clipboard would wait for a click on a prompt.
    "dom.events.testing.asyncClipboard": true,
    // A test cannot switch Firefox's colour scheme, so it is always dark.
    "layout.css.prefers-color-scheme.content-override": 0,
  },
};

let browser;
let page;
let errors;
export let server;
before(async () => {
  server = await serve(process.execPath, NPM_COMMAND, "debug");
  browser = await puppeteer.launch({ ...(isFirefox ? FIREFOX : CHROMIUM), timeout: TIMEOUT });
  if (!isFirefox) {
    const permissions = ["clipboard-read", "clipboard-sanitized-write"];
    await browser.defaultBrowserContext().overridePermissions(server.url, permissions);
  }
  page = await browser.newPage();
  page.setDefaultTimeout(TIMEOUT);
  page.on("pageerror", ({ message }) => {
    // Firefox also reports what the policy blocks, which one test tries on purpose.
    if (!message.startsWith("Content-Security-Policy:")) errors.push(message);
  });
});
after(async () => {
  server.child.kill();
  await browser?.close();
});

/** Loads the debugger for one test, which fails if the page has an error. */
export async function open(t, { url = server.url, viewport = DESKTOP } = {}) {
  errors = [];
  t.after(() => assert.deepEqual(errors, []));
  await page.setViewport(viewport);
  await page.goto(url);
  const user = new User(page);
  await user.sees("Paste the request that failed");
  return user;
}

/** What a user does on the page. */
class User {
  constructor(page) {
    this.page = page;
  }

  text(selector) {
    return textOf(this.page, selector);
  }

  async texts(selector) {
    await this.text("main");
    return this.page.$$eval(selector, (nodes) =>
      nodes.filter((node) => node.checkVisibility()).map((node) => node.textContent),
    );
  }

  async value(selector) {
    await this.text("main");
    return this.page.$eval(selector, (field) => field.value);
  }

  sees(text) {
    // biome-ignore lint/performance/useDomNodeTextContent: only visible text counts
    return until(this.page, (text) => document.body.innerText.includes(text), text);
  }

  async isShown(selector) {
    await this.text("main");
    return this.page.$eval(selector, (node) => node.checkVisibility());
  }

  async isInView(selector) {
    await this.text("main");
    return this.page.$eval(selector, (node) => {
      const { top, bottom, height } = node.getBoundingClientRect();
      return height > 0 && top >= 0 && bottom <= innerHeight;
    });
  }

  /** Clicks the visible button or label with this text. */
  async click(text) {
    await this.text("main");
    const target = await this.page.evaluateHandle(
      (text) =>
        [...document.querySelectorAll("button, label, summary")].find(
          (node) => node.checkVisibility() && node.textContent === text,
        ),
      text,
    );
    assert.ok(target.asElement(), `there is no "${text}" to click`);
    await target.click();
  }

  async press(...keys) {
    for (const chord of keys) {
      const [key, modifier] = chord.split("+").reverse();
      if (modifier) await this.page.keyboard.down(modifier);
      await this.page.keyboard.press(key);
      if (modifier) await this.page.keyboard.up(modifier);
    }
  }

  /** Replaces a visible field's text in one edit. */
  async fill(selector, text) {
    assert.ok(await this.isShown(selector), `${selector} is hidden`);
    const edit = (field, text) => {
      field.focus();
      field.select();
      document.execCommand(text ? "insertText" : "delete", false, text);
    };
    await this.page.$eval(selector, edit, text);
  }

  /** Replaces a field's text through the real clipboard. */
  async paste(selector, text) {
    assert.ok(await this.isShown(selector), `${selector} is hidden`);
    const prepare = (field, text) => {
      field.focus();
      field.select();
      return navigator.clipboard.writeText(text);
    };
    await this.page.$eval(selector, prepare, text.toString());
    await this.press("Control+v");
  }

  /** Pastes a whole request, or its headers and its body. */
  async give(...parts) {
    await this.click(parts.length === 1 ? "Whole request" : "Headers and body");
    const fields = parts.length === 1 ? ["#saved"] : ["#headers", "#body"];
    for (const [index, field] of fields.entries()) {
      await (parts[index] ? this.paste(field, parts[index]) : this.fill(field, ""));
    }
  }

  /** Opens a file in the field, and waits until it is read. */
  async openFile(selector, content) {
    const [file, bytes] = [path.join(scratch, "upload"), Buffer.from(content)];
    fs.writeFileSync(file, bytes);
    await this.page.$eval(`${selector} + * .note`, (note) => note.replaceChildren());
    await (await this.page.$(`${selector} + * input`)).uploadFile(file);
    const isRead = (selector) => document.querySelector(`${selector} + * .note`).textContent;
    await until(this.page, isRead, selector);
  }

  async chooseProvider(name) {
    await this.fill("#provider", name);
    await this.press(name ? "Enter" : "Tab");
  }

  async trySample() {
    await this.click("Try a sample");
    await this.sees("body_reformatted");
  }

  /** Clicks a button, and returns what it copied. */
  async copy(selector) {
    await this.text("main");
    await this.page.evaluate(() => navigator.clipboard.writeText(" "));
    await this.page.click(selector);
    const copied = async () => {
      // Firefox refuses a read while the page is still writing.
      const text = await navigator.clipboard.readText().catch(() => " ");
      return text !== " " && text;
    };
    return until(this.page, copied);
  }
}
