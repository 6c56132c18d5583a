// This shows the chart.

export function start() {}

// Opens a song of the songbook for playing. `set` names the set list that it was chosen from, and `place` is its index there.
export async function openSong(title, set, place) {}
