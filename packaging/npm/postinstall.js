// If this fails or is never run, the launcher does the same at its first start.
"use strict";

const { locate, putOnPath } = require("./native.js");

try {
  const isNpm = (process.env.npm_config_user_agent ?? "").startsWith("npm/");
  putOnPath(locate(), isNpm);
} catch (error) {
  console.error(`hookguard: ${/** @type {Error} */ (error).message}`);
}
