// The page's side of the worker: one request at a time, with its progress and a way to cancel it.

const workerAddress = URL.createObjectURL(new Blob([byId("worker").textContent]));
let worker = null;
let settle = null; // ends the request in hand

const isBusy = () => Boolean(settle);

function cancel() {
  if (!isBusy()) return;
  // A busy worker hears no messages, and a page on disk cannot share memory with it.
  worker.terminate();
  worker = null;
  settle({ cancelled: true });
}

// Gives {results}, the outputs of each job; or {failure}; or {cancelled}.
function request(doing, source, jobs) {
  cancel();
  const wasm = worker ? null : byId("wasm").textContent;
  worker ??= new Worker(workerAddress);
  worker.postMessage({ wasm, source, jobs });

  const focused = document.activeElement;
  byId("doing").textContent = doing;
  byId("progress").removeAttribute("value");
  document.body.ariaBusy = true;
  const showing = setTimeout(() => (byId("busy").hidden = false), 200);
  return new Promise((resolve) => {
    settle = (outcome) => {
      settle = null;
      clearTimeout(showing);
      if (document.activeElement === byId("cancel")) focused.focus();
      byId("busy").hidden = true;
      document.body.ariaBusy = false;
      resolve(outcome);
    };
    worker.onerror = () => {
      settle({ failure: { message: "this browser cannot run Taut", hint: "update it" } });
      worker = null;
    };
    worker.onmessage = ({ data }) => {
      if (!data.progress) return settle(data);
      const { pass, share } = data.progress;
      byId("doing").textContent = pass > 1 ? `${doing}: pass ${pass}` : doing;
      byId("progress").value = share;
    };
  });
}

byId("cancel").addEventListener("click", cancel);
document.addEventListener("keydown", ({ key }) => key === "Escape" && cancel());
