(() => {
  // A notebook holds this script once for each caption, and one set of listeners serves them all.
  if (window.showAttendTell) return;
  window.showAttendTell = true;

  const wordAt = (target) => (target instanceof Element ? target.closest(".sat-word") : null);

  function clear(card) {
    card.classList.remove("sat-active");
    card.querySelector(".sat-current")?.classList.remove("sat-current");
    card.querySelector(".sat-status").textContent = "";
  }

  // The canvas has a pixel for each location: a dark veil, which thins where attention is high.
  function show(word) {
    const card = word.closest(".sat-card");
    const canvas = card.querySelector("canvas");
    const light = atob(word.dataset.alpha);
    const columns = Number(word.dataset.columns);
    const veil = new ImageData(columns, light.length / columns);
    for (let i = 0; i < light.length; i++) {
      veil.data[4 * i + 3] = 204 * (1 - (light.charCodeAt(i) / 255) ** 0.7);
    }
    [canvas.width, canvas.height] = [veil.width, veil.height];
    canvas.style.imageRendering = "single" in word.dataset ? "pixelated" : "auto";
    canvas.getContext("2d").putImageData(veil, 0, 0);
    card.querySelector(".sat-box").style.inset = word.dataset.inset;
    clear(card);
    card.classList.add("sat-active");
    word.classList.add("sat-current");
    card.querySelector(".sat-status").textContent =
      `${word.textContent}: probability ${word.dataset.p}, gate β ${word.dataset.beta}`;
  }

  for (const type of ["mouseover", "focusin", "click"]) {
    document.addEventListener(type, ({ target }) => wordAt(target) && show(wordAt(target)));
  }

  for (const type of ["mouseout", "focusout"]) {
    document.addEventListener(type, ({ target }) => {
      const card = wordAt(target)?.closest(".sat-card");
      if (!card) return;
      const focused = wordAt(document.activeElement);
      if (type === "mouseout" && card.contains(focused)) show(focused);
      else clear(card);
    });
  }

  document.addEventListener("keydown", (event) => {
    const word = wordAt(event.target);
    if (!word) return;
    if (event.key === "Escape") clear(word.closest(".sat-card"));
    const next = { ArrowLeft: word.previousElementSibling, ArrowRight: word.nextElementSibling };
    wordAt(next[event.key])?.focus();
  });
})();
