# Each secret holds the mark "zq" and a number of its own; each harmless look-alike, the mark "keep".
apiKeys: [zq001, "zq002+/="]
password: zq003
clientSecret: zq004
AWS_SECRET_ACCESS_KEY: zq005
db-pass: zq006
private_key: |
  zq007
  zq008
SECRET_KEY_BASE: zq009
use_auth_token: zq010
credentials: {user: zq011, nested: {anything: [zq012]}}
tokens: {zq013: alice, bob: zq014}
accessKeys: [{name: keep-ci, key: zq015}, {zq016: carol}]
auth: {type: keep-basic, password: zq017}
tokensByUser: {dave: zq118}
password_map: {erin: zq119}
jwt: {value: zq120, issuer: keep-issuer}
authHeader: zq018
anchored:
  before: &early zq019
  token: *early
  passphrase: &late zq020
  note: *late
  sentence: copied by hand, zq020, into a sentence
  zq020: as a key
  merged: &base {secret: zq021}
  other: {<<: *base}
macros:
  hf_token: zq022
  plain: zq023
  left: zq024
  right: zq025
  inner: zq026
  outer: "${inner}"
  flag: --api-key
  after_flag: zq027
  default_ctx: keep-4096
models:
  secret-model:
    macros: {hf_token: zq028}
    description: keep this model, fetched with ${hf_token}
    cmd: |
      # the owner's favourite
      llama-server --port ${PORT} --ctx-size ${default_ctx}
      --api-key zq029 --hf-token=zq030 --password "zq031 zq032" --secret 'zq033 zq034'
      --api-key \
        zq035
      --auth-token
      # rotated on Mondays; it was --auth-token zq036
      zq037
      --token #old
      zq038
      --api-key ${plain} --label ${hf_token} ${flag} ${after_flag}
      --api-key zq039aaaa zq040bbbb --tokenizer keep-tokenizer --max-tokens keep-512
      --api-key-file /etc/keep-keys --no-auth keep.gguf --ssl-key /etc/keep/tls.pem
      # old key: zq041
    cmdStop: HF_TOKEN=zq042 keep-stopping --now
    joined: {token: "${left}-${right}", passcode: "${outer}"}
    env:
      - OPENAI_API_KEY=zq043
      - PGPASSWORD=zq044 zq045
      - "MYSQL_PWD=zq046\nzq047"
      - CUDA_VISIBLE_DEVICES=keep-0
      - TOKENIZERS_PARALLELISM=keep-off
      - PWD=/home/keep
commands:
  - docker run -e HF_TOKEN=zq048 --env "DB_PASSWORD=zq049 zq050" -p 80:80 -u 1000:1000 keep/image:1
  - sh -c 'export API_KEY="zq051"; serve --token zq052' keep-after-quote
  - mysql -u root -pzq053 keep_database
  - redis-cli -a zq054 keep-ping
  - curl -u admin:zq055 -H 'X-Api-Key:zq056' https://keep.example/a
  - 'curl -H "Authorization: Bearer zq057" -d ''{"password": "zq058", "n": "keep-json"}'''
  - java -Dspring.datasource.password=zq059 -jar keep.jar
  - sshpass -p zq060 ssh keep-host
  - mkdir -p keep-folder
args: [serve, --api-key, zq061, --token=zq062, --max-tokens, keep-9, --password, -zq063]
services:
  token-service:
    image: acme/token-service:keep-1.2@sha256:0f1e2d3c4b5a69788796a5b4c3d2e1f00f1e2d3c4b5a69788796a5b4c3d2e1f0
    command: [redis-server, --requirepass, zq064]
    healthcheck: {test: [CMD, mysqladmin, ping, -pzq065]}
    environment:
      POSTGRES_PASSWORD: zq066
      POSTGRES_PASSWORD_FILE: /run/secrets/keep_password
      REDIS_PASS_PROD: zq067
      FALLBACK: ${DB_PASSWORD:-zq068}
      AUTH_URL: http://auth:8080/keep
    volumes: ["./secrets:/run/keep"]
    labels: ["traefik.http.middlewares.a.basicauth.users=bob:$$apr1$$zq069abc$$zq070"]
containers:
  - env:
      - {name: DATABASE_PASSWORD, value: zq071}
      - {name: LOG_LEVEL, value: keep-debug}
      - {name: API_TOKEN, valueFrom: {secretKeyRef: {name: keep-secret, key: keep-key}}}
    tolerations: [{key: keep-gpu, operator: Exists}]
