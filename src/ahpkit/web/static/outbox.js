// A persistent request queue. Each request stays in local storage until the server has acknowledged it.

import { sendRequest } from "./api.js";
import { storage } from "./storage.js";

const KEY_PREFIX = "ahpkit.outbox.";

// Count the judgments and background responses in outbox entries. A skip or a finish request has none.
export function countResponses(entries) {
  const responses = entries.flatMap(({ body }) => (body.answers ? Object.values(body.answers) : [body.lead]));
  return responses.filter((response) => response != null).length;
}

export class Outbox {
  pendingEntries = new Map();
  rejectedEntries = [];
  retryMessage = null;
  drained = Promise.resolve(); // Resolves when every entry queued so far has been accepted or rejected.

  constructor({ onChange, onRejection }) {
    Object.assign(this, { onChange, onRejection });
  }

  get pendingCount() {
    return this.pendingEntries.size;
  }

  // Send the entries that an earlier page stored, and return those that the server rejected.
  async sendStoredEntries() {
    const rejectedEntries = [];
    for (const key of storage.keys(KEY_PREFIX)) {
      const entry = storage.get(key);
      if (entry) this.enqueueEntry(key, entry, () => rejectedEntries.push(entry));
    }
    await this.drained;
    return rejectedEntries;
  }

  // `entry` replaces a pending one with the same `target`, so typing does not queue a request for each keystroke.
  addEntry(sequenceNumber, entry) {
    const key = `${KEY_PREFIX}${sequenceNumber}.${entry.token}`;
    storage.set(key, entry);
    for (const [oldKey, { target }] of this.pendingEntries) if (target === entry.target) this.removeEntry(oldKey);
    this.enqueueEntry(key, entry, (error) => {
      this.rejectedEntries.push(entry);
      this.onRejection(error);
    });
  }

  // Send each pending entry once, in a request that outlives the page. The server ignores duplicates.
  flush() {
    for (const { path, token, body } of this.pendingEntries.values()) {
      sendRequest(path, { token, body, keepalive: true }).catch(() => {});
    }
  }

  enqueueEntry(key, entry, onRejection) {
    this.pendingEntries.set(key, entry);
    this.updateStatus(this.retryMessage);
    this.drained = this.drained.then(async () => {
      if (!this.pendingEntries.has(key)) return;
      const options = { token: entry.token, body: entry.body, onRetry: (message) => this.updateStatus(message) };
      await sendRequest(entry.path, options).catch((error) => {
        if (this.pendingEntries.has(key)) onRejection(error);
      });
      this.removeEntry(key);
      this.updateStatus(null);
    });
  }

  removeEntry(key) {
    this.pendingEntries.delete(key);
    storage.remove(key);
  }

  updateStatus(retryMessage) {
    this.retryMessage = retryMessage;
    this.onChange(this);
  }
}
