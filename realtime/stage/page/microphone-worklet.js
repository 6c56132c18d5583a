// This runs on the audio thread, and hands the microphone's sound to the page in blocks of about 5 ms.

const LENGTH = 128 * Math.ceil(sampleRate * .005 / 128);

registerProcessor("microphone", class extends AudioWorkletProcessor {
  block = new Float32Array(LENGTH);
  filled = 0;
  isOn = true;

  constructor() {
    super();
    this.port.onmessage = () => this.isOn = false;
  }

  process([[samples]]) {
    if (!samples) return this.isOn;
    this.block.set(samples, this.filled);
    if ((this.filled += samples.length) === LENGTH) {
      this.port.postMessage([currentTime, this.block]);
      this.filled = 0;
    }
    return this.isOn;
  }
});
