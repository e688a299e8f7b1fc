// Every page works without this script. It adds the "/" shortcut, refreshes pages that have data-refresh,
// and keeps a second click off a button that has taken the place of the first.
"use strict";

addEventListener("keydown", (event) => {
  const search = document.getElementById("search");
  if (search && event.key === "/" && !event.ctrlKey && !event.metaKey && !event.target.matches("input, select")) {
    event.preventDefault();
    search.focus();
    search.select();
  }
});

// The server recognises a repeated form, but a form that has only just appeared is a new one.
function disableBriefly(root) {
  for (const button of root.querySelectorAll?.("button") ?? []) {
    button.disabled = true;
    setTimeout(() => (button.disabled = false), 800);
  }
}

// While an action is under way the page stays as it is, so that a second click repeats the same form.
let frozenUntil = 0;
addEventListener("submit", (event) => {
  if (event.target.method === "post") frozenUntil = Date.now() + 30000;
});
const isFrozen = () => Date.now() < frozenUntil;

// The server stops reading a file that is too large, so it could not give the form back as it was typed.
addEventListener("change", ({ target }) => {
  const most = target.dataset?.mostMib;
  if (!most) return;
  const isTooLarge = target.files[0]?.size > most * 2 ** 20 - 4096;
  target.setCustomValidity(isTooLarge ? `This file is larger than ${most} MiB. Save only the columns of Cases and agents.` : "");
  // Otherwise choosing the same file again, once it is smaller, would not count as a change.
  if (isTooLarge) target.value = "";
  target.reportValidity();
});

// The tick box in a list's header ticks every row.
addEventListener("change", ({ target }) => {
  const form = target.closest?.("#ticked");
  if (!form) return;
  const boxes = [...form.querySelectorAll("input[name=ids]")];
  if (target.id === "tick-all") boxes.forEach((box) => (box.checked = target.checked));
  form.querySelector("output").value = `${boxes.filter((box) => box.checked).length} ticked`;
});

const identity = (node) =>
  node.nodeName + (["id", "action", "href", "class"].map((name) => node.getAttribute?.(name)).find(Boolean) ?? "");

// Changes nodes in place rather than replacing them, so focus, scroll, typing and open details all stay.
function patch(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (old.nodeType === Node.TEXT_NODE) return void (old.data = fresh.data);
  for (const name of old.getAttributeNames()) {
    if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) old.setAttribute(name, value);

  const left = [...old.childNodes];
  for (const child of [...fresh.childNodes]) {
    // Match a text node only with the next old node. A later match would remove the elements before it.
    const candidates = child.nodeType === Node.TEXT_NODE ? left.slice(0, 1) : left;
    const match = candidates.findIndex((node) => identity(node) === identity(child));
    if (match < 0) {
      old.insertBefore(child, left[0] ?? null);
      disableBriefly(child);
    } else {
      left.splice(0, match).forEach((node) => node.remove());
      patch(left.shift(), child);
    }
  }
  left.forEach((node) => node.remove());
}

// The next page that arrives puts its own verdict back.
function withdrawVerdict() {
  const health = document.getElementById("health");
  if (!health) return;
  health.className = "card health bad";
  health.querySelector("h1").textContent = "The service is not answering, so its state is unknown.";
}

async function keepFresh(main, stale) {
  while (main.dataset.refresh) {
    await new Promise((resolve) => setTimeout(resolve, main.dataset.refresh * 1000));
    if (document.hidden || isFrozen()) continue;
    try {
      const reply = await fetch(location.href, { signal: AbortSignal.timeout(15000) });
      const text = await reply.text();
      if (isFrozen()) continue;
      if (reply.redirected) return location.assign(reply.url);
      stale.hidden = reply.status < 500;
      if (stale.hidden) patch(main, new DOMParser().parseFromString(text, "text/html").querySelector("main"));
    } catch {
      stale.hidden = false;
    }
    if (!stale.hidden) withdrawVerdict();
  }
}

// A notice tells what was true when it came, so it goes once there has been time to read it.
const notice = document.getElementById("notice");
if (notice) {
  disableBriefly(document.querySelector("main"));
  setTimeout(() => notice.remove(), 6000 + 80 * notice.textContent.length);
}
keepFresh(document.querySelector("main"), document.getElementById("stale"));
