// Compiles the WGSL files that are named on the command line with Dawn, which is Chrome's WebGPU.
// Its null back end needs no GPU. Exits with 1 if any file is refused.

// @ts-check
import { readFileSync } from "node:fs";
import { create } from "webgpu";

/**
 * Makes a module, and a pipeline for each of its compute entry points.
 * @param {GPUDevice} device
 * @param {string} code
 * @returns {Promise<GPUError | null>}
 */
function firstError(device, code) {
  device.pushErrorScope("validation");
  const module = device.createShaderModule({ code });
  for (const [, entryPoint] of code.matchAll(/@compute[^{]*?fn (\w+)/g)) {
    device.createComputePipeline({ layout: "auto", compute: { module, entryPoint } });
  }
  return device.popErrorScope();
}

const gpu = create(["backend=null"]);
const adapter = await gpu.requestAdapter();
if (!adapter) {
  throw new Error("Dawn has no null adapter");
}
const device = await adapter.requestDevice();

let failures = 0;
for (const file of process.argv.slice(2)) {
  const error = await firstError(device, readFileSync(file, "utf8"));
  if (error) {
    console.error(`Chrome refuses ${file}:\n${error.message}`);
    failures += 1;
  }
}
process.exit(failures > 0 ? 1 : 0);
