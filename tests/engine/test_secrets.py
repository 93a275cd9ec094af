"""The detector, through `secret` and `redact`. Values are made up here, so that no scanner sees a leak."""

import base64
import json
import random
import re
import string
import time
from pathlib import Path

import pytest

from hookline import Hooks

RANDOM = random.Random(1)
HEX = "0123456789abcdef"


def noise(length, alphabet=string.ascii_letters + string.digits):
    return "7" + "".join(RANDOM.choices(alphabet, k=length - 1))


def encoded(text):
    return base64.b64encode(text.encode()).decode()


def segment(value):
    return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")


PASSWORD = noise(14)
TOKENS = [
    "AKIA" + noise(16, string.ascii_uppercase),
    "AIza" + noise(35),
    "ghp_" + noise(36),
    "github_pat_" + noise(22) + "_" + noise(59),
    "glpat-" + noise(20),
    "sk-" + noise(48),
    "sk-proj-" + noise(80),
    "sk-ant-api03-" + noise(93),
    "sk_live_" + noise(24),
    "xoxb-" + "-".join([noise(12, string.digits), noise(13, string.digits), noise(24)]),
    "npm_" + noise(36),
    "hf_" + noise(34),
    ".".join([segment({"alg": "dir"}), "", noise(16), noise(60), noise(22)]),
    ".".join([segment({"alg": "HS256"}), segment({"sub": "1"}), noise(43)]),
]
CARRIERS = [
    "postgres://app:{}@db/app",
    "redis://:{}@cache:6379",
    "DB_PASSWORD={}",
    "export API_KEY='{}'",
    'client_secret: "{}"',
    '{{"accessToken": "{}"}}',
    '{{\\"password\\":\\"{}\\"}}',
    "aws_secret_access_key = {}",
    "https://example.com/?a=1&token={}&b=2",
    "mytool --password {} up",
    "mytool --api-key={}",
    "curl -u admin:{} example.com",
    'password: str = "{}"',
    'password := "{}"',
    "define('DB_PASSWORD', '{}')",
    "ENV DB_PASSWORD {}",
    "<password>{}</password>",
    "API_KEY_PROD={}",
    "GITHUB_TOKEN_2={}",
    "mysql -u root -p{} app",
    "sshpass -p {} ssh box",
    "CREATE USER a WITH PASSWORD '{}'",
    "Server=db;Password={};Database=app",
    "- name: DB_PASSWORD\n  value: {}",
    '{{"name": "API_TOKEN", "value": "{}"}}',
    '<add key="ApiKey" value="{}" />',
    "machine example.com login me password {}",
    "redis-cli -h cache -a {} ping",
    "docker login -u me -p {} example.com",
    'gh secret set DB_PASSWORD --body "{}"',
    "CREATE USER a IDENTIFIED BY '{}'",
    "app:{}@tcp(db:3306)/app",
    'const API_KEY: &str = "{}";',
    'var apiKey string = "{}"',
    'SECRET_KEY = b"{}"',
    'os.getenv("DB_PASSWORD", "{}")',
    'process.env.JWT_SECRET || "{}"',
    "${{DB_PASSWORD:-{}}}",
    "API_KEY ?= {}",
    "ENV API_KEY {}",
    "DB_PW={}",
    "password: >-\n  {}",
    'password =\n    "{}"',
    "mariadb -h db \\\n  -u root -p{}",
    "sqlcmd -U sa -P '{}'",
    "alter user a with password '{}';",
    "CREATE USER a IDENTIFIED WITH caching_sha2_password BY '{}'",
    "jdbc:oracle:thin:app/{}@db:1521/app",
    "jdbc:postgresql://db/app?user=app&password={}&ssl=true",
    "postgres://app:k7/{}@db/app",
    "Server=db;Password=k7'{};",
    "Server=db; User Id=sa; Pwd={}; Encrypt=true",
    "host=db user=app password={} sslmode=require",
    "<db:password>\n  {}\n</db:password>",
    "<password><![CDATA[{}]]></password>",
    '<entry key="db.password">{}</entry>',
    "<name>db.password</name>\n<value>{}</value>",
    "keytool -list -storepass {}",
    "java -Ddb.password={} -jar app.jar",
    "az login -u me -p {}",
    "ldapsearch -x -D cn=me -w {}",
    "curl --user 'admin:{}' example.com",
    "http -a me:{} example.com",
    "ConvertTo-SecureString '{}' -AsPlainText -Force",
    'source.setPassword("{}");',
    'if password == "{}":',
    'System.setProperty("API_TOKEN", "{}")',
    '$apiToken .= "{}"',
    'API_TOKEN ::= "{}"',
    "apiToken := `{}`",
    'char password[32] = "{}";',
    "Driver={{SQL}};Uid=sa;Pwd={{{}}};",
    'requests.get(url, auth=("me", "{}"))',
    "credentials {{\n  password '{}'\n}}",
    '#define API_TOKEN "{}"',
    'assert login(password="{}")',
]
LONG_CARRIERS = [
    "Authorization: Bearer {}",
    "Authorization: Bearer 12|{}",
    "curl -H 'Authorization: Token {}'",
    "STRIPE_KEY={}",
    "GITHUB_PAT={}",
    "Ocp-Apim-Subscription-Key: {}",
    "AWS_SECRET_ACCESS_KEY=/{}",
    '{{"auths": {{"example.com": {{"auth": "{}"}}}}}}',
    "https://example.com/blob?sv=1&sig={}",
    "https://api.telegram.org/bot1234567:{}/getMe",
    "https://discord.com/api/webhooks/1234567/{}",
    "Cookie: theme=dark; session={}",
    "< set-cookie: sid={}; Path=/; HttpOnly",
    '{{"Cookie": "a=1; b={}"}}',
    "curl -b 'sid={}' example.com",
    "mapsKey = '{}'",
    "apiKeyForMaps = '{}'",
    "Your API key is {}",
    '{{"kty": "EC", "d": "{}"}}',
    "<apiToken>\n  {}\n</apiToken>",
    "https://example.com/maps?key={}",
    "mytool --key {}",
    "curl -u {}: example.com",
    "https://{}:x-oauth-basic@example.com/a.git",
    "authorization: bearer {}",
    "AccountName=a;AccountKey={}==;EndpointSuffix=example.com",
]
INNOCENT = [
    noise(40, HEX),
    "sha256:" + noise(64, HEX),
    '"integrity": "sha512-' + noise(86) + '=="',
    "id=123e4567-e89b-12d3-a456-426614174000",
    "API_KEY=your-api-key-here",
    "API_KEY=sk-xxxxxxxxxxxxxxxxxxxxxxxxxxxxxxxx",
    "AKIA" + "IOSFODNN7EXAMPLE",
    "PASSWORD=${DB_PASSWORD}",
    "token: ${{ secrets.GITHUB_TOKEN }}",
    "password = <password>",
    "password=changeme",
    "password: string;",
    "token = secrets.token_urlsafe(32)",
    "def connect(user=None, password=None):",
    "password = hashed_password",
    "password = request.form['password']",
    "const token = await getAccessToken2(user);",
    "api_key = os.environ.get('API_KEY')",
    "apiKey: process.env.OPENAI_API_KEY,",
    "if password == other_value1:",
    "secret = settings.OAUTH2_SECRET",
    "--- PASS: TestOAuth2Login (0.00s)",
    "password = hashed_password2",
    "password: Argon2Hash",
    '"password": "Contraseña"',
    "mysql -u root -p app2025",
    "ENTER YOUR PASSWORD below",
    "max_tokens=1000000000000",
    "PASSWORD_FILE=/run/secrets/db1",
    "next_page_token=" + noise(30),
    "postgres://user:password@localhost/app",
    "postgres://$USER:$PASS@localhost/app",
    "https://example.com:8443/@someone",
    "git@github.com:a/b.git",
    "task-runner-with-a-long-name-2024 disk-usage-report-for-all-volumes",
    "sk-learn-is-a-machine-learning-library",
    "Authorization: Bearer $TOKEN",
    "Basic authentication/authorization",
    "docker run -u 1000:1000 alpine",
    "pub token: windows::Win32::HANDLE,",
    'Auth(user, password or "")(resp.request)',
    "${DB_PASSWORD:?required}",
    "grep -r DB_PASSWORD config/",
    "POSTGRES_PASSWORD=postgres",
    "'password' => 'required|string|min:8'",
    "password: '#password-input'",
    'SET_TOKEN = "auth/setToken"',
    '["DB_PASSWORD", "S3_BUCKET_NAME"]',
    "private_key: Ed25519PrivateKey",
    'private_key = "certs/server-2024.pem"',
    "SECRET=projects/123456/secrets/db/versions/1",
    '"@octokit/auth-token": "5.1.1-beta.2"',
    "API_KEY=test-api-key-123",
    "CACHE_KEY=" + noise(32),
    'passphrase: "enter your passphrase"',
    "http://localhost:8080?email=a@example.com",
    "tls.crt: " + base64.b64encode(b"-----BEGIN CERTIFICATE-----" + noise(64).encode()).decode(),
    "PWD=/home/app1/project",
    "oauth_token = fixture.V3Token(methods=['oauth1'])",
    'password="\\u2163\\u2164"',
    "function derive(password: Uint8Array, salt: Uint8Array)",
    "NEED_PASSWORD: Flags = 16384i32;",
    'the "password" or "implicit" grant',
    "DB_PASSWORD=str(settings.get(name1))",
    "secret_key_base: #{SecureRandom.hex(64)}",
    "Authorization: Basic " + encoded("username:password"),
    "Password: &v1alpha1.Secret{",
    '"password": "Wachtwoord"',
    'password: "^(?=.*[A-Z]).{8,}$"',
    'access_token="a1b2c3d4e5f6"',
    "token_hash = " + noise(40),
    "primary_key=123e4567-e89b-12d3-a456-426614174000",
    "Cache restored from key: Linux-npm-" + noise(64, HEX),
    'sig := commit.Author{Name: "test"}',
    "// should pass: `order.Save()`",
    'password="testpass123"',
    'password: "S3cr3tP@ssw0rd!"',
    'token = "abcdef1234567890"',
    'def test_login(client):\n    client.login(password="peanuts7")',
    "postgresql://scott:tiger@localhost/app",
    'password: "Must have 8 characters"',
    'log("password=" + password + "&user2=a")',
    'ok ? "password" : "public1"',
    '"password": "pbkdf2_sha256$600000$' + noise(22) + '"',
    "{hexKey: hexPKCS8TestPKCS1Key, size: 1}",
    "git push -u origin stable/5.2.x:stable/5.2.x",
    "mkdir -p build2024/out && ssh -p 2222 box",
    "https://example.com/a/graph/badge.svg?token=" + noise(10),
    "Cookie: theme=dark; _ga=GA1.2." + noise(20),
    '{"key": "' + noise(32, HEX) + '"}',
    "publicKey = '" + noise(44) + "'",
    "datadog_commit = " + noise(40, HEX),
    "datadog_api = " + noise(36, HEX),
    "https://example.com/datadog/agent/commit/" + noise(40, HEX),
    "kind: ConfigMap\ndata:\n  colour: " + encoded("light blue"),
    "kind: Secret\ndata:\n  username: " + encoded("admin") + "\nmetadata:\n  name: database",
    noise(64) + "\n-----END CERTIFICATE-----",
    'footer = "-----END PRIVATE' + ' KEY-----"',
    "grep -- '-----BEGIN PRIVATE" + " KEY-----' *.pem",
    "-----BEGIN PUBLIC KEY-----\n" + noise(64) + "\n-----END PUBLIC KEY-----",
]
KEY_LINE = noise(64)
PRIVATE_KEY = f"-----BEGIN RSA PRIVATE{' '}KEY-----\n{KEY_LINE}\n{noise(20)}==\n-----END RSA PRIVATE{' '}KEY-----"


