"""Further made-up, model-labelled cases, written after the scan. Never tune the scan on them.

The notation is that of tests/safety/credential_cases.py.
"""

CREDENTIALS = r"""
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
"""

HARMLESS = r"""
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
"""
