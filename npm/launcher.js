#!/usr/bin/env node
// Starts the program in this platform's package, and ends as it does.
"use strict";

const { spawn } = require("node:child_process");

const SIGNALS = ["SIGHUP", "SIGINT", "SIGTERM"];
const name = `mustfail-${process.platform}-${process.arch}`;

// With mustfail's "could not tell", so that no gate takes it for a pass or a finding.
function fail(message) {
  console.error(`error: ${message}`);
  console.error(`  help: install ${name} beside mustfail; there is one for Linux and macOS, on x64 and arm64`);
  process.exit(3);
}

let program;
try {
  program = require.resolve(`${name}/bin/mustfail`);
} catch {
  fail(`the package ${name} is not installed`);
}

const child = spawn(program, process.argv.slice(2), { stdio: "inherit" });
SIGNALS.forEach((signal) => process.on(signal, () => child.kill(signal)));
child.on("error", (cause) => fail(`cannot start ${program}: ${cause.code}`));
child.on("exit", (code, signal) => {
  process.exitCode = code ?? 3;
  if (signal) {
    process.removeAllListeners(signal);
    process.kill(process.pid, signal);
  }
});