def encoded_key(kind):
    return encoded(PRIVATE_KEY.replace("RSA ", kind))


FOOTER = PRIVATE_KEY.splitlines()[-1]
STORED = encoded("tin kettle")
SECRETS = [
    *((token, token) for token in TOKENS),
    *((carrier.format(PASSWORD), PASSWORD) for carrier in CARRIERS),
    *((carrier.format(KEY_LINE), KEY_LINE) for carrier in LONG_CARRIERS),
    (f"{TOKENS[0]},{KEY_LINE[:40]}", KEY_LINE[:40]),
    ('passphrase = "tin kettle on ice"', "kettle"),
    *((key, key[40:]) for key in (encoded_key(kind) for kind in ["", "RSA ", "EC ", "OPENSSH "])),
    (f"\nDB_PASSWORD=a1&b2;{PASSWORD}", PASSWORD),
    (f"\npassword: a1b2c3;d4,{PASSWORD}", PASSWORD),
    (json.dumps({"password": f'a1b2c3"{PASSWORD}'}), PASSWORD),
    (f'password = "a1b2c3\'{PASSWORD}"', PASSWORD),
    (f"SECRET_KEY = '(#@!^{KEY_LINE}'", KEY_LINE),
    (f"\x1b[32m{TOKENS[5]}\x1b[0m", TOKENS[5]),
    (repr(f"name\t{TOKENS[0]}"), TOKENS[0]),
    (PRIVATE_KEY, KEY_LINE),
    (json.dumps({"key": PRIVATE_KEY}), KEY_LINE),
    (f"{KEY_LINE}\n{noise(64)}\n{FOOTER}", KEY_LINE),
    (f"    25\t{KEY_LINE}\n    26\t{noise(6)}==\n    27\t{FOOTER}", KEY_LINE),
    (json.dumps(f"{KEY_LINE}\n{noise(64)}\n{FOOTER}"), KEY_LINE),
    (f"MIIEow{'IBAAK'}{noise(53)}\n{KEY_LINE}", KEY_LINE),
    (f"Private-Lines: 2\n{noise(64)}\n{KEY_LINE}\nPrivate-MAC: 0", KEY_LINE),
    *(
        (f'password = "{password}"', password)
        for password in ["tin kettle on ice", "Bl4ck Kettle", "$k7!Rm#2xQ", "(k7&Rm^2xQ"]
    ),
    ("postgres://app:83920174@db/app", "83920174"),
    (f"Proxy: Basic {encoded('me:чайник')}", encoded("me:чайник")),
    ("\nDB_PASSWORD=Summer2024!", "Summer"),
    ('{"password": "swordfish"}', "swordfish"),
    (f"\nkind: Secret\ndata:\n  a: {encoded('admin')}\n  b: {STORED}", STORED),
    (f"\nitems:\n- apiVersion: v1\n  data:\n    b: {STORED}\n  kind: Secret", STORED),
    (f"\n     9\tkind: Secret\n    10\tdata:\n    11\t  b: {STORED}", STORED),
    (f"\nkind: Secret\nstringData:\n  b: {PASSWORD}", PASSWORD),
    *((json.dumps({"data": {"b": STORED}, "kind": "Secret"}, indent=indent), STORED) for indent in [None, 2]),
    *((f"URL: {url}", url[20:]) for url in [encoded(f"postgres://app:{PASSWORD}@db/app")]),
    *((f"Proxy: Basic {pair}", pair) for pair in [encoded("me:kettle7")]),
]


