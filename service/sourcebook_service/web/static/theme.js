// Light or dark. This is a blocking script, so that the first paint has the chosen colours.
{
  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  const KEY = "sourcebook-theme";

  document.addEventListener("click", ({ target }) => {
    if (!target.closest(".switch-theme")) return;
    const isDark = root.dataset.theme ? root.dataset.theme === "dark" : system.matches;
    root.dataset.theme = isDark ? "light" : "dark";
    // Going back to the system's choice means following it again.
    if (isDark === system.matches) localStorage.setItem(KEY, root.dataset.theme);
    else localStorage.removeItem(KEY);
  });

  const saved = localStorage.getItem(KEY);
  if (saved) root.dataset.theme = saved;
}
