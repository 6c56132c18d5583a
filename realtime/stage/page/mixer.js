// This shows each part's volume and instrument.

export function start() {}
