// Requests to the server's JSON API, with timeouts and retries.

import { gettext_noop } from "./i18n.js";

const DEFAULT_TIMEOUT_MS = 15000;
const MIN_RETRY_DELAY_MS = 500;
const MAX_RETRY_DELAY_MS = 8000;

// The server rejected the request, so a retry would not help.
export class RequestError extends Error {
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

// With `onRetry`, retry until the server accepts or rejects the request, and pass it each failure's message.
export async function sendRequest(path, { token, body, onRetry, timeoutMs = DEFAULT_TIMEOUT_MS, keepalive = false }) {
  const headers = { "Content-Type": "application/json" };
  if (token) headers.Authorization = `Bearer ${token}`;
  for (let delayMs = MIN_RETRY_DELAY_MS; ; delayMs = Math.min(2 * delayMs, MAX_RETRY_DELAY_MS)) {
    const controller = new AbortController();
    const timer = setTimeout(() => controller.abort(), timeoutMs);
    let errorMessage = gettext_noop("No connection.");
    try {
      const options = { method: body ? "POST" : "GET", headers, body: JSON.stringify(body), signal: controller.signal };
      const response = await fetch(path, { ...options, keepalive });
      const data = await response.json(); // A proxy's or captive portal's page throws here, and is retried.
      if (response.ok) return data;
      if (response.status < 500 && response.status !== 429) throw new RequestError(response.status, data.error);
      errorMessage = data.error ?? errorMessage;
    } catch (error) {
      if (error instanceof RequestError) throw error;
    } finally {
      clearTimeout(timer);
    }
    if (!onRetry) throw new Error(errorMessage);
    onRetry(errorMessage);
    await waitForRetry(delayMs * (1 + Math.random() / 2));
  }
}

// Resolve after `delayMs`, or earlier if the browser comes online.
function waitForRetry(delayMs) {
  return new Promise((resolve) => {
    const stopWaiting = () => {
      removeEventListener("online", stopWaiting);
      resolve();
    };
    addEventListener("online", stopWaiting);
    setTimeout(stopWaiting, delayMs);
  });
}