@pytest.fixture
def hooks():
    return Hooks([{"match": {"secret": True}, "deny": "A credential."}, {"on": "PostToolUse", "redact": True}])


@pytest.mark.parametrize(("text", "secret"), SECRETS, ids=range(len(SECRETS)))
def test_a_credential_is_found_masked_and_never_recorded(hooks, text, secret):
    assert hooks.check("Write", {"content": f"naïve {text}\nend"}).action == "deny"
    result = hooks.emit("PostToolUse", tool_name="Read", result={"lines": [f"naïve {text}\nend"]}).result["lines"][0]
    assert secret not in result
    assert result.startswith("naïve ") and "[REDACTED]" in result and result.endswith("\nend")
    assert secret not in json.dumps(hooks.log())
    assert hooks.check("Write", {"content": result}).action == "allow"


@pytest.mark.parametrize("text", INNOCENT, ids=range(len(INNOCENT)))
def test_what_only_looks_like_one_is_left(hooks, text):
    assert hooks.check("Write", {"content": text}).action == "allow", text
    assert hooks.emit("PostToolUse", tool_name="Read", result=text).result is None


def test_the_name_of_a_field_counts():
    hooks = Hooks([{"match": {"args": {"login.password": {"is_secret": True}}}, "deny": "No."}])
    assert not hooks.check("t", {"login": {"password": PASSWORD}})
    assert not hooks.check("t", {"login": {"password": "admin123"}})
    assert hooks.check("t", {"login": {"password": "$PASSWORD", "note": TOKENS[0]}})


