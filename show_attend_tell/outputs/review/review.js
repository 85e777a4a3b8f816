// The cards in <main> come from Python. This searches and corrects them, and writes their table.
const review = (() => {
  const $ = (selector, root = document) => root.querySelector(selector);
  const made = (tag, facts) => Object.assign(document.createElement(tag), facts);
  const fromTemplate = (name) => $(name).content.firstElementChild.cloneNode(true);
  const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
  const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

  const photos = new Map(); // by card
  let table = null;
  let canRemember = true;

  // Corrections wait in the browser's storage, so that a reload loses none.

  function remember(photo) {
    const { text, original, isDownloaded } = photo;
    try {
      if (text === original) localStorage.removeItem(photo.key);
      else localStorage.setItem(photo.key, JSON.stringify({ text, original, isDownloaded }));
    } catch {
      canRemember = false;
    }
  }

  function recall(photo) {
    try {
      const { text, original, isDownloaded } = JSON.parse(localStorage.getItem(photo.key));
      // A caption that a person has given the photo since then is the newer one.
      if (original === photo.original || !photo.isOwn) Object.assign(photo, { text, isDownloaded });
      else if (text === photo.original) localStorage.removeItem(photo.key);
    } catch {
      // There is no correction, or no storage.
    }
  }

  // Cards

  function adopt(card) {
    const [best, own] = [$(".sat-best", card), $(".sat-own", card)];
    const original = own ? own.textContent : $(".sat-text", card).dataset.text;
    const name = $(".sat-name", card).textContent;
    // The app shows many folders at one address, so there the picture's size tells namesakes apart.
    const place = location.protocol === "file:" ? location.pathname : $("img", card).src.length;
    const key = `show-attend-tell 1 ${place} ${name}`;
    const tags = [...card.querySelectorAll(".sat-tags bdi")].map((tag) => tag.textContent);
    const photo = { card, best, name, key, tags, original, text: original, isOwn: Boolean(own) };
    Object.assign(photo, { first: [...best.childNodes], wasDoubtful: Boolean($("b", best)) });
    photos.set(card, photo);
    card.setAttribute("aria-label", name);
    best.after(fromTemplate("#sat-tools"));
    recall(photo);
    draw(photo);
  }

  function draw(photo) {
    const { card, best, text } = photo;
    const isChanged = text !== photo.original;
    const mark = (textContent) => made("span", { className: "sat-mark sat-person", textContent });
    if (isChanged) {
      best.replaceChildren(made("bdi", { className: "sat-own", textContent: text }), mark("corrected"));
    } else if (photo.isOwn || photo.isChanged) {
      best.replaceChildren(...photo.first, ...(photo.isOwn ? [mark("yours")] : []));
    }
    card.classList.toggle("sat-corrected", isChanged);
    $("img", card).alt = text;
    photo.isChanged = isChanged;
    photo.kinds = { all: true, doubtful: photo.wasDoubtful && !isChanged, corrected: photo.isOwn || isChanged };
    photo.words = folded([text, photo.name, ...photo.tags].join("\n"));
  }

  function correct(photo, text) {
    Object.assign(photo, { text: text.trim() || photo.original, isDownloaded: false });
    remember(photo);
    draw(photo);
    count(); // the card stays in view until the next search, so that the keyboard keeps its place
  }

  function closeEditor({ card }) {
    card.classList.remove("sat-editing");
    $(".sat-editor", card)?.remove();
    $("[data-do=edit]", card).focus();
  }

  const actions = {
    edit({ card, best, text }) {
      if (card.classList.contains("sat-editing")) return;
      card.classList.add("sat-editing");
      best.after(fromTemplate("#sat-editor"));
      Object.assign($("textarea", card), { value: text }).focus();
    },
    save(photo) {
      correct(photo, $("textarea", photo.card).value);
      closeEditor(photo);
    },
    cancel: closeEditor,
    undo(photo) {
      correct(photo, photo.original);
      closeEditor(photo);
    },
    use(photo, button) {
      correct(photo, $(".sat-text", button.parentElement).dataset.text);
      closeEditor(photo);
    },
    copy({ text }, button) {
      // Unlike navigator.clipboard, this also works over plain HTTP and in a notebook's frame.
      const give = (event) => {
        event.clipboardData.setData("text/plain", text);
        event.preventDefault();
      };
      document.addEventListener("copy", give);
      button.textContent = document.execCommand("copy") ? "Copied" : "Select it to copy";
      document.removeEventListener("copy", give);
      setTimeout(() => (button.textContent = "Copy"), 1500);
    },
  };

  function saveOpenEditors() {
    for (const card of document.querySelectorAll(".sat-editing")) actions.save(photos.get(card));
  }

  // Searching and counting

  function count() {
    const all = [...photos.values()];
    for (const input of document.getElementsByName("sat-show")) {
      const number = all.filter((photo) => photo.kinds[input.value]).length;
      input.nextElementSibling.textContent = number.toLocaleString("en");
    }
    const shown = all.filter((photo) => !photo.card.hidden).length;
    const waiting = all.filter(isWaiting).length;
    const parts = [`${shown < all.length ? `${shown.toLocaleString("en")} of ` : ""}${counted(all.length, "photo")}.`];
    if (document.readyState === "loading") parts.push("More are loading.");
    if (waiting) parts.push(`${counted(waiting, "correction")} to download.`);
    if (table && all.some((photo) => photo.isChanged)) parts.push(`Save the table as ${table.path}`);
    $("#sat-state").textContent = parts.join(" ");
  }

  const isWaiting = (photo) => photo.isChanged && !photo.isDownloaded;

  function refresh() {
    const main = $("main");
    if (!main) return;
    if (main.dataset.facts) {
      const facts = JSON.parse(main.dataset.facts);
      delete main.dataset.facts;
      describe(facts);
    }
    for (const card of photos.keys()) if (!card.isConnected) photos.delete(card);
    // While the page loads, its last card may not be whole.
    const cards = [...main.children].slice(0, document.readyState === "loading" ? -1 : undefined);
    for (const card of cards) if (!photos.has(card)) adopt(card);
    const words = folded($("#sat-search").value).split(/\s+/);
    const kind = $("[name=sat-show]:checked").value;
    for (const photo of photos.values()) {
      const isHidden = !(photo.kinds[kind] && words.every((word) => photo.words.includes(word)));
      if (photo.card.hidden !== isHidden) photo.card.hidden = isHidden;
    }
    count();
  }

  function describe(facts) {
    table = facts.table;
    const problems = $("#sat-problems");
    problems.hidden = !facts.problems.length;
    problems.open ||= facts.problems.length <= 3;
    $("summary", problems).textContent = `${counted(facts.problems.length, "file")} could not be captioned`;
    $("ul", problems).replaceChildren(...facts.problems.map((textContent) => made("li", { textContent })));
  }

  // The table

  const asText = (cell) => (/^'*[=+\-@\t\r\n]/.test(cell) ? `'${cell}` : cell); // not as a formula
  const nameOf = (cell) => cell.trim().toLowerCase().replace(/\W+/g, "_");

  // Whether nobody has changed the caption since we wrote it. The checksum is that of datasets/corrections.py.
  function fitsStamp(caption, stamp = "") {
    const text = caption.replace(/^'(?='*[=+\-@])/, "").trim().replace(/\s+/g, " ").normalize();
    let sum = -1;
    for (const byte of new TextEncoder().encode(text)) {
      sum ^= byte;
      for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
    }
    return new RegExp(`^(model|copy) ${(~sum >>> 0).toString(16).padStart(8, "0")}`).test(stamp);
  }

  // The rows that the table had stay as they are, with their own columns, unless they are corrected.
  function rowsToSave() {
    const [header, ...rows] = structuredClone(table.rows);
    const place = (column) => {
      const found = header.map(nameOf).indexOf(column);
      return found < 0 ? header.push(column) - 1 : found;
    };
    const isOurs = (column, cell) => !cell?.trim() || new RegExp(`^(?:${table.ourForm[column] ?? "[^]*"})$`).test(cell);
    const rowsOf = new Map();
    for (const row of rows) rowsOf.set(row[place("image")], [...(rowsOf.get(row[place("image")]) ?? []), row]);
    for (const photo of photos.values()) {
      const cells = JSON.parse(photo.card.dataset.row);
      const earlier = rowsOf.get(cells.image) ?? [];
      let row = earlier.find((x) => x[place("caption")]?.trim() === cells.caption);
      if (row && !photo.isChanged) continue;
      row ??= earlier.find((x) => !x[place("caption")] || fitsStamp(x[place("caption")], x[place("author_stamp")]));
      if (!row && earlier.length && !photo.isChanged) continue;
      row ??= earlier[0];
      if (!row) rows.push((row = []));
      // With its old stamp, a changed caption is known for a correction of the one that was shown.
      if (photo.isChanged) cells.caption = asText(photo.text);
      for (const column of ["confidence", "doubtful", "agreement"]) {
        if (photo.isChanged) delete cells[column];
        if (header.map(nameOf).includes(column)) cells[column] ??= "";
      }
      for (const [column, cell] of Object.entries(cells)) {
        if (isOurs(column, row[place(column)])) row[place(column)] = cell;
      }
    }
    return [header, ...rows].map((row) => header.map((_, column) => row[column] ?? ""));
  }

  function download() {
    saveOpenEditors();
    const quoted = (cell) => (/["\r\n]/.test(cell) || cell.includes(table.delimiter) ? `"${cell.replaceAll('"', '""')}"` : cell);
    const lines = rowsToSave().map((row) => `${row.map(quoted).join(table.delimiter)}\r\n`);
    const file = new Blob(["\ufeff", table.title, ...lines], { type: "text/csv" });
    made("a", { href: URL.createObjectURL(file), download: table.path.split(/[\\/]/).pop() }).click();
    for (const photo of [...photos.values()].filter(isWaiting)) {
      photo.isDownloaded = true;
      remember(photo);
    }
    count();
  }

  // Events

  const photoAt = (target) => {
    const card = target.closest?.("main .sat-card");
    if (card && !photos.has(card)) refresh();
    return photos.get(card);
  };

  document.addEventListener("click", ({ target }) => actions[target.dataset.do]?.(photoAt(target), target));
  document.addEventListener("keydown", (event) => {
    if (!event.target.matches(".sat-editor textarea") || event.isComposing) return;
    const action = { Enter: !event.shiftKey && actions.save, Escape: actions.cancel }[event.key];
    if (!action) return;
    event.preventDefault();
    action(photoAt(event.target));
  });
  // The other captions get their buttons when they are first shown.
  document.addEventListener("toggle", ({ target }) => {
    for (const item of target.querySelectorAll(":scope > ol > li:not(:has(button))")) {
      const button = made("button", { type: "button", textContent: "Use" });
      button.dataset.do = "use";
      item.prepend(button);
    }
  }, { capture: true });
  $(".sat-bar").addEventListener("input", refresh);
  $("#sat-download").addEventListener("click", () => whenLoaded.then(download));
  addEventListener("beforeunload", (event) => {
    saveOpenEditors();
    if (!canRemember && [...photos.values()].some(isWaiting)) event.preventDefault();
  });

  // The first photos can be corrected at once, and the others as they come.
  (function untilFirstPhoto() {
    refresh();
    if (!photos.size && document.readyState === "loading") requestAnimationFrame(untilFirstPhoto);
  })();
  const whileLoading = setInterval(refresh, 500);
  const whenLoaded = new Promise((resolve) => document.addEventListener("DOMContentLoaded", resolve));
  whenLoaded.then(() => {
    clearInterval(whileLoading);
    refresh();
  });

  return { refresh, describe, saveOpenEditors, counted };
})();
