// Lays out two npm packages in a folder: the launcher, and the program for this machine.
"use strict";

const fs = require("node:fs");
const path = require("node:path");

const PLATFORMS = ["darwin-arm64", "darwin-x64", "linux-arm64", "linux-x64"];

const [folder, program, version] = process.argv.slice(2);
const repository = (file) => path.join(__dirname, "..", file);

function stage(manifest, files) {
  const own = path.join(folder, manifest.name);
  fs.mkdirSync(path.join(own, "bin"), { recursive: true });
  fs.writeFileSync(path.join(own, "package.json"), JSON.stringify({ ...manifest, version, license: "MIT" }, null, 2));
  for (const [name, source] of Object.entries({ ...files, LICENSE: repository("LICENSE") })) {
    fs.copyFileSync(source, path.join(own, name));
  }
}

stage(
  {
    name: "mustfail",
    description: "Unit tests for a coding agent's permissions",
    bin: { mustfail: "bin/mustfail.js" },
    engines: { node: ">=20" },
    optionalDependencies: Object.fromEntries(PLATFORMS.map((it) => [`mustfail-${it}`, version])),
  },
  { "bin/mustfail.js": repository("npm/launcher.js"), "README.md": repository("README.md") },
);
stage(
  {
    name: `mustfail-${process.platform}-${process.arch}`,
    description: `The mustfail program for ${process.platform} on ${process.arch}`,
    os: [process.platform],
    cpu: [process.arch],
  },
  { "bin/mustfail": program },
);
