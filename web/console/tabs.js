import { Cell } from "./cell.js";

/**
 * Makes the page's tabs work by pointer and by arrow keys.
 * @returns {Cell<string>} the id of the panel that is shown
 */
export function showTabs() {
  const tabs = [...document.querySelectorAll("button")].filter((tab) => tab.role === "tab");
  const panels = tabs.map((tab) => tab.getAttribute("aria-controls") ?? "");
  const shown = new Cell(panels[0]);
  tabs.forEach((tab, index) => {
    tab.onclick = () => shown.set(panels[index]);
    tab.onkeydown = (event) => {
      const step = { ArrowLeft: tabs.length - 1, ArrowRight: 1 }[event.key];
      if (!step) return;
      event.preventDefault();
      tabs[(index + step) % tabs.length].focus();
      shown.set(panels[(index + step) % tabs.length]);
    };
    shown.watch((id) => {
      const isShown = id === panels[index];
      Object.assign(tab, { ariaSelected: String(isShown), tabIndex: isShown ? 0 : -1 });
      document.getElementById(panels[index])?.toggleAttribute("hidden", !isShown);
    });
  });
  return shown;
}
