// Every page works without this. It puts a quote beside its statement, keeps pages fresh, and adds keys.
"use strict";

const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];
const WIDE = matchMedia("(min-width: 60.01rem)");
const GO_TO = { t: "/", l: "/library", p: "/papers", q: "/queue", a: "/ask" };
let chosenMark = null;

root.classList.add("scripted");
if (localStorage.theme) root.dataset.theme = localStorage.theme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  const next = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  root.dataset.theme = next;
  if (next === system) localStorage.removeItem("theme");
  else localStorage.theme = next;
}

// Quotes

const cardOf = (mark) => document.getElementById(mark.getAttribute("href").slice(1));

function closeCard() {
  if (!chosenMark) return;
  cardOf(chosenMark).classList.remove("open");
  document.querySelector(".chosen")?.classList.remove("chosen");
  for (const section of all(".covered")) section.classList.remove("covered");
  chosenMark.removeAttribute("aria-current");
  chosenMark.focus({ preventScroll: true });
  chosenMark = null;
  history.replaceState(null, "", location.pathname + location.search);
}

function openCard(mark) {
  closeCard();
  chosenMark = mark;
  mark.setAttribute("aria-current", "true");
  mark.closest("td, li, p")?.classList.add("chosen");
  const card = cardOf(mark);
  card.classList.add("open");
  card.focus({ preventScroll: true });
  history.replaceState(null, "", mark.getAttribute("href"));
  const { top } = (document.querySelector(".chosen") ?? mark).getBoundingClientRect();
  const { bottom } = mark.getBoundingClientRect();
  const visibleHeight = WIDE.matches ? innerHeight : innerHeight - card.offsetHeight;
  if (top < 0 || bottom > visibleHeight - 16) scrollBy(0, Math.max(top - visibleHeight / 4, bottom - visibleHeight + 24));
  placeCard();
}

// Level with its statement, as far as the window allows. Over a wide table it takes the side that is free.
function placeCard() {
  if (!chosenMark) return;
  const card = cardOf(chosenMark);
  const statement = (document.querySelector(".chosen") ?? chosenMark).getBoundingClientRect();
  const top = Math.max(16, Math.min(statement.top - 8, innerHeight - card.offsetHeight - 16));
  card.style.setProperty("--top", `${top}px`);
  for (const section of all(".report > aside > section")) {
    const box = section.getBoundingClientRect();
    section.classList.toggle("covered", box.bottom > top && box.top < top + card.offsetHeight);
  }
  card.style.right = "";
  if (WIDE.matches && statement.right > card.offsetLeft && statement.left > card.offsetWidth + 24) {
    card.style.right = `${root.clientWidth - statement.left + 16}px`;
  }
}

function openLinkedCard() {
  const mark = all("[data-cites]").find((each) => each.getAttribute("href") === location.hash);
  if (mark) openCard(mark);
}

// Fresh parts. The server sends the whole page again, and the parts that are marked as live are swapped in.

async function refresh(address, options) {
  const response = await fetch(address, options);
  if (!response.ok) throw new Error(`HTTP ${response.status}`);
  const page = new DOMParser().parseFromString(await response.text(), "text/html");
  for (const part of all("[data-live]")) {
    const fresh = page.getElementById(part.id);
    if (fresh && fresh.outerHTML !== part.outerHTML) part.replaceWith(fresh);
  }
  for (const mark of all(".mark")) mark.classList.toggle("stale", !!cardOf(mark).querySelector(".state.stale"));
  placeCard();
}

async function poll() {
  while (document.querySelector("[data-polling]")) {
    await new Promise((done) => setTimeout(done, 1500));
    if (document.hidden) continue;
    const lost = document.getElementById("lost");
    await refresh(location.href).then(() => (lost.hidden = true), () => (lost.hidden = false));
  }
}

// Keys

function step(direction) {
  const marks = all("[data-cites]");
  const stops = marks.length ? marks : all(".entries h3 a");
  const current = stops.indexOf(chosenMark ?? document.activeElement);
  const firstInView = stops.find((each) => each.getBoundingClientRect().top > 0);
  const next = current < 0 ? firstInView : stops[current + direction];
  if (next && marks.length) openCard(next);
  else next?.focus();
}

document.addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey)) return target.form?.requestSubmit();
  if (key === "Escape") return chosenMark ? closeCard() : target.blur();
  if (event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select")) return;
  if (key === "j" || key === "k") step(key === "j" ? 1 : -1);
  else if (key === "?") document.getElementById("keys").showModal();
  else if (key === "/") goToSearch();
  else if (key in GO_TO) location.href = GO_TO[key];
  else return;
  event.preventDefault();
});

function goToSearch() {
  const field = document.querySelector("[type=search]");
  if (field) field.focus();
  else location.href = "/library#search";
}

document.addEventListener("click", (event) => {
  const { target } = event;
  const mark = target.closest("[data-cites]");
  if (mark || target.closest(".card .close")) event.preventDefault();
  if (mark && mark !== chosenMark) openCard(mark);
  else if (target.closest(".card .close") || !target.closest(".card")) closeCard();
  if (target.closest("#theme")) switchTheme();
  if (target.closest("#show-keys")) document.getElementById("keys").showModal();
  const fold = target.closest("a[href^='#']") && document.getElementById(target.closest("a").hash?.slice(1));
  if (fold instanceof HTMLDetailsElement) fold.open = true;
});

document.addEventListener("change", ({ target }) => {
  if (target.matches(".filters select")) target.form.requestSubmit();
});

// A second click on a button that spends money must do nothing.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post") return;
  setTimeout(() => all("form[method=post] button").forEach((button) => (button.disabled = true)));
});
addEventListener("pageshow", () => all("button").forEach((button) => (button.disabled = false)));

addEventListener("scroll", placeCard, { passive: true });
addEventListener("resize", placeCard);
addEventListener("hashchange", openLinkedCard);
addEventListener("DOMContentLoaded", () => {
  openLinkedCard();
  poll();
  const check = document.querySelector("[data-check]");
  if (check) refresh(check.href).catch(() => (document.getElementById("lost").hidden = false));
});
