// Takes the user's files, sends them a few at a time, and hands the answers to the review page.
document.addEventListener("DOMContentLoaded", async () => {
  const MAX_PHOTOS = 2000; // the page holds a small copy of each
  const MAX_FILE_BYTES = 100e6;
  const MAX_KEPT_BYTES = 200e6; // of photos that can be captioned again after a reload
  const PHOTOS_AT_ONCE = 4;

  const $ = (selector) => document.querySelector(selector);
  const made = (tag, facts) => Object.assign(document.createElement(tag), facts);
  const [main, form] = [$("main"), $("#sat-steering form")];
  const { samples, suffixes, hasNaming } = JSON.parse(main.dataset.app);
  if (!hasNaming) form.elements.names.closest("label").remove();

  let chosen = []; // {name, file, isFromFolder}, with each name from the chosen folder on
  let answers = []; // those that are on the page
  let running = null;

  // The results are kept in this browser's storage until the next ones replace them.

  const storage = new Promise((resolve, reject) => {
    const opening = indexedDB.open("show-attend-tell", 1);
    opening.onupgradeneeded = () => opening.result.createObjectStore("answers", { autoIncrement: true });
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = reject;
  });

  async function stored(method, ...values) {
    try {
      const change = (await storage).transaction("answers", "readwrite");
      const request = change.objectStore("answers")[method](...values);
      await new Promise((oncomplete, onabort) => Object.assign(change, { oncomplete, onabort }));
      return request.result;
    } catch {
      tell("This browser does not let the page keep its results, so a reload will lose them.");
      return [];
    }
  }

  // Showing

  function tell(textContent) {
    if ([...$("#sat-messages").children].some((x) => x.textContent === textContent)) return;
    $("#sat-messages").append(made("p", { className: "sat-message", textContent }));
  }

  function inForce(fields) {
    const typed = Object.entries(fields).filter(([name, text]) => text.trim() && form.elements[name]);
    const parts = typed.map(([name, text]) => {
      const short = text.trim().replaceAll("\n", ", ").replace(/(?<=.{100}).+/, "…");
      return `${form.elements[name].closest("label").firstChild.textContent.trim()}: “${short}”`;
    });
    return parts.length ? `Steering in force. ${parts.join(". ")}.` : "No steering is in force.";
  }

  function show(answer) {
    answers.push(answer);
    main.insertAdjacentHTML("beforeend", answer.cards.join(""));
    answer.warnings.forEach(tell);
    review.describe({ table: answers[0].table, problems: answers.flatMap((x) => x.problems) });
    $("#sat-in-force span").textContent = inForce(answers[0].fields);
    $("#sat-in-force").hidden = false;
    review.refresh();
  }

  function forget() {
    review.saveOpenEditors();
    answers = [];
    $("#sat-search").value = "";
    $("[value=all]").checked = true;
    main.replaceChildren();
    $("#sat-in-force").hidden = true;
    review.describe({ table: null, problems: [] });
    review.refresh();
    return stored("clear");
  }

  // Sending

  const hasSuffix = (name, endings) => endings.some((ending) => name.toLowerCase().endsWith(ending));
  const isSidecar = ({ name }) => hasSuffix(name, [".txt", ".caption", ".xmp"]);
  const isList = ({ name }) => /(^|\/)(captions\.csv|\.caption-stamps)$/.test(name);
  const isHidden = ({ name }) => /(^|\/)(\.|@eaDir\/|__MACOSX\/)/.test(name);
  const folderOf = (name) => name.slice(0, name.lastIndexOf("/") + 1);
  const stemOf = (name) => folderOf(name) + name.slice(folderOf(name).length).split(".")[0].toLowerCase();

  // The photos, and why each other file is not sent.
  function sorted(files) {
    const [photos, problems] = [[], []];
    const stems = new Set(files.filter((x) => !isSidecar(x)).map((x) => stemOf(x.name)));
    for (const item of files) {
      const isPhoto = hasSuffix(item.name, suffixes);
      if (isList(item) || (isSidecar(item) && stems.has(stemOf(item.name)))) continue;
      if (item.isFromFolder && isHidden(item) && !isPhoto) continue;
      if (item.isFromFolder && (isHidden(item) || !isPhoto)) {
        problems.push(`${item.name}: passed over, since it is ${isPhoto ? "hidden" : "no photo in a known format"}`);
      } else if (item.file.size > MAX_FILE_BYTES) {
        problems.push(`${item.name}: the file is past the limit of ${MAX_FILE_BYTES / 1e6} MB`);
      } else photos.push(item);
    }
    return { photos, problems };
  }

  function takeBatch(photos) {
    let bytes = 0;
    const fits = (x, place) => place < PHOTOS_AT_ONCE && (bytes += x.file.size) <= MAX_FILE_BYTES;
    const end = photos.findIndex((x, place) => !fits(x, place));
    return photos.splice(0, end < 0 ? photos.length : end);
  }

  // A photo goes with the files that may hold its caption. Of its other namesakes, the names will do.
  async function send(batch, files, fields, signal) {
    const body = new FormData();
    for (const field of Object.entries(fields)) body.append(...field);
    const stems = batch.map(({ name }) => stemOf(name));
    for (const item of files) {
      const name = encodeURIComponent(item.name);
      const holdsText = (isSidecar(item) || isList(item)) && item.file.size <= MAX_FILE_BYTES / 2;
      if (batch.includes(item)) body.append("photos", item.file, name);
      else if (stems.includes(stemOf(item.name)) || (isList(item) && stems.some((x) => x.startsWith(folderOf(item.name))))) {
        body.append("beside", holdsText ? item.file : new Blob(), name);
      }
    }
    const reply = await fetch("captions", { method: "POST", body, signal }).catch(() => {
      throw new Error("The app cannot be reached, or a file has been moved. Is the app still running?");
    });
    if (!reply.ok) throw new Error(await reply.text());
    return reply.json();
  }

  async function caption(files) {
    running?.abort();
    const { signal } = (running = new AbortController());
    const fields = Object.fromEntries(new FormData(form));
    const { photos, problems } = sorted(files);
    const total = photos.length;
    let isFirst = true;
    $("#sat-messages").replaceChildren();
    try {
      if (!files.length) throw new Error("Choose a photo first.");
      if (total > MAX_PHOTOS) {
        throw new Error(`The page takes ${review.counted(MAX_PHOTOS, "photo")} at a time, and these are ${total.toLocaleString("en")}. For more, run: show-attend-tell caption FOLDER --csv captions.csv`);
      }
      while (photos.length) {
        const done = total - photos.length;
        $("#sat-progress").hidden = false;
        $("#sat-progress span").textContent = `Captioning: ${done} of ${total} done`;
        if (done) Object.assign($("progress"), { max: total, value: done });
        else $("progress").removeAttribute("value");
        const answer = await send(takeBatch(photos), files, fields, signal);
        problems.push(...answer.problems);
        if (isFirst && !answer.cards.length) continue; // the earlier results stay until there are new ones
        if (isFirst) {
          forget();
          chosen = files;
          const isSmall = files.reduce((sum, { file }) => sum + file.size, 0) <= MAX_KEPT_BYTES;
          Object.assign(answer, { fields, files: isSmall ? files : [] });
        } else delete answer.table;
        isFirst = false;
        answer.problems = problems.splice(0);
        show(answer);
        await stored("add", answer);
      }
      if (isFirst && !problems.length) tell("There is no photo among these files.");
    } catch (error) {
      if (running.signal !== signal) return;
      if (!answers.length || !signal.aborted) chosen = files; // so that "Caption again" tries these
      tell(signal.aborted ? "Stopped. The captions so far are kept." : error.message);
    }
    if (running.signal !== signal) return;
    problems.slice(0, 5).forEach(tell);
    if (problems.length > 5) tell(`${problems.length - 5} more files could not be captioned.`);
    $("#sat-progress").hidden = true;
  }

  // Choosing

  function choose(files) {
    if (!files.length) return;
    // The table belongs inside the folder, so its names start there.
    const tops = new Set(files.map(({ name }) => name.slice(0, name.indexOf("/") + 1)));
    const start = tops.size === 1 ? [...tops][0].length : 0;
    const named = files.map(({ name, file }) => ({ name: name.slice(start), file, isFromFolder: name.includes("/") }));
    if (named.some((x) => x.isFromFolder)) named.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
    caption(named);
  }

  const chooseFiles = (files) => choose([...files].map((file) => ({ name: file.webkitRelativePath || file.name, file })));

  async function filesIn(entry) {
    if (entry.isFile) return [{ name: entry.fullPath.slice(1), file: await new Promise((...to) => entry.file(...to)) }];
    const [reader, files] = [entry.createReader(), []];
    // Each call gives only some of a folder's entries.
    for (let some; (some = await new Promise((...to) => reader.readEntries(...to))).length; ) {
      for (const inner of some) files.push(await filesIn(inner));
    }
    return files.flat();
  }

  for (const [button, input] of [["#sat-drop", "#sat-files"], ["#sat-folder", "#sat-folder-files"]]) {
    $(button).onclick = () => $(input).click();
    $(input).onchange = ({ target }) => {
      chooseFiles(target.files);
      target.value = "";
    };
  }

  for (const [name, content] of Object.entries(samples)) {
    const bytes = Uint8Array.from(atob(content), (letter) => letter.charCodeAt(0));
    const button = made("button", { className: "sat-sample", onclick: () => chooseFiles([new File([bytes], name)]) });
    button.append(made("img", { src: `data:image/jpeg;base64,${content}`, alt: name.split(".")[0] }));
    $("#sat-sources").append(button);
  }

  const hasFiles = (transfer) => transfer?.types.includes("Files");
  const highlight = (isOn) => $("#sat-drop").classList.toggle("sat-over", isOn);
  document.addEventListener("dragleave", () => highlight(false));
  document.addEventListener("dragover", (event) => {
    if (!hasFiles(event.dataTransfer)) return;
    event.preventDefault();
    highlight(true);
  });
  document.addEventListener("drop", (event) => {
    if (!hasFiles(event.dataTransfer)) return;
    event.preventDefault();
    highlight(false);
    const entries = [...event.dataTransfer.items].map((item) => item.webkitGetAsEntry()).filter(Boolean);
    if (!entries.some((entry) => entry.isDirectory)) return chooseFiles(event.dataTransfer.files);
    Promise.all(entries.map(filesIn)).then(
      (found) => (found.flat().length ? choose(found.flat()) : tell("There are no files in this folder.")),
      (error) => tell(`The folder could not be read: ${error.message}`),
    );
  });
  document.addEventListener("paste", (event) => {
    // Cells copied from a spreadsheet come as text and as a picture. A text field wants the text.
    const isTyping = event.target.matches?.("input, textarea");
    if (!hasFiles(event.clipboardData)) return;
    if (isTyping && event.clipboardData.types.includes("text/plain")) return;
    event.preventDefault();
    chooseFiles(event.clipboardData.files);
  });

  const video = $("video");

  function closeCamera() {
    video.srcObject.getTracks().forEach((track) => track.stop());
    $("#sat-camera").hidden = true;
  }

  $("#sat-camera-button").onclick = async () => {
    if (!$("#sat-camera").hidden) return closeCamera();
    try {
      video.srcObject = await navigator.mediaDevices.getUserMedia({ video: true });
      $("#sat-camera").hidden = false;
    } catch {
      tell("The browser gives this page no camera. On a phone, take the photo from the file chooser.");
    }
  };
  $("#sat-camera button").onclick = () => {
    const canvas = made("canvas", { width: video.videoWidth, height: video.videoHeight });
    canvas.getContext("2d").drawImage(video, 0, 0);
    canvas.toBlob((picture) => picture && chooseFiles([new File([picture], "camera.png")]));
    closeCamera();
  };

  form.onsubmit = (event) => {
    event.preventDefault();
    caption(chosen);
  };
  $("#sat-progress button").onclick = () => running.abort();
  $("#sat-forget").onclick = () => {
    running?.abort();
    chosen = [];
    $("#sat-messages").replaceChildren();
    forget();
  };

  const earlier = await stored("getAll");
  if (earlier[0]?.fields && !running) {
    chosen = earlier[0].files;
    for (const [name, value] of Object.entries(earlier[0].fields)) Object.assign(form.elements[name] ?? {}, { value });
    earlier.forEach(show);
  }
});
