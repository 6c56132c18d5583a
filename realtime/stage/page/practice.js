// This shows the tools for practice.

export function start() {}
