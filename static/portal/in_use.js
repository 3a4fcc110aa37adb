// In a session's own page: says now and then that somebody is at it. Its traffic cannot tell, since it never stops.

{
  const PAUSE_MS = 5000;
  let toldAt = 0;
  const tell = () => {
    if (Date.now() - toldAt < PAUSE_MS) return;
    toldAt = Date.now();
    fetch("/.hpcportal/in-use", { method: "POST" }).catch(() => {});
  };
  for (const type of ["keydown", "pointerdown", "wheel"]) addEventListener(type, tell, { capture: true, passive: true });
  tell();
}
