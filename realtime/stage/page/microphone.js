// This shows the microphone.

export function start() {}
