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

// The words of a search. A pasted node id or title is split into the parts that a row shows.
function wordsOf(query) {
  let text = query.toLowerCase().trim();
  text = text.replace(/^disabled (?=\S+(::| \())/, "").replace("__main__.", "");
  if (text.includes("::")) {
    // An issue need not name a test's file or its parameters to disable it.
    text = text.replace(/^\S+?\.py::/, "").replace(/\[.*\]$/, "");
  }
  return text.split(/::|[\s()]+/).filter(Boolean);
}

function setUpSearch(search) {
  const box = search.querySelector("input");
  const status = search.querySelector("[role=status]");
  const groups = Array.from(document.querySelectorAll("#groups details"), (details) => ({
    details,
    count: details.querySelector(".count"),
    total: details.querySelector(".count").textContent,
    rows: Array.from(details.querySelectorAll("tbody tr"), (element) => ({
      element,
      text: element.textContent.toLowerCase(),
    })),
  }));

  function filter() {
    const words = wordsOf(box.value);
    const isSearching = words.length > 0;
    let allMatches = 0;
    for (const group of groups) {
      let matches = 0;
      for (const row of group.rows) {
        const isMatch = words.every((word) => row.text.includes(word));
        row.element.hidden = !isMatch;
        matches += Number(isMatch);
      }
      group.count.textContent = isSearching ? `${matches} of ${group.total}` : group.total;
      group.details.hidden = isSearching && matches === 0;
      group.details.open = matches > 0;
      allMatches += matches;
    }
    const summary = allMatches === 1 ? "1 match" : `${allMatches} matches`;
    status.textContent = isSearching ? summary : "";
  }

  // The search is kept in the address, so that it can be shared.
  function searchFor(query) {
    box.value = query;
    filter();
    const address = new URL(location.href);
    address.search = query ? new URLSearchParams({ q: query }) : "";
    history.replaceState(null, "", address);
  }

  box.addEventListener("input", () => filter());
  box.addEventListener("change", () => searchFor(box.value));
  // Clicking a number clears the search, so that all of its rows are shown.
  for (const link of document.querySelectorAll("main a[href^='#']")) {
    link.addEventListener("click", () => searchFor(""));
  }
  box.value = new URLSearchParams(location.search).get("q") ?? "";
  filter();
  search.hidden = false;
}

// Only the front page has these.
if (document.getElementById("search")) {
  showAge(document.getElementById("made"));
  setUpSearch(document.getElementById("search"));
}
