/** Loads something when it is first needed. Even for a module that Node has cached, `require` takes its time. */
export function once<T>(load: () => T): () => T {
  let loaded: T | undefined;
  return () => {
    loaded ??= load();
    return loaded;
  };
}
