// @ts-check
// Every page carries this script. It adds keys, copying, loading on request and
// live updates. It builds no markup: all HTML comes from the server's templates.

const pollMs = 1000;
const noticeMs = 4000;
const root = document.documentElement;

/** @type {(selector: string, within?: ParentNode) => HTMLElement[]} */
const all = (selector, within = document) => Array.from(within.querySelectorAll(selector), (e) => /** @type {HTMLElement} */ (e));

/** @type {(selector: string, within?: ParentNode) => HTMLElement | null} */
const one = (selector, within = document) => within.querySelector(selector);

/**
 * Reads a stored value, after setting it if one is given. A browser may refuse storage.
 * @type {(name: string, value?: string) => string | null}
 */
function stored(name, value) {
  try {
    if (value) localStorage.setItem(name, value);
    return localStorage.getItem(name);
  } catch {
    return null;
  }
}

let noticeTimer = 0;

/** @type {(text: string) => void} */
function notify(text) {
  const notice = one("#notice");
  if (!notice) return;
  notice.textContent = text;
  clearTimeout(noticeTimer);
  noticeTimer = setTimeout(() => (notice.textContent = ""), noticeMs);
}

/**
 * Lets an old bookmark work once the new address has been opened. Unlike a cookie,
 * storage belongs to this port alone.
 * @type {() => void}
 */
function carryToken() {
  const url = new URL(location.href);
  const given = url.searchParams.get("token");
  const known = stored("token", one("#locked") ? undefined : (given ?? undefined));
  if (!one("#locked") || !known || known === given) return;
  url.searchParams.set("token", known);
  location.replace(url);
}

/** @type {() => void} */
function toggleTheme() {
  const now = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = now === "dark" ? "light" : "dark";
  stored("theme", root.dataset.theme);
}

/** @type {(text: string) => Promise<void>} */
async function copy(text) {
  try {
    await navigator.clipboard.writeText(text);
    notify(`Copied: ${text}`);
  } catch {
    prompt("Copy this command:", text);
  }
}

/** @type {(address: string) => Promise<DocumentFragment>} */
async function fetchHTML(address) {
  const response = await fetch(address);
  const template = document.createElement("template");
  template.innerHTML = await response.text();
  if (!response.ok) throw new Error(one("#message", template.content)?.textContent ?? response.statusText);
  return template.content;
}

/**
 * Puts what a link leads to in the place of the link, or of the shortened text around it.
 * @type {(link: HTMLElement) => Promise<void>}
 */
async function load(link) {
  if (link.ariaBusy) return;
  link.ariaBusy = "true";
  try {
    const part = await fetchHTML(link.getAttribute("href") ?? "");
    watch(part);
    if (link.matches(".talk > a")) link.closest(".card")?.setAttribute("data-unfolded", "true");
    (link.closest("[data-whole]") ?? link).replaceWith(part);
  } catch (error) {
    link.ariaBusy = null;
    link.classList.remove("loading");
    link.textContent = `Not loaded (${error instanceof Error ? error.message : error}). Try again`;
  }
}

const nearView = new IntersectionObserver((entries) => {
  for (const { isIntersecting, target } of entries) {
    if (isIntersecting && target instanceof HTMLElement && !target.closest("details:not([open])")) load(target);
  }
}, { rootMargin: "0px 0px 800px" });

/** @type {(within: ParentNode) => void} */
function watch(within) {
  for (const link of all('[data-load="seen"]', within)) {
    nearView.unobserve(link);
    nearView.observe(link);
  }
}

/** @type {() => HTMLElement | undefined} */
function currentStop() {
  const top = one(".bar")?.offsetHeight ?? 0;
  /** @type {(stop: HTMLElement) => boolean} */
  const inView = (stop) => stop.getBoundingClientRect().bottom > top + 20 && stop.getBoundingClientRect().top < innerHeight;
  const stops = all("[data-stop]").filter(inView);
  return stops.find((stop) => stop.contains(document.activeElement)) ?? stops[0];
}

/** @type {(step: number) => void} */
function move(step) {
  const stops = all("[data-stop]");
  const from = currentStop() ?? stops[0];
  const to = from?.contains(document.activeElement) ? stops[stops.indexOf(from) + step] : from;
  to?.focus({ preventScroll: true });
  to?.scrollIntoView({ block: to.matches(".card") ? "start" : "nearest" });
  markTimeline();
}

