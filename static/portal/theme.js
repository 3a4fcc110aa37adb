// Not a module: it has to run before the first paint.
// The admin keeps its choice under the same name, and it can be "auto".
document.documentElement.dataset.bsTheme =
  localStorage.getItem("theme")?.match(/light|dark/)?.[0] ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");

// For what the server words or counts itself, such as the days of a filter.
document.cookie = `hpcportal_zone=${Intl.DateTimeFormat().resolvedOptions().timeZone}; path=/; max-age=31536000; samesite=lax`;
