// These ask the workshop for a job. A failure is an Error whose message is for the user, with the status of the answer.

export const CONFLICT = 409;

export const addressOf = (job, details = {}) => `api/${job}?${new URLSearchParams(details)}`;

async function ask(address, options) {
  const response = await fetch(address, options).catch(() => { throw new Error("Sideman is not running"); });
  if (response.ok) return response;
  const reason = await response.json().catch(() => `Sideman refused this (${response.statusText})`);
  throw Object.assign(new Error(reason), { status: response.status });
}

export const get = async (job, details) => (await ask(addressOf(job, details))).json();

export const post = async (job, details = {}) => (await ask(`api/${job}`, { method: "POST", body: JSON.stringify(details) })).json();

export const upload = async (job, details, body) => (await ask(addressOf(job, details), { method: "POST", body })).json();

export async function download(job, details) {
  const response = await ask(addressOf(job, details));
  const name = decodeURIComponent(response.headers.get("Content-Disposition").split("''")[1]);
  const link = Object.assign(document.createElement("a"), { download: name, href: URL.createObjectURL(await response.blob()) });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
