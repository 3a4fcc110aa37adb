// A sign-in that waits in line is sent again when its turn comes, unless its user has begun to change it.

const notice = document.querySelector("[data-retry-after]");
const form = notice.closest("form");
const timer = setTimeout(() => form.requestSubmit(), notice.dataset.retryAfter * 1000);
form.addEventListener("submit", () => clearTimeout(timer));
form.addEventListener("input", ({ isTrusted }) => {
  if (!isTrusted || !navigator.userActivation?.hasBeenActive) return; // A password manager is not the user.
  clearTimeout(timer);
  notice.remove();
});
