// Takes an SDK generation, a URL or a command, and tools' arguments. Prints what the server answered.
const [generation, target, calls] = process.argv.slice(2).map((argument) => JSON.parse(argument));
const paths = generation === "1"
  ? ["sdk/client/index.js", "sdk/client/streamableHttp.js", "sdk/client/stdio.js"]
  : ["client", "client/stdio"];
const sdk = Object.assign({}, ...(await Promise.all(paths.map((path) => import(`@modelcontextprotocol/${path}`)))));

const options = generation === "2, auto" ? { versionNegotiation: { mode: "auto" } } : {};
const client = new sdk.Client({ name: "conformance", version: "1" }, options);
await client.connect(
  typeof target === "string"
    ? new sdk.StreamableHTTPClientTransport(new URL(target))
    : new sdk.StdioClientTransport({ command: target[0], args: target.slice(1) }),
);
const answers = {};
for (const { name } of (await client.listTools()).tools) {
  answers[name] = (await client.callTool({ name, arguments: calls[name] })).content[0].text;
}
for (const { name, uri } of (await client.listResources()).resources) {
  answers[name] = (await client.readResource({ uri })).contents[0].text;
}
await client.close();
console.log(JSON.stringify(answers));
