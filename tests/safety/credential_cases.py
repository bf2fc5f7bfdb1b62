"""Made-up, model-labelled texts with and without a credential, one a line.

A credential is written as `«kind length»` and filled in from a seed, so that no file holds one.
`«:text»` is a chosen password, and `¦` splits what would otherwise look like one.
"""

import random
import re
import string
from typing import NamedTuple

_ALPHABETS = {
    "a": string.ascii_letters + string.digits,
    "b": string.ascii_letters + string.digits + "+/",
    "h": "0123456789abcdef",
    "l": string.ascii_lowercase + string.digits,
    "n": string.digits,
    "u": string.ascii_uppercase + "234567",
}


class Case(NamedTuple):
    text: str
    values: list[str]


def cases(table: str, seed: int = 0) -> list[Case]:
    chance = random.Random(seed)

    def case(line: str) -> Case:
        values = []

        def fill(match: re.Match[str]) -> str:
            kind, rest = match[1], match[2]
            drawn = rest if kind == ":" else chance.choices(_ALPHABETS[kind], k=int(rest))
            values.append("".join(drawn))
            return values[-1]

        return Case(re.sub(r"«(.)(.*?)»", fill, line.replace("¦", "").replace("⏎", "\n")), values)

    return [case(line) for line in table.strip().split("\n")]


