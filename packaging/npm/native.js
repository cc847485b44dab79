// Finds the native binary, and puts it where Claude Code starts it without Node.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const LAUNCHER = path.join(__dirname, "bin", "hookguard");
const IS_WINDOWS = process.platform === "win32";

/**
 * The binary in this platform's package.
 * @returns {string}
 */
function locate() {
  /** @type {{version: string, optionalDependencies: Record<string, string>}} */
  const own = JSON.parse(fs.readFileSync(path.join(__dirname, "package.json"), "utf8"));
  // Windows on Arm runs x64 programs.
  const platform = IS_WINDOWS ? "win32-x64" : `${process.platform}-${process.arch}`;
  const name = `@hookguard/${platform}`;
  if (!(name in own.optionalDependencies)) {
    throw new Error(`there is no binary for ${platform}. Build hookguard from its source with cargo.`);
  }
  const folders = (require.resolve.paths(name) ?? []).map((modules) => path.join(modules, name));
  const folder = folders.find((folder) => fs.existsSync(path.join(folder, "package.json")));
  if (folder === undefined) {
    throw new Error(`the package ${name} is missing. Install hookguard again, with its optional dependencies.`);
  }
  const { version } = JSON.parse(fs.readFileSync(path.join(folder, "package.json"), "utf8"));
  if (version !== own.version) {
    throw new Error(`${name} is at ${version}, but hookguard is at ${own.version}. Install hookguard again.`);
  }
  return path.join(folder, "bin", IS_WINDOWS ? "hookguard.exe" : "hookguard");
}

/**
 * Copies a program in one step, since a hook may start it at any moment.
 * @param {string} binary
 * @param {string} place
 */
function copy(binary, place) {
  const draft = `${place}.${process.pid}`;
  try {
    fs.copyFileSync(binary, draft);
    fs.chmodSync(draft, 0o755);
    fs.renameSync(draft, place);
  } finally {
    fs.rmSync(draft, { force: true });
  }
}

/**
 * Makes `hookguard` on PATH the binary itself. Returns the path at which to run it.
 * @param {string} binary
 * @param {boolean} isLinked Whether PATH has a link to the launcher, as opposed to a script that gives it to Node.
 * @returns {string}
 */
function putOnPath(binary, isLinked) {
  if (!IS_WINDOWS) {
    if (!isLinked) return binary;
    copy(binary, LAUNCHER);
    return LAUNCHER;
  }
  // Claude Code cannot start the batch file that npm writes. An .exe beside it is found first.
  const prefix = path.join(__dirname, "..", "..");
  if (!fs.existsSync(path.join(prefix, "hookguard.cmd"))) return binary;
  const program = path.join(prefix, "hookguard.exe");
  copy(binary, program);
  return program;
}

module.exports = { locate, putOnPath };
