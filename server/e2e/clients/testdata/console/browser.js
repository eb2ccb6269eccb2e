// Opens the console whose address is the script's argument, in the Chromium on PATH.

import assert from "node:assert/strict";
import { execSync } from "node:child_process";
import { chromium } from "playwright-core";

const url = process.argv[2];
const quiet = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking", "--disable-component-update", "--disable-sync"];

/** Runs the steps, and fails if the page threw, broke its security policy or asked another site for anything. */
export async function inBrowser(steps) {
  const browser = await chromium.launch({ executablePath: execSync("command -v chromium").toString().trim(), args: quiet });
  try {
    const page = await browser.newPage(), faults = [];
    page.setDefaultTimeout(60_000);
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("console", (message) => message.type() === "error" && !message.text().includes("ERR_INTERNET_DISCONNECTED") && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(url) || faults.push(`asked for ${request.url()}`));
    await page.goto(url);
    const loaded = () => page.locator(".loading:visible").first().waitFor({ state: "hidden" });
    await steps({
      page,
      loaded,
      see: (text) => page.getByText(text).first().waitFor(),
      texts: (selector) => page.locator(selector).allTextContents(),
      async open(route) {
        await page.evaluate((hash) => location.hash === hash || new Promise((shown) => {
          addEventListener("hashchange", () => shown(), { once: true });
          location.hash = hash;
        }), `#/${route}`);
        await loaded();
      },
    });
    assert.deepEqual(faults, []);
    console.log("passed");
  } finally {
    await browser.close();
  }
}
