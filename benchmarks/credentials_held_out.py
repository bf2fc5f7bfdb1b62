"""Further made-up, model-labelled cases, written after the scan. Never tune the scan on them.

The notation is that of tests/safety/credential_cases.py.
"""

CREDENTIALS = r"""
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
fw_«a24»
lsv2_pt_«h32»_«h10»
sb_secret_«a31»
ops_«a120»
"""

HARMLESS = r"""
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
