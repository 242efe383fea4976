// What `#execa` is in workerd. Execa cannot be bundled for it, and a bundler reads even the imports that are never run.
export function execa() {
  throw new Error("this runtime cannot start a process: give the server's url, and not a command");
}
