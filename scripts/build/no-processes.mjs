// Takes the place of execa in workerd, which lacks modules that execa imports.
export function execa() {
  throw new Error("this runtime cannot start a process: give the server's url, and not a command");
}
