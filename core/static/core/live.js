// What depends on someone else's server is loaded after its page, so that the page never waits.
// An element with `data-live` is replaced by the one with the same id at that address.
addEventListener("DOMContentLoaded", () => {
  const pages = new Map();
  const load = async (url) =>
    new DOMParser().parseFromString(await (await fetch(url)).text(), "text/html");

  document.querySelectorAll("[data-live]").forEach(async (element) => {
    const url = element.dataset.live;
    if (!pages.has(url)) pages.set(url, load(url).catch(() => null));
    const loaded = (await pages.get(url))?.getElementById(element.id);
    if (loaded) element.replaceWith(loaded);
    else element.textContent = "This could not be loaded. Reload the page to try again.";
  });
});
