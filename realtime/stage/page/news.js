// Any part of the page may listen for a kind of row from Sideman, or for "state", which is the connection's.

const listeners = new Map();

export function on(kind, listener) { listeners.set(kind, [...listeners.get(kind) ?? [], listener]); }

export function announce(kind, ...details) { for (const listener of listeners.get(kind) ?? []) listener(...details); }
