// JSON in the browser's storage, or in memory where storage is blocked or full.

function storage(name) {
  const overflow = new Map();
  return {
    get(key) {
      if (overflow.has(key)) return overflow.get(key);
      try {
        return JSON.parse(window[name].getItem(`ulam:1:${key}`));
      } catch {
        return null;
      }
    },

    /** Null removes the key. Returns whether the value will survive a reload. */
    set(key, value) {
      overflow.delete(key);
      try {
        // Removed first, so that a failed write leaves nothing stale behind.
        window[name].removeItem(`ulam:1:${key}`);
        if (value !== null) window[name].setItem(`ulam:1:${key}`, JSON.stringify(value));
        return true;
      } catch {
        overflow.set(key, value);
        return false;
      }
    },

    /** Call `onChange` when another tab changes the key. */
    watch(key, onChange) {
      addEventListener("storage", (event) => event.key === `ulam:1:${key}` && onChange());
    },
  };
}

export const thisTab = storage("sessionStorage");
export const thisDevice = storage("localStorage");
