// Conveniences only: every page can be read without this file.

for (const element of document.querySelectorAll("[data-needs-script]")) element.hidden = false;

document.addEventListener("click", async ({ target }) => {
  const button = target.closest("[data-copy]");
  if (!button) return;
  const code = button.parentElement.querySelector("pre");
  getSelection().selectAllChildren(code);
  // A hub on plain HTTP has no clipboard API; the selection is then the reader's to copy.
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(code.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 1500);
});

// "n" and "p" go to the next and the previous run of uncovered lines.
const nextButton = document.querySelector("[data-next-uncovered]");

function goToUncovered(forwards) {
  if (!nextButton) return;
  const runs = [...document.querySelectorAll(".source .miss:not(.miss + .miss)")];
  const here = document.querySelector(".source tr:target")?.rowIndex ?? 0;
  const row = forwards ? runs.find((run) => run.rowIndex > here) : (runs.findLast((run) => run.rowIndex < here) ?? runs.at(-1));
  // Past the last one, the hub knows where to go on: a long file has several pages.
  location.replace(row ? `#${row.id}` : nextButton.dataset.nextUncovered);
}

nextButton?.addEventListener("click", (event) => {
  event.preventDefault();
  goToUncovered(true);
});

// A link from elsewhere names a line, but not the page of a long file that holds it.
const linesPerPage = document.querySelector("[data-lines-per-page]")?.dataset.linesPerPage;
const wantedPage = Math.ceil(location.hash.slice("#L".length) / linesPerPage);
const address = new URL(location);
if (wantedPage > 1 && !address.searchParams.has("page")) {
  address.searchParams.set("page", wantedPage);
  location.replace(address);
}

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") closeMenus();
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, textarea, select")) return;
  if (event.key === "n" || event.key === "p") goToUncovered(event.key === "n");
});

function closeMenus(except) {
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu === except;
}

document.addEventListener("click", ({ target }) => closeMenus(target.closest(".menu")));

// Typing narrows a long menu, and Enter follows the first link that is left.
for (const input of document.querySelectorAll("[data-narrows-menu]")) {
  const links = [...input.closest("nav").querySelectorAll("a")];
  input.addEventListener("input", () => {
    for (const link of links) link.hidden = !link.textContent.toLowerCase().includes(input.value.trim().toLowerCase());
  });
  input.addEventListener("keydown", ({ key }) => key === "Enter" && links.find((link) => !link.hidden)?.click());
}

// A page that waits for something says how far it has come, and is loaded again when that changes.
const progressOf = (page) => page.querySelector("[data-progress]")?.dataset.progress;

async function watch(delay) {
  await new Promise((resolve) => setTimeout(resolve, delay));
  const reply = document.hidden ? null : await fetch(location.href).catch(() => null);
  const page = reply?.ok && new DOMParser().parseFromString(await reply.text(), "text/html");
  if (page && progressOf(page) !== progressOf(document)) location.reload();
  else watch(Math.min(delay * 1.25, 10_000));
}

if (progressOf(document)) watch(1000);
