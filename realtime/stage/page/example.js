// The example plays a tune on the page's keys, as a player would.

export class Example {
  constructor(button, keys, end) {
    Object.assign(this, { button, keys, end, timers: null });
    button.onclick = () => this.timers ? this.stop() : this.play();
  }

  async play() {
    const timers = this.timers = [];
    this.button.textContent = "Stop the example";
    this.button.classList.add("is-playing");
    const messages = await fetch("example.json").then(response => response.json()).catch(() => this.stop());
    if (timers !== this.timers) return; // It was stopped while the tune was on its way.
    let time = .1;
    for (const [wait, [status, pitch, velocity]] of messages) {
      const down = status >> 4 === 9 && velocity;
      timers.push(setTimeout(() => this.keys.hold(`example ${pitch}`, down ? pitch : undefined, velocity), 1000 * (time += wait)));
    }
    timers.push(setTimeout(this.end, 1000 * time - 400));
  }

  stop() {
    this.timers?.forEach(clearTimeout);
    this.timers = null;
    this.button.textContent = "Play the example";
    this.button.classList.remove("is-playing");
    this.keys.release("example");
  }
}
