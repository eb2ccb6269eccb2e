// A new user's way through the console of `feedline demo`.

import assert from "node:assert/strict";
import { inBrowser } from "./browser.js";

await inBrowser(async ({ page, see, texts, open, loaded }) => {
  await page.locator(".legend li", { hasText: /^Reads[1-9]/ }).waitFor();
  await page.locator(".legend li", { hasText: /^Write p99\d/ }).waitFor();
  assert.equal(await page.locator(".plot canvas").count(), 5);
  await see("FTIMELINE");

  await page.getByRole("button", { name: "Sign in" }).click(); // which nobody needs here, so a link leaves the form
  await page.getByRole("link", { name: "Overview" }).click();
  await see("FTIMELINE");
  await page.getByRole("button", { name: "Sign in" }).click();
  await page.getByRole("link", { name: "Overview" }).click(); // though the address now stays the same
  await see("FTIMELINE");
  await open("account");
  await page.getByText("Change the prefix").click();
  await page.getByLabel("Prefix of hashtags").fill("tag:");
  await page.getByRole("button", { name: "Use" }).click();
  await see("No feed whose name starts with tag: is on the rise.");
  await page.getByLabel("Name of a user or feed").fill("o-read");
  await page.getByRole("link", { name: "demo-host" }).waitFor({ state: "hidden" });
  await page.getByRole("link", { name: "demo-reader" }).click();
  await see("A story for close friends");
  await see("demo-muted");
  assert.doesNotMatch(await page.textContent("main"), /lighthouse|A mute hides/);
  await page.locator(".flush").getByRole("button", { name: "Show more" }).click();
  await page.locator(".flush .later > .entry").nth(39).waitFor();
  await page.getByRole("link", { name: "Notifications" }).click();
  await see(/and 3\d others/);
  await page.getByRole("link", { name: "Profile" }).click();
  await see("Pinned");
  await see("Has follows, lists, filters");

  await open("account/%23demo");
  await see("Welcome to the demo");

  await open("post/welcome");
  assert.equal(await page.locator(".reply").count(), 6);
  await open("post/story");
  await see("close-friends");
  await page.getByLabel("Name of a reader").fill("demo-host");
  await page.getByRole("button", { name: "Explain" }).click();
  await see("Nor can they open it");
  await open("post/spoiler/demo-reader");
  assert.deepEqual(await texts(".verdict code"), ["filtered"]);
  await open("post/none");
  await see("There is no such post");

  await open("ranking");
  await page.getByRole("button", { name: "demo-reader" }).click();
  await see("#20");
  for (const example of await page.locator(".ranking .chips button").all()) {
    await example.click();
    await loaded();
    assert.equal(await page.locator(".ranked").count(), 20, await example.textContent());
  }
  await page.getByLabel("Expression").fill('1000 * count("replies") * (prediction == 3)');
  await page.keyboard.press("Enter");
  await loaded();
  assert.equal((await texts(".place strong"))[0], "3,000");
  assert.deepEqual((await texts(".ranked:first-child .used")).sort(), ['count("replies") 3', "prediction 3"]);
  await page.getByLabel("Expression").fill("age + * 2");
  await page.keyboard.press("Enter");
  await see(/at character 7/);

  await page.setViewportSize({ width: 360, height: 740 });
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor), light = await background();
  await page.emulateMedia({ colorScheme: "dark" });
  assert.notEqual(await background(), light);
  const tabs = ["timeline/friends", "ranked", "profile", "top", "notifications", "mentions"].map((tab) => `account/demo-reader/${tab}`);
  for (const route of ["overview", "account", ...tabs, "account/nobody", "post/welcome-1/demo-reader", "post/duplicate", "post/spam", "ranking/demo-reader"]) {
    await open(route);
    assert.deepEqual(await texts(".failure"), [], route);
    assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), `${route} is wider than a phone`);
  }

  await page.context().setOffline(true);
  await open("account/demo-friend");
  await see("The server does not answer.");
  await page.context().setOffline(false);
  await page.getByRole("button", { name: "Try again" }).click();
  await see("A good place to start");
});
