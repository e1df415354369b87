// A program on the Claude Agent SDK. It takes a turn, and then resumes that session in a new process.
// usage: sdk_program.mjs NODE_MODULES COMMAND...
const [modules, program, ...args] = process.argv.slice(2);
const { query } = await import(`${modules}/@anthropic-ai/claude-agent-sdk/sdk.mjs`);

async function turn(prompt, more) {
  const options = {
    pathToClaudeCodeExecutable: program,
    executableArgs: args,
    env: { ...process.env, FROM_PROGRAM: "given" },
    enableFileCheckpointing: true,
    permissionMode: "default",
    canUseTool: async (tool, updatedInput) => {
      console.log(`asked about ${tool}`);
      return { behavior: "allow", updatedInput };
    },
    stderr: (text) => process.stderr.write(text),
    ...more,
  };
  let session;
  for await (const message of query({ prompt, options })) {
    if (message.type !== "result") continue;
    console.log(`${prompt}: ${message.result}`);
    session = message.session_id;
  }
  return session;
}

const first = await turn("first");
const second = await turn("second", { resume: first });
console.log(`resumed: ${first === second}`);
