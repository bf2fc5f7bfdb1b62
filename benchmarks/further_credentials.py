"""Further made-up, model-labelled cases, some of which the scan gets wrong.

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
mysql -h db.internal -u app -p«:Tr0ub4dor&3x» orders
mysqldump --user=root --password=«:sunflower42» shop > dump.sql
PGPASSWORD=«:kettle-Blue-91» psql -h 10.0.4.2 -U deploy
psql "host=db user=app password=«:Wint3rIsHere» dbname=prod"
redis-cli -h cache -a «:r3d1sPr0d!» ping
mongosh -u admin -p «:M0ngoMaster9» --authenticationDatabase admin
sshpass -p '«:orange!Tiger7»' ssh ops@bastion
curl -u deploy:«:h7Gk29sLq0» https://nexus.corp.io/repo
curl --user 'ci:«:Zx81!spectrum»' https://jenkins.corp.io/job/x
docker login -u bot -p «:Qm4rT9vXw2Lp» registry.corp.io
sqlcmd -S sql01 -U sa -P '«:Str0ng#Sql2019»'
sqlplus scott/«:T1gerLily88»@orcl
ldapsearch -x -D cn=admin,dc=corp -w «:Ld4pAdm1n» -b dc=corp
keytool -list -keystore release.jks -storepass «:andr0idRel3ase»
openssl pkcs12 -in cert.p12 -passin pass:«:Cert1f1cate!» -out c.pem
az login --service-principal -u 1234 -p «:k8Q~x7Vb2Lm9.Rt4Yw» --tenant corp
rabbitmqctl add_user worker «:bunnyH0p2024»
htpasswd -b .htpasswd alice «:W0nderl4nd»
smbclient //files/share -U 'bob%«:Summer2024!»'
unzip -P «:z1pMeUp99» backup.zip
vault login «:s.Xk29fLq8Zp3Rw7Tn5Vb1Mc4D»
kubectl create secret generic db --from-literal=password=«:pl4typusRun»
helm install pg bitnami/postgresql --set auth.postgresPassword=«:Gr33nApple5»
npm config set //registry.corp.io/:_authToken «h32»
aws configure set aws_secret_access_key «:q7Lm2Xv9Rt4Yw8Zp3Nk6Bc1Df5Gh0Js+Ae/Ui2Ox»
gh secret set DEPLOY_KEY --body «a20»
mosquitto_pub -h broker -u sensor -P «:mqttS3ns0r» -t a
ipmitool -H 10.1.1.9 -U ADMIN -P «:Bmc!9981x» power status
export STRIPE_WEBHOOK_SECRET=«h32»
DB_PASS=«:correcthorse77»
SECRET_KEY = '«:k2#v9x!m4q@z7w$b1n8r5t0y3u6i»'
const apiKey = "«a20»";
password: str = "«:Marmalade#12»"
spring.datasource.password=«:Spr1ngB00t!»
private static final String DB_PWD = "«:j4vaRocks2020»";
client_secret: «:Zk3_9fLq-8Zp3Rw7Tn5Vb1Mc»
$db['password'] = '«:phpMy4dmin!»';
os.environ["SMTP_PASSWORD"] = "«:mailM4n2023»"
conn = connect(host="db", user="etl", passwd="«:etlN1ghtly»")
requests.get(url, auth=("svc", "«:Pa55ingThru»"))
smtp.login("alerts@corp.io", "«:xkqj wmzp vbnr tlfd»")
CREATE USER report WITH PASSWORD '«:r3portsOnly»';
ALTER USER 'root'@'localhost' IDENTIFIED BY '«:R00tB33r!»';
CREATE LOGIN app WITH PASSWORD = N'«:Blu3Moon#4»';
ALTER USER hr IDENTIFIED BY «:hrSecure2021»;
SET PASSWORD FOR 'bob'@'%' = '«:b0bTheBuild3r»';
postgres://app:«:velvet9Thunder»@db.corp.io:5432/app
amqps://worker:«:p%40ssRabb1t»@mq.corp.io/vhost
redis://:«:c4cheMoney»@cache:6379/0
jdbc:mysql://db:3306/app?user=app&password=«:jdbcL0gin»
https://api.weather.io/v1/now?appid=«h32»
Server=sql01;Database=hr;User Id=sa;Pwd=«:N0rthw1nd!»;
app:«:g0pherHole»@tcp(db:3306)/orders
Authorization: Bearer «a24»
curl -H 'X-Api-Key: «h32»' https://x.corp.io
Authorization: Basic «:ZGVwbG95Omg3R2syOXNMcTA=»
PRIVATE-TOKEN: «a20»
Cookie: sessionid=«:k3j9x7m2q8w4z1v5b6n0c2r8t4y7u1i3»
machine git.corp.io login ci password «:n3trcSecret9»
requirepass «:F00baredAgain»
<password>«:m4venDepl0y»</password>
<add key="SmtpPassword" value="«:Outl00k!365»" />
db.corp.io:5432:app:deploy:«:pgP4ssFile»
- name: DB_PASSWORD⏎  value: «:kub3Secret77»
snmp-server community «:n3tM0nitor» RO
ENV ADMIN_PASSWORD «:d0ckerAdm1n»
The staging admin password is «:Giraffe!2024».
Log in to Grafana as admin / «:gr4fanaR0cks».
We rotated the DB password to «:Nimbus-2000x» last week.
Use «:Pineapple#88» as the password for the test VPN.
the wifi pw is «:cafeLatte2019»
The password for the reporting user on the replica is «:quartz7Falcon».
The API key for the sandbox is «h32».
creds for the jump box: ops / «:Jump3rCable!»
I changed the root password, it's now «:Bl4ckPepper»
The keystore's passphrase is "«:purple monkey dishwasher 9»".
fatal: unable to access 'https://ci:«:Gx7kP2mQ9zR4»@git.corp.io/app.git/': 403
error: Command '['mysql', '-uroot', '-p«:s3cretSauce9»', 'app']' returned non-zero exit status 1.
CalledProcessError: Command '['deploy', '--token', '«a19»']' failed
Invalid API key provided: «h32»
clickhouse-client --user etl --password «:Cl1ckH0use!»
influx -username admin -password '«:t1meSeries9»'
wget --http-password=«:Fetch3r!22» https://files.corp.io/a
cypher-shell -u neo4j -p «:gr4phNodes»
gpg --batch --passphrase «:Lant3rnFish» -d a.gpg
lftp -u deploy,«:ftpDr0p77» files.corp.io
twine upload -u ci -p «:Wh33lhouse» dist/*
MAIL_PASSWORD="«:Sprint2024!»"
adminPassword: «:Setup2025x»
cfg.Password = "«:g0Gopher!»"
:secret_key_base => "«h40»"
val token = "«a22»"
ALTER ROLE app WITH ENCRYPTED PASSWORD '«:El3phant!»';
mongodb+srv://app:«:atl4sShrug»@c0.ab1cd.mongodb.net/db
smtp://alerts:«:m41lRelay»@smtp.corp.io:587
X-Auth-Token: «a24»
bind_password = «:Dir3ctory#1»
wpa-psk «:h0meR0uter55»
My password's «:Tulip#2291» if you need it
The admin login for the NAS is admin:«:Syn0l0gy!»
They gave us «:Harb0urLight» for the SFTP password
The PIN for the signing token is «:48291736»
Command '['redis-cli', '-a', '«:r3d1sPr0d!»', 'ping']' timed out
+ curl -sf -H 'Authorization: token «h40»' https://git.corp.io
login failed for user sa with password «:Wr0ngH0rse!»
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
The password is argon2id hashed before it is stored.
Passwords must be at least 12 characters long.
The password is base64-encoded in the Secret, not encrypted.
Never log the Authorization: Bearer header.
The token is valid for 3600s, so refresh it early.
The API key is per-tenant, not per-user.
Set DB_PASSWORD in .env.local, never in .env.
password = os.environ["DB_PASSWORD"]
password: ${{ secrets.DB_PASSWORD }}
token = get_token(user)
api_key=settings.STRIPE_API_KEY
mysql -u root -p mydb
mysql -h db -P 3306 -u app -p
docker run -p 8080:80 nginx
mkdir -p build/output2
ssh -p 2222 deploy@host1
docker run -u 1000:1000 app
psql postgres://user:password@localhost/db
DATABASE_URL=postgres://app:${DB_PASS}@db/app
curl -H "Authorization: Bearer $TOKEN" https://api.corp.io
curl -u "$USER:$PASS" https://nexus.corp.io
CREATE USER app WITH PASSWORD :'pw';
ALTER USER app IDENTIFIED BY '<new password>';
The cache key is user:42:profile.
The primary key is order_id2, not id.
key: ubuntu-22.04-node18-${{ hashFiles('yarn.lock') }}
The signing key is Ed25519, and the old one was RSA-2048.
max_tokens=4096 truncates long answers.
The tokenizer is cl100k_base for these models.
token_type: Bearer
password_min_length: 12
PASSWORD_HASHERS = ["django.contrib.auth.hashers.Argon2PasswordHasher"]
password_encryption = scram-sha-256
secretName: tls-prod-2024
secretKeyRef:⏎  name: db-creds⏎  key: password
The secret is in 1Password under Staging.
The password is stored in AWS Secrets Manager at prod/db/main.
The password reset flow broke in v2.3.1.
Fixed the token refresh race in commit 3f9a1c7e5b2d4860af13c9e7d5b20486aa01bc23.
The GPG key ID is 4AEE18F83AFDEB23.
Pass --password-file /run/secrets/db instead of --password.
Use --token-ttl 24h for CI tokens.
private_key_path = ~/.ssh/id_ed25519
The idempotency key is a UUIDv4 made by the client.
Tests pass: 142/142 on py3.12.
The first pass is O(n2), the second pass is linear.
password: z.string().min(8)
password: Optional[str] = None
const token = await auth0.getTokenSilently();
PWD=/home/ci/build2 confuses the wrapper.
FATAL: password authentication failed for user "app2"
Access denied for user 'root'@'10.0.0.3' (using password: YES)
error: invalid token: ERR_JWT_EXPIRED
SyntaxError: Unexpected token 'u' in JSON at position 0
KeyError: 'api_key_v2'
The token is OAuth2-only; PATs are refused.
Our password policy is NIST-800-63B.
The secret is 32-byte random, rotated every 90d.
The key is AES-256-GCM wrapped by KMS.
api_key: YOUR_API_KEY_HERE
token: ghp_xxxxxxxxxxxxxxxxxxxx
password=******** is what the log shows.
autocomplete="new-password" stops Chrome filling it.
<input type="password" name="password2">
The design token is color-primary-500.
Sort key: 2024-01-15T10:00:00Z
ssh-keygen -t ed25519 -N "" -f key
redis-cli -a "$REDIS_PASSWORD" ping
The password field is varchar(255), too short for some hashes.
Login as admin / viewer roles behave differently.
passwordEncoder = new BCryptPasswordEncoder(12)
The CSRF token is X-CSRFToken in Django and X-XSRF-TOKEN in Angular.
The password is UTF-8 normalised with NFKC first.
secret = base64.b64decode(raw)
kms_key_id = alias/prod-s3-2023
git reflect assess --pass "security=no new input"
The password for the replica is managed by Terraform.
Use bcrypt4j as the password library.
We changed the password hash to PBKDF2-SHA256 in 2021.
AWS_ACCESS_KEY_ID=AKIAIOSFODNN7EXAMPLE is the docs' sample.
The password we use is stored in vault2.
The token, which is base64url, must not be padded.
args = ["--token", "$CI_TOKEN", "--retries", "3"]
fields = ["password", "password2", "email"]
The password I typed was rejected with HTTP401.
Run it as root with python3.12 installed.
Connect as postgres with sslmode=require.
jwt.decode(token, key, algorithms=["RS256"])
https://shop.corp.io/cart?code=SUMMER2024
snmpwalk -v2c -c public switch1
The secret is rotated by lambda-rotate-v2.
Password hashing takes 250ms at cost=12.
The API key provided: none
token_url = "https://login.corp.io/oauth2/v2.0/token"
The key used is sha256(user_id).
The passphrase is prompted for by pinentry-gtk2.
git -c credential.helper=store2 fetch
DB_PASSWORD: !vault |
password_reset_expires_in: 2h
The admin password is different in us-east-1.
Tokens are 40-hex strings.
Use --password-stdin, as -p shows up in ps.
secret_key = Fernet.generate_key()
The token is JWS-signed with kid=2024a.
The password is Windows-1252 encoded in the legacy table.
"""
