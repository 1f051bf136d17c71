// A click on a heading sorts its table by that column, and another click turns the order round.
"use strict";
{
  /** @type {(heading: HTMLTableCellElement) => void} */
  const sortBy = (heading) => {
    const numeric = heading.classList.contains("number");
    const before = heading.getAttribute("aria-sort");
    const ascending = before ? before === "descending" : !numeric;
    for (const other of heading.parentElement.cells) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");

    const body = heading.closest("table").tBodies[0];
    const entries = [...body.rows].map((row) => {
      const cell = row.cells[heading.cellIndex];
      return { row, value: Number(cell.dataset.value), text: cell.textContent };
    });
    const { compare } = new Intl.Collator("en", { numeric: true });
    entries.sort((a, b) => {
      const blankLast = Number.isNaN(a.value) - Number.isNaN(b.value);
      const order = Number.isNaN(a.value) ? compare(a.text, b.text) : a.value - b.value;
      return blankLast || (ascending ? order : -order);
    });
    body.append(...entries.map((entry) => entry.row));
  };

  for (const heading of document.querySelectorAll(".table th:not(:empty)")) {
    const button = document.createElement("button");
    button.append(...heading.childNodes);
    heading.append(button);
    heading.addEventListener("click", () => sortBy(heading));
  }
}
