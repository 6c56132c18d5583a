// The connection carries messages to and from Sideman, and notices when Sideman has gone or has stopped answering.

const RETRY = 700, PATIENCE = 2000; // These are in milliseconds. Sideman sends something several times a second.

// Every address is relative to the page's own, which may start with a secret.
export const socketTo = route => new WebSocket(new URL(route, location).href.replace("http", "ws"));

export class Connection {
  state = ""; // It becomes "starting" and then "live", and later perhaps "stalled" or "closed".

  constructor(onMessage, onState) {
    Object.assign(this, { onMessage, onState });
    this.open();
  }

  send(...message) { if (this.socket.readyState === WebSocket.OPEN) this.socket.send(JSON.stringify(message)); }

  open() {
    this.socket = socketTo("socket");
    this.socket.onopen = () => this.become("starting");
    this.socket.onmessage = ({ data }) => {
      for (const [, kind, ...rest] of JSON.parse(data)) {
        if (kind === "status" || (kind === "alive" && this.state === "stalled")) this.become("live");
        this.onMessage(kind, ...rest);
      }
      clearTimeout(this.watchdog);
      if (this.state === "live") this.watchdog = setTimeout(() => this.become("stalled"), PATIENCE);
    };
    this.socket.onclose = () => {
      clearTimeout(this.watchdog);
      this.become("closed");
      setTimeout(() => this.open(), RETRY);
    };
  }

  become(state) { if (state !== this.state) this.onState(this.state = state); }
}