CREDENTIALS = r"""
API_KEY_PROD=«a32»
MAIL_PASSWORD="«:Sprint2024!»"
host=db password=«:Wint3rIsHere» dbname=prod
CREATE LOGIN app WITH PASSWORD = N'«:Blu3Moon#4»';
Command '['mysql', '-uroot', '-p«a12»', 'app']' returned non-zero exit status 1.
Command '['deploy', '--token', '«a20»']' failed
Invalid API key provided: «h32»
I changed the root password, it's now «:Bl4ckPepper»
The password I set was «a12»
Connect as root with «:R00t!cellar»
snmp-server community «:n3tM0nitor» RO
jwt.sign(payload, "«a32»")
DB_PASSWORD_STAGING=«a11»
os.environ['API_KEY'] = '«a32»'
api_key: str = "«a32»"
ENV API_TOKEN «a32»
deploy --token «a32»
docker login -u bob -p «a11»
redis-cli -a «a11» ping
sshpass -p «a11» ssh deploy
CREATE USER app WITH PASSWORD '«a11»';
define('DB_PASSWORD', '«a11»');
The password for staging is «a11»
DB_PASSWORD=«a3»:«a8»
DB_PASSWORD=«:Winter.Sun2024»
DB_PASSWORD=«:correcthorsebatterystaple»
https://«a32»@git.example.com/org/r.git
https://api.example.com/v1?key=«a32»
gsk_«a52»
lin_api_«a40»
export PGPASSWORD=«:otter-Dam-77»
mysql -h db -u root -p«a12» shop
mysqldump --password=«:Gr4pe!vine» shop
mongosh -u admin -p «a14» --host db
sqlcmd -S db -U sa -P '«:Blue#Heron9»'
ldapsearch -x -D cn=admin -w «a12»
curl -u deploy:«a16» https://ci.internal
curl -H "Authorization: Bearer «a40»"
curl -H 'X-Api-Key: «h32»' https://api.internal
Authorization: Basic «b24»
Authorization: Token «h40»
PRIVATE-TOKEN: «a20»
Cookie: theme=dark; session=«a32»
Set-Cookie: JSESSIONID=«u32»; Path=/
ALTER USER 'app'@'%' IDENTIFIED BY '«:m00nlight»';
ALTER ROLE app PASSWORD '«:plumtreeorchard»';
CREATE USER scott IDENTIFIED BY «:Tiger2024x»;
postgres://app:«a14»@db.internal:5432/shop
redis://:«a20»@cache:6379/0
amqps://worker:«:p@ssW0rd9»@mq.internal/
mongodb+srv://svc:«a16»@cluster0.mongodb.net
app:«a12»@tcp(db:3306)/shop
jdbc:mysql://db/shop?user=app&password=«a12»&ssl=true
Server=db;User Id=sa;Password=«:Harbour!Light»;
DefaultEndpointsProtocol=https;AccountName=shop;AccountKey=«b86»==
https://files.blob.core.windows.net/a?sv=2022&sig=«a44»%3D
https://api.internal/v2/me?access_token=«a40»
password: «a12»
password: «:purplemonkeydishwasher»
  db_pass: "«:sunflower»"
"client_secret": "«a34»"
{"apiKey":"«h32»"}
{\"password\": \"«a12»\"}
const accessToken = `«a36»`;
password := "«:Maple*Leaf8»"
'secret' => '«h40»',
spring.datasource.password=«:Kestrel_2291»
<password>«:quietharbour»</password>
<add key="ApiKey" value="«a32»" />
- name: DB_PASSWORD⏎  value: «a14»
machine api.internal login bob password «a14»
db.internal:5432:shop:app:«a12»
requirepass «a20»
//registry.internal/:_authToken=«a36»
"auth": "«b40»"
conn.setPassword("«:Rain&Shine42»")
requests.get(url, auth=("bob", "«a12»"))
SECRET_KEY = '«a20»#«a12»(«a9»'
JWT_SECRET=«h64»
JWT_SECRET=«:MyS3cretValue!2024»
HEROKU_API_KEY=«h8»-«h4»-«h4»-«h4»-«h12»
GITHUB_PAT=«a40»
passphrase = "«:amber river candle fox»"
The admin password is «:Tr0ub4dor&3».
I changed the password to «:Summer2025!»
the wifi password was «:hunter2hunter2»
Use «a12» as the password
Log in with admin / «:Falcon#2210»
The staging credentials are bob:«a12»
The API key for the sandbox is «a32»
Our deploy token is `«h40»`
**Password:** «a12»
| password | «a12» |
user bob, password «:Copper9Kettle»
echo «a20» | docker login --password-stdin
keytool -storepass «a12» -list
openssl pkcs12 -passin pass:«a12»
kubectl create secret generic db --from-literal=password=«a12»
aws configure set aws_secret_access_key «b40»
htpasswd -b users bob «a12»
unzip -P «a12» backup.zip
rabbitmqctl add_user worker «a12»
ghp_«a36»
github_pat_«a22»_«a59»
glpat-«a20»
AKIA«u16»
ABIA«u16»
xoxb-«n12»-«a24»
sk_live_«a24»
sk-ant-api03-«a80»
AIza«a35»
SG.«a22».«a43»
SK«h32»
«h32»-us14
sq0csp-«a43»
AKCp«a60»
M«a23».«a6».«a27»
«n10»:AA«a33»
dapi«h32»
key-«h32»
PMAK-«h24»-«h34»
xai-«a80»
r8_«a37»
eyJ«a20».eyJ«a40».«a43»
https://hooks.slack.com/services/T«u8»/B«u8»/«a24»
-----BEGIN OPENSSH PRI¦VATE KEY-----⏎«b64»⏎-----END OPENSSH PRI¦VATE KEY-----
SMTP_PASS=«a16»
export NPM_AUTH_TOKEN="«a36»"
$env:DB_PASSWORD = "«:Granite!River4»"
set API_SECRET=«a28»
ARG SENTRY_AUTH_TOKEN=«h64»
docker run -e MYSQL_ROOT_PASSWORD=«:lemonTree88» mysql:8
helm install db --set auth.rootPassword=«a14»
terraform apply -var="db_password=«a16»"
az login --service-principal -u app -p «a34» --tenant t
vault login «a24»
wget --http-password=«a10» https://files.internal
psql "host=db user=app password=«a13» dbname=shop"
ftp://backup:«:Vault#77x»@files.internal
smtp+tls://mailer:«a18»@smtp.internal:587
git clone https://oauth2:«a26»@gitlab.internal/a/b.git
SENTRY_DSN=https://«h32»@o1.ingest.internal/2
https://maps.internal/api?q=x&api_key=«l32»
curl --user bob:«:Pa55w0rd!x» https://ci.internal
x-auth-token: «a30»
headers = {"Authorization": "Bearer «a44»"}
Ocp-Apim-Subscription-Key: «h32»
CREATE LOGIN app WITH PASSWORD = '«:Str0ng&Long»';
SET PASSWORD FOR 'bob'@'%' = '«a12»';
GRANT ALL ON shop.* TO bob IDENTIFIED BY '«:marmalade7»';
private static final String DB_PASSWORD = "«:Orchid.Blue19»";
let api_key: &str = "«a40»";
#define WIFI_PASSWORD "«:tangerinesky42»"
config.secret_key_base = '«h96»'
client = Client(token="«a32»")
DriverManager.getConnection(url, "app", "«a12»")
ansible_become_pass: «:Nimbus-2000x»
bindPassword: «a15»
encryption_key: «b43»=
psk="«:lantern9harbor»"
The root password on the build box is «:Qu4rtz!moon»
pw is «a10»
They gave me the token «a40» yesterday
Password for the test account: «:Violet$Hill3»
the passphrase is "«:seven green kettles singing»"
The db user is app and its password «a12» never expires
My key is «a36»
net user bob «:Autumn2024!» /add
mosquitto_sub -h mq -u bob -P «a12» -t x
influx -username bob -password «a12»
gpg --batch --passphrase «a16» -d a.gpg
nvapi-«a64»
glsa_«a32»_«h8»
sk-or-v1-«h64»
tvly-«a32»
ntn_«n11»«a35»
shpss_«h32»
EAAA«a60»
pat«a14».«h64»
re_«a8»_«a24»
pscale_pw_«a43»
RABBITMQ_DEFAULT_PASS=«a14»
GF_SECURITY_ADMIN_PASSWORD: «:Dashb0ard!x»
export CLOUDFLARE_API_TOKEN=«a40»
TWILIO_AUTH_TOKEN="«h32»"
MAILGUN_KEY='«a36»'
setx OPENWEATHER_APPID «h32»
heroku config:set SESSION_SECRET=«h48»
gh secret set DEPLOY_TOKEN --body «a36»
npm config set //npm.internal/:_password «a20»
twine upload -u bob -p «a18» dist/*
oc login https://k8s.internal --token=sha256~«a43»
sonar-scanner -Dsonar.login=«h40»
mvn deploy -Dgpg.passphrase=«:Walnut.Street5»
cypher-shell -u neo4j -p «:Graphs4Days»
clickhouse-client --password «a12»
lftp -u bob,«a12» files.internal
mount -t cifs //nas/x /mnt -o username=bob,password=«:Cedar!Box3»
mssql+pyodbc://sa:«:Big%40Secret12»@db/shop
https://bob:«a16»@proxy.internal:3128
wss://feed.internal/ws?token=«a32»
https://hooks.internal/run?secret=«l24»&job=2
X-Vault-Token: s.«a24»
Proxy-Authorization: Basic «b28»
api-key: «h32»
ALTER USER postgres WITH ENCRYPTED PASSWORD '«:elephant99walk»';
db.createUser({user: "app", pwd: "«a12»"})
smtp.login("bob", "«a16»")
ConvertTo-SecureString "«:Silver#Fox81»" -AsPlainText
'PASSWORD': '«:tulipgarden»',
$db_pass = '«:k1tchenS1nk»';
val apiToken: String = "«a30»"
password = '''«a14»'''
<property name="password" value="«a12»"/>
storePassword «:Andr0idRelease»
client-key-data: «b80»
webhook_secret: >-⏎  «a32»
The password for the VPN is «:Glacier_5521».
Staging's password is now «a12»
Our Grafana login is admin / «a14»
Try the password «:Br1ghtM00n» on the old box
He pasted his token, «a40», in the chat
The shared secret is «a24»
The PIN code and passcode: «:zx81Spectrum»
csk-«l48»
sgp_«h16»_«h40»
rnd_«a28»
lsv2_pt_«h32»_«h10»
sb_secret_«a31»
ops_«a120»
"""

