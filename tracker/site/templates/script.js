"use strict";

// Shows the age of the page, which depends on the reader's clock.
function showAge(made) {
  const hours = Math.floor((Date.now() - Date.parse(made.firstChild.dateTime)) / 3600000);
  if (hours >= 48) {
    made.append(`, ${Math.floor(hours / 24)} days ago`);
  } else if (hours >= 2) {
    made.append(`, ${hours} hours ago`);
  }
}

// The rules of what covers a test are not here. listing.py writes keys for each row, and this
// script only looks for those keys in the text.

// For each key that narrows a row: how to tell that some text names such a thing at all.
const PARTS = {
  file: { pattern: /\.\w+::|\.py\b/, other: "in another file" },
  suite: { pattern: /\b[A-Z]\w*(::|\.\w|\))/, other: "in another class" },
  parameters: { pattern: /\w\[/, other: "with other parameters" },
  workflow: { pattern: / \/ .* \/ /, other: "in another workflow" },
};

// Text without a terminal's colours, and with one kind of slash and of space.
function tidy(text) {
  return text.replace(/\[[\d;]+m(?!\])/g, " ").replaceAll("\\", "/").replace(/\s+/g, " ");
}

// A key matches whole words, unless it ends in "*".
function patternOf(key) {
  const start = /^\w/.test(key) ? "(?:^|[^\\w-])" : "";
  const end = /\w$/.test(key) ? "(?![\\w-])" : "";
  const literal = tidy(key.replace(/\*$/, "")).replace(/\W/g, "\\$&");
  return new RegExp(start + literal + end, "i");
}

function readRow(element) {
  const withoutEvidence = element.cloneNode(true);
  withoutEvidence.querySelector(".evidence")?.remove();
  const links = Array.from(element.querySelectorAll(".issues a"));
  const issues = links.flatMap((link) => [link.textContent, link.pathname]);
  const mark = document.createElement("small");
  mark.className = "ignored";
  (element.querySelector("td") ?? element).append(mark);
  return {
    element,
    mark,
    text: withoutEvidence.textContent.toLowerCase(),
    names: [...element.dataset.names.split("\t"), ...issues].filter(Boolean).map(patternOf),
    platforms: element.dataset.on?.split(" ") ?? [],
  };
}

// The platforms in a search, and its other words. A label such as "module: rocm" is one word.
function readQuery(typed, knownPlatforms) {
  const query = { text: tidy(typed).trim(), words: [], platforms: [] };
  const plain = query.text.toLowerCase().replace(/^.*\b(pytest|python[\d.]*) |::/g, " ");
  for (const word of plain.match(/(\w+: )?[^ ()"']+/g) ?? []) {
    if (knownPlatforms.has(word)) {
      query.platforms.push(knownPlatforms.get(word));
    } else if (!/^-[a-z]+$/.test(word)) {
      query.words.push(word);
    }
  }
  return query;
}

// Null if the row is not found. Otherwise how it differs from the text, which is "" for a match.
function compare(row, query) {
  // A test may be called "rocm", but that word alone asks for the platform.
  if (query.words.length > 0 && row.names.some((name) => name.test(query.text))) {
    for (const [part, { pattern, other }] of Object.entries(PARTS)) {
      const key = row.element.dataset[part];
      if (key && pattern.test(query.text) && !patternOf(key).test(query.text)) {
        return other;
      }
    }
    return "";
  }
  if (query.text && query.words.length + query.platforms.length === 0) {
    return null;
  }
  const hasWords = query.words.every((word) => row.text.includes(word));
  return hasWords && query.platforms.every((name) => row.platforms.includes(name)) ? "" : null;
}

// Shows a group's matches, and then its rows that only have the same name. Returns both counts.
function filterGroup(group, query) {
  const matches = [];
  const namesakes = [];
  for (const row of group.rows) {
    const difference = compare(row, query);
    row.element.hidden = difference === null;
    row.element.classList.toggle("namesake", Boolean(difference));
    row.mark.textContent = difference ? `The same name, but ${difference}` : "";
    if (difference !== null) {
      (difference ? namesakes : matches).push(row.element);
    }
  }
  group.rows[0]?.element.parentNode.prepend(...matches, ...namesakes);
  const shown = matches.length + namesakes.length;
  group.count.textContent = query.text ? `${shown} of ${group.total}` : group.total;
  group.details.hidden = Boolean(query.text) && shown === 0;
  group.details.open = query.text ? shown > 0 : group.isOpenAtFirst;
  return [matches.length, namesakes.length];
}

function setUpSearch(search) {
  const box = search.querySelector("input");
  const status = search.querySelector("[role=status]");
  const knownPlatforms = new Map(Object.entries(JSON.parse(search.dataset.platforms)));
  const groups = Array.from(document.querySelectorAll(".fold"), (details) => ({
    details,
    isOpenAtFirst: details.open,
    count: details.querySelector(".count"),
    total: details.querySelector(".count").textContent,
    rows: Array.from(details.querySelectorAll("[data-names]"), readRow),
  }));

  function filter() {
    const query = readQuery(box.value, knownPlatforms);
    let matches = 0;
    let namesakes = 0;
    for (const group of groups) {
      const counts = filterGroup(group, query);
      matches += counts[0];
      namesakes += counts[1];
    }
    let summary = matches === 1 ? "1 match" : `${matches} matches`;
    if (query.platforms.length > 0 && matches > 0 && !query.text.includes("/")) {
      summary += ` on ${query.platforms.join(" and ")}`;
    }
    if (namesakes > 0) {
      summary += `, and ${namesakes} with the same name`;
    }
    status.textContent = query.text ? summary : "";
    const hasIssue = document.querySelector("#groups tr[data-names]:not([hidden], .namesake)");
    document.getElementById("no-proof").hidden = !query.text || Boolean(hasIssue);
    // The rows then come right after the box.
    document.body.classList.toggle("searching", Boolean(query.text));
  }

  // The search is kept in the address, for a link, a reload and Back.
  function remember() {
    const parameters = box.value ? `?${new URLSearchParams({ q: box.value })}` : "";
    if (parameters !== location.search) {
      history.replaceState(null, "", location.pathname + parameters);
    }
  }

  function restore() {
    box.value = new URLSearchParams(location.search).get("q") ?? "";
    if (box.value || status.textContent) {
      filter();
    }
  }

  let pause; // Safari limits how often the address may change
  box.addEventListener("input", () => {
    filter();
    clearTimeout(pause);
    pause = setTimeout(remember, 300);
  });
  box.addEventListener("change", remember);
  // A link to a part of the page leaves the search, which hides that part or some of its rows.
  for (const link of document.querySelectorAll("a[href^='#']")) {
    link.addEventListener("click", () => {
      link.search = "";
    });
  }
  addEventListener("popstate", restore);
  restore();
  search.hidden = false;
}

// Only the front page has these.
if (document.getElementById("search")) {
  showAge(document.getElementById("made"));
  setUpSearch(document.getElementById("search"));
}
