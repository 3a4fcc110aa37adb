// A login that is waiting asks again by itself. An answer is sent once, since the cluster takes it only once.

const form = document.getElementById("dialogue");
form.addEventListener("submit", () => {
  form.querySelector("button").disabled = true;
  document.getElementById("dialogue-waiting").hidden = false;
});
if ("waits" in form.dataset) form.requestSubmit();