@pytest.mark.parametrize(
    "args",
    [
        {"argv": ["mysql", "--password", PASSWORD]},
        {"argv": ["curl", "-u", f"admin:{PASSWORD}"]},
        {"cookie": f"sid={PASSWORD * 2}"},
        {"env": [{"name": "DB_PASSWORD", "value": PASSWORD}]},
        {"headers": {"Authorization": f"Token {PASSWORD * 2}"}},
    ],
)
def test_so_does_a_name_beside_the_value(args):
    hooks = Hooks([{"match": {"secret": True}, "ask": "Wait."}])
    assert hooks.check("t", args).action == "ask"
    assert PASSWORD not in json.dumps([hooks.pending(), hooks.log()])


def test_a_reason_never_repeats_the_secret():
    rules = [{"match": {"command": "curl"}, "ask": "Wait."}, {"match": {"pattern": "gh._.{12}"}, "ask": "Wait."}]
    hooks = Hooks([*rules, {"run": "cat >&2; exit 2"}])
    verdict = hooks.check("Bash", {"command": f"curl -H 'X-Key: {TOKENS[2]}' example.com"}).to_dict()
    del verdict["args"]
    assert "X-Key" in verdict["reason"]
    assert TOKENS[2][4:14] not in json.dumps([verdict, hooks.log()])


