// The console of a cluster member that has a password, a restricted user, and names and bodies that are markup or binary.

import assert from "node:assert/strict";
import { inBrowser } from "./browser.js";

const markup = `<img src=x onerror="document.title='run'">`, binary = String.raw`a/\xff\x00%41é`;

await inBrowser(async ({ page, see, texts, open, loaded }) => {
  async function signIn(user, password) {
    await page.getByLabel("User").fill(user);
    await page.getByLabel("Password").fill(password);
    await page.keyboard.press("Enter");
  }
  async function allIsText() {
    await loaded();
    assert.equal(await page.locator("main :is(img, script, i:not(.legend *, .loading *))").count(), 0);
    assert.equal(await page.title(), "Feedline");
  }

  await signIn("default", "wrong");
  await see("wrong user or password");
  await signIn("default", "sesame");
  await page.getByRole("row", { name: /alpha.*leader.*live/ }).waitFor();

  await open("account/bob");
  assert.deepEqual((await texts(".body")).slice(1), [String.raw`\x89PNG\x0d\x00 日本語 \xe2\x80\xae\xed\xa0\x80`, markup]);
  await see("<b>bold</b>");
  await see("1 __proto__");
  await allIsText();

  await page.getByRole("link", { name: binary }).first().click();
  await see("2 posts");
  await page.getByRole("link", { name: "Profile" }).click();
  await page.getByRole("button", { name: "Show all 1 MiB" }).waitFor();
  await page.locator("a.id", { hasText: binary }).click();
  await page.getByRole("button", { name: "Open" }).click(); // the box must give back the bytes, not their escapes
  await page.locator(".focus").waitFor();

  await open("account/odd/profile");
  assert.deepEqual(await texts(".body"), ["1234567890123456789", `${"line\r\n".repeat(19)}line… Show all 600 B`, `${"語".repeat(333)}… Show all 1.17 KiB`]);
  assert.deepEqual((await texts("aside a.name")).sort(), ["\\x20", "\\xe2\\x80\\x8b", "a \\x20b", "a b", "a\\x0ab\\xe2\\x80\\x8dc"]);
  await open("account/a%20b");
  await see(/^1 follower$/);
  await open(`account/${"x".repeat(256)}`);
  assert.equal((await texts(".failure")).length, 1);
  await open("post/odd");
  await page.locator(".empty").getByRole("link", { name: "odd" }).waitFor();

  const encoded = encodeURIComponent(markup);
  for (const route of ["account", "account/bob/notifications", `post/${encoded}/bob`, "ranking/bob", `account/${encoded}/profile`]) {
    await open(route);
    await see(markup);
    await allIsText();
  }
  await see("<script>document.title='run'</script>");

  await page.getByRole("button", { name: "Sign out default" }).click();
  assert.doesNotMatch(await page.textContent("main"), /script/);
  await signIn("support", "pässword");
  await see("Sign out support");
  await open("overview");
  await see("Your user may not see this");
  await open(`post/${encoded}/bob`);
  await see("In their timeline");
  await see("Your user may not run FINSPECT");

  await page.getByRole("button", { name: "Sign out support" }).click();
  await signIn("jobs", "password");
  await see("Sign out jobs");
  await open("account/bob");
  await see("needs the key pattern *");
  assert.deepEqual(await texts(".entry, .row, .failure:not(.forbidden)"), []);
});
