
// Signing in and each command carry a key that only this origin can read. A cookie alone would not
// do: it also goes to whatever else listens on the same machine.

function ownKey() {
  const drawn = () => crypto.getRandomValues(new Uint32Array(8)).join("-");
  const key = localStorage.getItem("own-key") ?? drawn();
  localStorage.setItem("own-key", key);
  return key;
}

document.addEventListener("submit", ({ target: form }) => {
  if (form.elements.key) form.elements.key.value = ownKey();
});
