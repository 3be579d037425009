# Settings for `sourcebook serve --config FILE`. Every key is optional, and this file shows its empty value.
# The server reloads the file when it changes. A broken edit is logged and changes nothing.

# apiKeys: the keys that callers must present
# - [] lets everyone in; without this key or --public, only this machine is served
# - send one as `Authorization: Bearer KEY`, as `x-api-key: KEY`, or as the password of HTTP Basic
# - an empty key, or one that names an unset variable, is an error
# - to drop every key from a running server, write `apiKeys: []`; deleting the lines is refused
# - example: ["${env.SOURCEBOOK_API_KEY}"]
apiKeys: []

# helpagent: the Help page and the tools behind it
helpagent:
  # disable: turn off Help, the MCP routes, /v1/mcp/* and /llms.txt
  # - default: false
  disable: false

  # url: an OpenAI-compatible endpoint for Help's Ask panel
  # - default: "", which leaves Ask off
  # - example: http://localhost:11434/v1
  url: ""

  # model: the model that Ask requests from that endpoint
  model: ""

  # contextTokens: that model's context size, which Ask stays within
  # - default: 4096
  contextTokens: 4096

  # apiKey: the endpoint's key, which stays on the server
  # - example: "${env.OPENAI_API_KEY}"
  apiKey: ""

# appConfig: the live configuration of the application that the bundle documents
# - YAML, JSON or TOML; a relative path starts at this file's folder
# - config__get_config serves it with its credentials redacted
# - default: "", which serves these settings instead
# - example: /etc/llama-swap/config.yaml
appConfig: ""

# macros: values for ${name} anywhere in this file
# - a macro may use other macros, and ${env.NAME} reads an environment variable
# - example: {domain: example.com}
macros: {}

# allowedHosts: the names by which callers reach this server, such as a reverse proxy's
# - localhost and loopback addresses are always allowed
# - on a loopback bind, any other Host header gets 403
# - example: [docs.example.com, "*.internal.example.com"]
allowedHosts: []

# allowedOrigins: other sites whose pages may call this server from a browser
# - they get CORS headers, and any other foreign Origin gets 403
# - example: [https://app.example.com, http://localhost:6274]
allowedOrigins: []

# rateLimit: requests a minute for each key, or for each address that has none
# - default: 0, which is no limit
# - each worker counts for itself
rateLimit: 0