CLASSES = {
    "<uuid>": "<hex>{8}-<hex>{4}-<hex>{4}-<hex>{4}-<hex>{12}",
    "<digit>": "[0-9]",
    "<hex>": "[0-9a-f]",
    "<lower>": "[a-z0-9]",
    "<upper>": "[A-Z0-9]",
    "<alnum>": "[A-Za-z0-9]",
    "<word>": "[A-Za-z0-9_-]",
    "<b64>": "[A-Za-z0-9+/_-]",
}


def draw(pattern, chance):
    """A random text that a row's pattern matches."""
    for name, written in CLASSES.items():
        pattern = pattern.replace(name, written)
    pattern = re.sub(r"\(\?:(\[[^]]*\])\|[^()]*\)(?=\{)", r"\1", pattern)
    repeat = r"(?:\{(\d+),?\d*\}|([?*+]))?"

    def count(part):
        return int(part[2]) if part[2] else 8 if part[3] == "+" else 1

    pattern = re.sub(r"\(\?:([^()]*)\)" + repeat, lambda part: part[1].split("|")[0] * count(part), pattern)
    parts = re.finditer(r"(\[[^]]*\]|\\?.)" + repeat, chance.choice(pattern.split("|")))
    return "".join("".join(chance.choices(re.findall(part[1], string.printable), k=count(part))) for part in parts)


def formats():
    table = Path(__file__).parents[2] / "core/src/matching/secret/formats.txt"
    for line in table.read_text().splitlines():
        if line.startswith("["):
            section = line
        elif line and not line.startswith("#"):
            yield section, *line.split()[:2]


def example(section, key, pattern, chance):
    """A text with a token in a row's format, and that text once it is masked."""
    before = {"[name]": f"{key}_api = "}.get(section, "Use ")
    token = (key if section == "[prefix]" else "") + draw(pattern, chance)
    return f"{before}{token} now", f"{before}[REDACTED] now"


def test_each_format_in_the_table_is_masked_whole(hooks):
    examples = [example(*row, random.Random(row[1])) for row in formats()]
    assert len(examples) > 400
    for text, masked in examples:
        assert hooks.emit("PostToolUse", tool_name="Read", result=text).result == masked, text


def test_a_field_of_cookies_is_masked(hooks):
    result = hooks.emit("PostToolUse", tool_name="Fetch", result={"Set-Cookie": [f"sid={KEY_LINE}; Path=/"]}).result
    assert result == {"Set-Cookie": ["sid=[REDACTED]; Path=/"]}


@pytest.mark.parametrize(
    "piece",
    [
        "pwd=a1",
        "key ",
        "sk-q7Zx-",
        "eyJ-",
        "cookie=a;",
        "kind: Secret\ndata:\n",
        FOOTER,
        f"Private-Lines: 2\n{KEY_LINE}",
    ],
    ids=range(8),
)
def test_time_is_linear_in_text_that_repeats_a_mark(hooks, piece):
    def seconds(size):
        start = time.process_time()
        hooks.emit("PostToolUse", tool_name="Read", result=piece * (size // len(piece)))
        return time.process_time() - start

    assert seconds(80_000) < 24 * seconds(10_000) + 0.1
