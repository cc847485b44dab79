// Runs the native binary, after putting it on PATH for the calls that follow.
"use strict";

const { spawnSync } = require("node:child_process");
const fs = require("node:fs");
const { locate, putOnPath } = require("./native.js");

/** The exit code with which a hook blocks the call. Node's own code for an error, 1, would let it through. */
const BLOCK = 2;

/** @returns {string} */
function program() {
  const binary = locate();
  try {
    return putOnPath(binary, fs.lstatSync(process.argv[1]).isSymbolicLink());
  } catch {
    // The package is read-only, or another user's. The hook is slower, and still works.
    return binary;
  }
}

try {
  const ended = spawnSync(program(), process.argv.slice(2), { stdio: "inherit" });
  if (ended.error) throw ended.error;
  process.exitCode = ended.status ?? BLOCK;
} catch (error) {
  console.error(`hookguard: ${/** @type {Error} */ (error).message}`);
  process.exitCode = BLOCK;
}