manifest: {kind: Secret, metadata: {name: keep-name}, stringData: {anything: zq072}}
addresses:
  - postgres://app:zq073@keep-db:5432/app
  - redis://:zq074@keep-cache
  - amqp://app:zq075@zq076/zq077#zq078@keep-queue/
  - https://zq079@keep.ingest.example/42
  - https://keep.example/v1?api_key=zq080&model=keep-model&access_token=zq081
  - https://keep.example/blob?sv=2024&sig=zq082
  - https://keep.example/api/run?code=zq083
  - app:zq084@tcp(keep-mysql:3306)/app
  - Server=keep-sql;User Id=sa;Password=zq085 zq086;Encrypt=keep-yes
  - Driver={keep};PWD={zq087;zq088};Database=keep-odbc
  - DefaultEndpointsProtocol=https;AccountKey=zq089==;EndpointSuffix=keep.example
  - host=keep-pg password='zq090 zq091' dbname=keep-app
  - jdbc:oracle:thin:scott/zq092@keep-oracle:1521
  - jdbc:mysql://keep-jdbc/app?user=app&password=zq093
  - https://hooks.slack.com/services/T0/B0/zq094
  - https://api.telegram.org/bot123:zq095/sendMessage
  - ssh://git@keep.example/repo.git
  - http://keep.example:8080/mail?to=keep@example.com
webhook_url: https://keep.example/hooks/zq096
headers:
  Authorization: Basic zq097
  X-Api-Key: zq098
  Cookie: session=zq099; theme=zq100
  X-Forwarded: Bearer zq101abc
  Content-Type: keep/json
headerLines: ["Proxy-Authorization: Bearer zq102", [X-Auth-Token, zq103], "Accept: keep/html"]
embedded:
  ini: "[db]\npassword = zq104 zq105\nhost = keep-ini\n"
  yaml: "db:\n  secret: |\n    zq106\n"
  json: '{"apiKey":"zq107","keys":["zq108"],"model":"keep-embedded"}'
  redis: "port keep-6379\nrequirepass zq109\n"
  xml: <user>keep-xml</user><password>zq110</password>
  netrc: machine keep.example login bob password zq111
  sql: CREATE USER keep IDENTIFIED BY 'zq112'
unnamed:
  - sk-zq113abcdef
  - zq114Xk3Lp9Qw7Rt2Vb8Nm4Hd6Jf1Zs5
  - zq116Xk3Lp9Qw7R-t2Vb8Nm4Hd6Jf_1Zs5Ty7Uo0Ai3E
  - zq117Xk3Lp9Qw7R/t2Vb8Nm4Hd6Jf+1Zs5Ty7Uo0Ai3=
  - {sk-zq115abcdef: keep-owner}
harmless:
  max_tokens: keep-1
  maxOutputTokens: keep-2
  tokenizer: keep-3
  eos_token: keep-4
  tokens_per_second: keep-5
  token_ttl: keep-6
  public_key: keep-7
  sort_key: keep-8
  keyword: keep-9
  monkey: keep-10
  author: keep-11
  proxy_pass: keep-12
  bypass: keep-13
  session_id: keep-14
  password_policy: keep-15
  secretName: keep-16
  keepalive: keep-17
  note: Basic usage of keep-18 needs no token
  model: /models/keep/Qwen2.5-Coder-32B-Instruct-Q4_K_M.gguf
  class: keepLlama4ForConditionalGeneration
  commit: keep 9fceb02d0ae598e95dc970b74767f19372d61af8
  key-serializer: keep.StringSerializer
  existingSecret: keep-19
  PASSWORD_HASHERS: [keep.Argon2]
  password_label: keep-20
  credentials: {provider: keep-21, region: keep-22}
  community: https://keep.example/forum
  greeting: echo keep-23 | tee keep-24
scripts:
  - echo zq121 | docker login --password-stdin -u keep-user
  - echo "root:zq122" | chpasswd
  - mc alias set keep-alias http://minio:9000 admin zq123
  - aws configure set aws_secret_access_key zq124 && aws configure set region keep-region
  - npm config set //registry.example/:_authToken "zq125 zq126"
  - htpasswd -bc /etc/keep-users bob zq127 && htpasswd -nb keep-bob zq128
  - smbclient //nas/keep -U bob%zq129
  - llama-server -hft zq130 -m keep.gguf
  - 7z a -pzq131 keep.7z
  - unzip -P zq132 keep.zip
  - openssl enc -aes-256-cbc -k zq133 -in keep.txt
  - rabbitmqctl add_user keep-rabbit zq134
  - vault login zq135
  - ngrok config add-authtoken zq136
  - proxy_set_header X-Api-Key zq137; proxy_set_header Host keep-host;
  - define('DB_PASSWORD', 'zq138'); define('DB_NAME', 'keep-name');
  - <add key="ApiSecret" value="zq139"/><add key="Theme" value="keep-theme"/>
notifications: ["discord://zq140@1", "tgram://1:zq141/2", "https://hc-ping.com/zq142", "rtmp://keep.example/live/zq143"]
products:
  OTEL_EXPORTER_OTLP_HEADERS: x-team=zq144
  PLEX_CLAIM: zq145
  basic.auth.user.info: id:zq146
  basic_auth_users: {bob: zq147}
  secureJsonData: {httpHeaderValue1: zq148}
  snmp: {community: zq149}
  pin_code: zq150
  totp_seed: zq151
  pgpass: db:5432:app:app:zq152
