// This opens a microphone, and sends its sound to Sideman, which makes out the notes.

import { socketTo } from "./connection.js";

const REPLACED = 4000; // The server closes the socket with this code when another tab takes over.
const STALE = .25, MOST_UNSENT = 2 ** 16; // Sound is dropped once it is so many seconds old, or so many bytes are waiting.
const REASONS = {
  NotAllowedError: "The browser may not use the microphone. Allow it by the icon beside the page's address, and try again.",
  NotFoundError: "No microphone was found. Plug one in, and try again.",
  NotReadableError: "The microphone cannot be opened. Another program may be using it.",
};

// It returns a function that turns the microphone off. `onEnd` is told why, if it goes off by itself.
export async function feed(audio, device, cancelsEcho, isPaused, onEnd) {
  if (!navigator.mediaDevices) {
    throw new Error("A browser gives a shared page no microphone. Use the page on the computer that runs Sideman, or start it with --listen.");
  }
  audio.resume();
  await audio.audioWorklet.addModule("microphone-worklet.js");
  const stream = await open(device, cancelsEcho), [track] = stream.getAudioTracks();
  const latency = Math.round(1000 * (track.getSettings().latency ?? 0));
  const socket = socketTo(`microphone?rate=${Math.round(audio.sampleRate)}&latency=${latency}`);
  const source = audio.createMediaStreamSource(stream);
  const tap = new AudioWorkletNode(audio, "microphone", { numberOfOutputs: 0, channelCount: 1, channelCountMode: "explicit" });
  source.connect(tap);
  tap.port.onmessage = ({ data: [time, block] }) => {
    const isFresh = audio.currentTime - time < STALE && socket.bufferedAmount < MOST_UNSENT;
    if (isFresh && !isPaused() && socket.readyState === WebSocket.OPEN) socket.send(block);
  };
  track.onended = () => onEnd("The microphone was unplugged.", true);
  socket.onclose = ({ code }) => onEnd(code === REPLACED ? "Another tab has taken the microphone." : "The microphone is off, since Sideman has stopped.");
  return () => {
    socket.onclose = track.onended = null;
    tap.port.postMessage("off");
    source.disconnect();
    track.stop();
    socket.close();
  };
}

// What a browser does for speech would fade a long note away. A device that has gone gives way to the usual one.
async function open(device, echoCancellation) {
  const audio = { echoCancellation, noiseSuppression: false, autoGainControl: false, voiceIsolation: false, latency: 0 };
  try {
    return await navigator.mediaDevices.getUserMedia({ audio: device ? { ...audio, deviceId: { exact: device } } : audio });
  } catch (error) {
    if (device && ["OverconstrainedError", "NotFoundError"].includes(error.name)) return open("", echoCancellation);
    throw new Error(REASONS[error.name] ?? REASONS.NotReadableError);
  }
}