/** @type {() => void} */
function markTimeline() {
  const id = currentStop()?.id;
  const side = one(".side");
  for (const row of all("#timeline [data-card]")) {
    const arrived = row.dataset.card === id && !row.ariaCurrent;
    row.ariaCurrent = row.dataset.card === id ? "true" : null;
    if (!arrived || !side) continue;
    const y = row.offsetTop - side.scrollTop;
    if (y < 0 || y > side.clientHeight - 2 * row.offsetHeight) side.scrollTop = row.offsetTop - side.clientHeight / 2;
  }
}

/** @type {() => void} */
function toggleFolds() {
  const folds = all("details", currentStop());
  const open = folds.some((fold) => !fold.hasAttribute("open"));
  for (const fold of folds) fold.toggleAttribute("open", open);
}

/** @type {(event: KeyboardEvent) => void} */
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || !(target instanceof HTMLElement)) return;
  if (target.matches('input:not([type="checkbox"])')) return key === "Escape" ? target.blur() : undefined;
  if (key === "Enter" && target.matches("a, button, summary, input, body")) return;
  if (key === "j" || key === "k") return move(key === "j" ? 1 : -1);
  if (key === "o") return toggleFolds();
  const selector = `[data-key="${CSS.escape(key)}"]`;
  const control = all(selector).find((e) => (e.closest("[data-stop]") ?? currentStop()) === currentStop());
  if (!control) return;
  event.preventDefault();
  if (control instanceof HTMLInputElement) control.select();
  else control.click();
}

/** @type {(event: MouseEvent) => void} */
function onClick(event) {
  const control = event.target instanceof Element && event.target.closest("[data-load], [data-copy], #theme");
  if (!(control instanceof HTMLElement)) return;
  event.preventDefault();
  if (control.dataset.copy) copy(control.dataset.copy);
  else if (control.id === "theme") toggleTheme();
  else load(control);
}

/**
 * Swaps in a card's newer self, with the same folds open.
 * @type {(old: HTMLElement, fresh: HTMLElement) => void}
 */
function replaceCard(old, fresh) {
  const wasOpen = new Map(all("details", old).map((fold) => [fold.dataset.name, fold.hasAttribute("open")]));
  for (const fold of all("details", fresh)) fold.toggleAttribute("open", wasOpen.get(fold.dataset.name) ?? fold.hasAttribute("open"));
  const focused = old.contains(document.activeElement);
  old.replaceWith(fresh);
  if (focused) fresh.focus({ preventScroll: true });
  if (old.dataset.unfolded) all(".talk > [data-load]", fresh).forEach(load);
}

/** @type {(session: HTMLElement) => Promise<void>} */
async function refresh(session) {
  const page = await fetchHTML(location.href);
  const end = one("#later");
  const following = scrollY > 0 && end !== null && end.getBoundingClientRect().top < innerHeight;
  for (const fresh of all(".card", page)) {
    const old = document.getElementById(fresh.id);
    if (!old) one("#cards")?.append(fresh);
    else if (old.dataset.version !== fresh.dataset.version) replaceCard(old, fresh);
  }
  for (const id of ["#summary", "#timeline", "#later"]) one(id)?.replaceChildren(...(one(id, page)?.childNodes ?? []));
  session.dataset.version = one("#session", page)?.dataset.version;
  watch(session);
  if (following) end.scrollIntoView({ block: "nearest" });
  markTimeline();
  const chart = one("#chart a", page)?.getAttribute("href");
  if (chart) one("#chart")?.replaceChildren(await fetchHTML(chart).catch(String));
}

/** @type {(session: HTMLElement) => Promise<void>} */
async function poll(session) {
  try {
    const response = document.hidden ? null : await fetch(session.dataset.poll ?? "");
    if (response && (await response.text()) !== session.dataset.version) await refresh(session);
    setTimeout(poll, pollMs, session);
  } catch {
    notify("No longer live: reload the page");
    clearTimeout(noticeTimer);
  }
}

/** @type {() => void} */
function allowCompare() {
  one("#compare")?.toggleAttribute("disabled", all(".tick :checked").length !== 2);
}

const theme = stored("theme");
if (theme) root.dataset.theme = theme;
carryToken();
document.addEventListener("keydown", onKey);
document.addEventListener("click", onClick);
document.addEventListener("change", allowCompare);
document.addEventListener("scroll", markTimeline, { passive: true });
document.addEventListener("toggle", ({ target }) => target instanceof HTMLElement && watch(target), true);
addEventListener("pageshow", allowCompare);
addEventListener("pageshow", markTimeline);
watch(document);
const session = one("[data-poll]");
if (session) setTimeout(poll, pollMs, session);