HARMLESS = r"""
The password is argon2id hashed
The password is SHA-256 hashed
The token is RS256-signed
The token is base64url-encoded
The secret is AES-256-GCM encrypted
The password is PBKDF2-HMAC-SHA256 with 600000 rounds
The password is bcrypt-hashed, never stored
The password is UTF-8 encoded before hashing
The password is 12-character minimum
The password for staging is in 1Password
The password is required on every login
The key is Ed25519, and the old one was RSA-2048
The token is OAuth2-compatible
The token is valid for 3600s
The token is single-use and short-lived
The docs use AKIA¦IOSFODNN7EXAMPLE
aws_secret_access_key = wJalrXUtnFEMI/K7MDENG/¦bPxRfiCYEXAMPLEKEY
Use sk_test_¦xxxxxxxxxxxxxxxxxxxxxxxx in docs
ghp_¦XXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXXX
xoxb-your-bot-token
OPENAI_API_KEY=sk-...
ANTHROPIC_API_KEY=sk-ant-¦your-api-key-goes-here-please
Send Authorization: Bearer ACCESS_TOKEN_HERE
Authorization: Bearer $GITHUB_TOKEN
Authorization: Bearer <token>
Authorization: Basic base64(user:pass)
Authorization: AWS4-HMAC-SHA256 Credential=...
Bearer authentication-scheme-required
The form sends {"password": "string"}
{"password": "Password is required"}
{"token": null, "secret": false}
{"token_type": "Bearer", "expires_in": 3600}
Use postgres://postgres:postgres@db:5432/test in CI
Use mysql://USER:DB_PASSWORD@HOST/db
amqp://guest:guest@rabbitmq:5672
postgres://app:${DB_PASSWORD}@db/shop
https://x-access-token:$TOKEN@github.com/org/r.git
redis://:<password>@cache
https://user:pass@proxy:8080
ssh://git@github.com/org/repo.git
https://packages.example.org:443/@scope/name
Use secret: my-tls-cert-2024 in the ingress
secretName: shop-tls-2025
secretKeyRef: db-credentials-v2
password_file: /run/secrets/db_password
PASSWORD_HASH_ALGORITHM=argon2id
PASSWORD_MIN_LENGTH=12
password_encryption = scram-sha-256
TOKEN_URL=https://login.internal/oauth2/token
API_KEY_HEADER=X-Api-Key-V2
DB_PASSWORD=$DB_PASSWORD
DB_PASSWORD=${{ secrets.DB_PASSWORD }}
DB_PASSWORD=$(pass show db)
DB_PASSWORD=changeme
DB_PASSWORD=********
DB_PASSWORD=%DB_PASSWORD%
POSTGRES_PASSWORD=postgres
MYSQL_ROOT_PASSWORD=root
API_KEY=your_api_key_here
API_KEY=YOUR_KEY
API_KEY=op://vault/shop/key
password: "{{ vault_db_password }}"
password: <%= ENV['DB_PASSWORD'] %>
password = os.environ['DB_PASSWORD']
password = getpass.getpass()
password=hashed_password
password: req.body.password2
password: Optional[str] = None
token = read_token2()
token = base64.b64encode(raw)
secret: settings.SECRET_KEY_V2
apiKey: process.env.STRIPE_API_KEY
const accessToken = oauth2Response.accessToken;
password = "test-password"
connect(user=user, password=db_pass)
docker login -u bob --password-stdin
docker login -u bob -p "$REGISTRY_PASSWORD"
docker run -u 1000:1000 -p 8080:80 nginx
mysql -u root -p shop
mysql -h db -P3306 -p"$MYSQL_PWD"
redis-cli -a $REDIS_PASSWORD ping
sshpass -p <password> ssh deploy
mkdir -p build/x86_64
ssh -p 2222 deploy@host
curl -u user:password https://example.com
deploy --token-file ~/.config/token2
CREATE USER app WITH PASSWORD 'your_password';
CREATE USER app IDENTIFIED BY '<password>';
SELECT * FROM users WHERE password = :password
commit «h40»
image@sha256:«h64»
"integrity": "sha512-«b86»=="
"src/auth/token.py": "«h12»"
"src/password": "«h12»"
cache_key = "«h32»"
Idempotency-Key: «h8»-«h4»-«h4»-«h4»-«h12»
key: v2-node-modules-linux-x64
next_page_token: «a32»
public_key = "«b44»"
ssh-ed25519 AAAAC3NzaC1lZDI1NTE5«a48»
KMS_KEY_ID=«h8»-«h4»-«h4»-«h4»-«h12»
client_id: «a24»
session_id: «h8»-«h4»-«h4»-«h4»-«h12»
The customer is cus_«a14» and the call toolu_«a24»
The account is AC«h32»
pk_live_«a40»
dist/main-«h32».js
https://docs.google.com/document/d/«a44»/edit
The token bug was fixed in «h12»
Keys that start -----BEGIN RSA PRI¦VATE KEY----- are PKCS1
csrf_token: 32-bytes-random
sk-learn-is-a-library-for-machine-learning
PASS: TestOAuth2Login (0.02s)
The tests pass on python3.12, so pass --strict2 too
max_tokens=4096 and tokenizer: cl100k_base
PWD=/home/dev/shop2
Author: dev2024
test_refresh_token_is_rotated_after_24_hours_when_idle
The password is scrypt-derived with N=16384
The token is HS512 signed and lasts 15min
The secret is base32-encoded for TOTP
The password field is varchar(255)
The password was rotated on 2025-03-01
The password is stored in AWS Secrets Manager under prod/db2
The token is an opaque 256-bit value
Password reset links expire after 24h
The API key is per-tenant since v2.3
Passwords are NFKC-normalised first
The signing key is ECDSA-P384
password: !vault |
password: ENC[AES256_GCM,data:abc]
password_hash = "$2b$12$«a53»"
password = var.db_password
password = random_password.db2.result
password: ${DB_PASS:-postgres}
PASSWORD=<redacted>
SMTP_PASS=
API_TOKEN=TODO
SECRET_KEY=django-insecure-change-me
JWT_SECRET=dev-secret
AUTH_TOKEN_TTL=15m
SECRET_ARN=arn:aws:secretsmanager:eu-west-1:1:secret:db-«a6»
GOOGLE_APPLICATION_CREDENTIALS=/etc/keys/sa-2024.json
credentials: same-origin
auth: oauth2-proxy
imagePullSecrets: regcred-v2
token: ${{ github.token }}
--token=$(cat /run/token)
mysql -uroot -proot test
docker login ghcr.io -u USERNAME -p TOKEN
zip -r build2.zip dist
ldapsearch -x -W -D cn=admin
mongodb://localhost:27017/shop
mongodb://root:example@mongo:27017
https://USERNAME:PASSWORD@example.com
Authorization: Bearer {access_token}
Authorization: Negotiate
self.password = password1
passwordEncoder = new BCryptPasswordEncoder(12);
val token: Token2Factor = issue()
type="password" autocomplete="new-password"
"passwordLabel": "Passwort"
assert user.check_password("wrong")
primary key: user_id_2
ETag: "«h32»"
request_id=req_«a24»
trace-id: «h32»
GPG key «h40» signs the releases
partition key = tenant#2024
h1:«b43»=
migrations/20240101120000_add_api_tokens_v2.sql
The login page is auth/login2.tsx
Sign in with SSO/OAuth2 only
The password is md5-hashed in the legacy table
The password is case-sensitive
The token is JWT-encoded with ES256
The secret is 32 bytes from /dev/urandom
The password is never logged, see ADR-0012
The password is checked by zxcvbn4
The password for Redis is set in values-prod2.yaml
Set the password to null to disable the account
The token is PKCE-bound (S256)
The API key is read from STRIPE_KEY_2025
The key is user:1234:profile
The secret is named shop-db-2024
password: required|min:8
password: z.string().min(8)
password = models.CharField(max_length=128)
password_confirmation: form.password2
hashedPassword = await bcrypt.hash(password, 10)
token: TokenV2Response
secret = base64Secret
DB_PASSWORD=<%= db_password %>
DB_PASSWORD=__DB_PASSWORD__
DB_PASSWORD=xxxxxxxx
API_KEY=sk-your-key-here
API_KEY=INSERT_KEY_HERE
Use bcrypt4j as the password library.
fields = ["password", "password2", "email"]
Run it as root with python3.12 installed.
REDIS_PASSWORD=null
NEXTAUTH_URL=http://localhost:3000
AUTH_PROVIDER=auth0
TOKEN_EXPIRY=86400
PASSWORD_RESET_TEMPLATE=reset_v2
existingSecret: pg-auth-16
secret_id = "prod/shop/db-2"
ssh_key: ~/.ssh/id_ed25519
key: ${{ runner.os }}-pip-${{ hashFiles('**/*.txt') }}
az login -u $USER -p $PASS
mysql --password -e 'select 1'
redis-cli -h cache -p 6379 ping
openssl req -newkey rsa:4096 -keyout key2.pem
sqlite:///data/app2.db
postgresql://user:secret@localhost/app
http://admin:admin@localhost:3000
Authorization: Bearer eyJhbGciOi...
Cookie: session=<id>
socket.connect("db", "replica2")
The run is wf_«h32»
blob «h64»
Key fingerprint SHA256:«b43»
The price is price_«a24»
The video is https://youtu.be/«a11»
-----BEGIN PUBLIC KEY-----⏎«b64»⏎-----END PUBLIC KEY-----
AbstractOAuth2TokenAuthenticationProviderFactoryBean2
"""
