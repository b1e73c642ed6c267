// Previews or deploys the compiled program beside it through the Automation API.
// A preview writes the number of steps of each kind to changes.json.

import { writeFileSync } from "node:fs";
import { resolve } from "node:path";
import { LocalWorkspace } from "@pulumi/pulumi/automation";

async function main(operation: string): Promise<void> {
  const program = async () => ({ ...((await import(resolve("index.js"))) as { default: object }).default });
  const stack = await LocalWorkspace.selectStack(
    { projectName: "quickstart-typescript", stackName: "test", program },
    { workDir: process.cwd() },
  );
  if (operation === "up") {
    await stack.up();
  } else {
    writeFileSync("changes.json", JSON.stringify((await stack.preview()).changeSummary));
  }
}

main(process.argv[2]).catch((error: unknown) => {
  console.error(error);
  process.exit(1);
});
