"""Further made-up, model-labelled cases, written after the scan. Never tune the scan on them.

The notation is that of tests/safety/credential_cases.py.
"""

CREDENTIALS = r"""
KEYCLOAK_ADMIN_PASSWORD=«:Realm!Keeper7»
ELASTIC_PASSWORD: «a20»
export DD_API_KEY=«h32»
AZURE_CLIENT_SECRET="«a12»~«a12».«a12»"
ALGOLIA_ADMIN_KEY=«h32»
LDAP_BIND_PW=«a12»
fly secrets set COOKIE_SECRET=«a32»
kubectl config set-credentials ci --token=«a48»
kubeadm join 192.0.2.1:6443 --token «l6».«l16»
gitlab-runner register --registration-token «a20»
ngrok config add-authtoken «a27»_«a21»
mongorestore --username bob --password '«:Restore#2023»'
mariadb -uapp -p'«:b1rchWood»' shop
nmcli dev wifi connect office password «:GuestWifi2025»
mc alias set store https://s3.internal admin «a24»
xfreerdp /u:bob /p:«:Desk!top42» /v:host
pip install --index-url https://ci:«a24»@pypi.internal/simple x
DATABASE_URL="mysql://shop:«:Sh0p_db_pw»@db.internal/shop"
rtsp://admin:«:Cam12345x»@camera.internal/stream
GET /v1/report?apikey=«a24»&format=csv
https://app.internal/reset?code=«a44»
X-Goog-Api-Key: «a39»
Authorization: ApiKey «b40»
req.Header.Set("X-Token", "«a32»")
CREATE ROLE etl LOGIN PASSWORD '«:Nightly-Load-3»';
CREATE USER r IDENTIFIED WITH sha256_password BY '«a14»';
AUTH default «a24»
psycopg2.connect(host="db", password="«:walrusTusk»")
jwt.sign(payload, "«a32»")
Password: "«:Oak&Acorn12»",
static let apiKey = "«a32»"
app.config["SECRET_KEY"] = "«h48»"
os.getenv("DB_PASSWORD", "«a14»")
<ClientSecret>«a32»</ClientSecret>
sasl.jaas.config=PlainLoginModule required username="app" password="«a16»";
enable secret «:C1scoSwitch»
ENV DB_PASS «:Thistle88»
The Jenkins password is «:bu1ldM@ster», ask before you change it
The password I set was «a12»
Use password «:Pelican_77» for the read replica
username: bob / password: «a10»
New token: «h40»
The client secret for the mobile app is «a40»
Connect as root with «:R00t!cellar»
Das Passwort ist «a12»
pcsk_«a6»_«a60»
CFPAT-«a43»
sk_«h48»
dop_v1_«h64»
nfp_«a36»
"""

HARMLESS = r"""
The password is NTLMv2 only on that share
The password is salted with 16 random bytes
The token is a UUIDv7
The token is SHA3-512 of the session
The secret is HKDF-SHA256 derived
The password is URL-encoded, so @ becomes %40
The password prompt hangs on Windows11
The password for the demo is printed at start-up
Reset the password in auth0-dashboard first
The token was revoked in INC-20431
The key is team_id+created_at
Token refresh broke in release-2024.11
password: SecretStr
password: { type: String, minlength: 8 }
password = request.form["password"]
password = Column(String(128))
token := r.Header.Get("X-Token")
secret = kms.decrypt(blob2)
apiKey = config.v2ApiKey
DB_PASSWORD=[your password]
DB_PASSWORD=$1
DB_PASSWORD_FILE=/run/secrets/pg16
API_TOKEN=abc123
API_KEY=test-key-123
SECRET_KEY=not-a-secret
PASSWORD_HASHERS=Argon2PasswordHasher
TOKENIZER_MODEL=gpt2-medium
OAUTH_SCOPES=repo,read:org
AUTH_DOMAIN=shop-2024.eu.auth0.com
tls-secret: wildcard-2025-tls
key_pair: deploy-key-2024
sort_key = "ORDER#2024-01-01"
token_endpoint_auth_method: client_secret_basic
gh auth login --with-token < token.txt
mysqladmin -u root -p status
sshpass -f ~/.pass2 ssh host
psql -U postgres -p 5432
git push -u origin fix/login2
ftp://anonymous:anonymous@mirror
mysql://root:@localhost/test
https://${USER}:${PASS}@git.internal
Authorization: Bearer YOUR_JWT
Authorization: Bearer test-token
"password": "$argon2id$v=19$m=65536,t=3,p=4$c2FsdA$aGFzaA"
The job is job_«l26»
The token fix is in https://github.com/org/r/commit/«h40»
checksum = "«h64»"
The pod is auth-service-«l10»-«l5»
The invoice is in_«a24»
The secret scanner flagged TestS3AccessKeyRotationV4Signer
"""
