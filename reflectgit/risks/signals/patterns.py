"""The built-in signals: for each, the ways in which the common languages spell it."""

from typing import Literal, NamedTuple, get_args

from reflectgit.store.settings import SignalName

Language = Literal[
    "python", "js", "go", "java", "ruby", "php", "csharp", "rust", "c", "shell", "sql", "yaml",
    "terraform", "json",
]  # fmt: skip
# Where a match must stand to count. `context.py` has the test for each.
Context = Literal[
    "code", "setting", "command", "statement", "built command", "shell option", "filled string",
    "built query",
]  # fmt: skip


class Pattern(NamedTuple):
    """One spelling of a signal, which is compiled only if one of its `clues` is near a changed line."""

    clues: str  # in lower case, with `|` between them
    regex: str
    languages: tuple[Language, ...] = ()  # empty for all
    context: Context = "code"
    needs: str = ""  # a pattern that must be somewhere in the file


_IS = r"""["'\]]{0,2}\s*(?::=|=>|[:=(,])\s*["']?"""
_ON = rf"{_IS}(?i:true|yes|on|1)\b"
_OFF = rf"{_IS}(?i:false|no|off|0)\b"
_WORDS = r"(?:[^\n;|&]|\\\n){0,200}?"  # more words of the same command
_GAP = r"""[\s"',]"""  # between two words of a command, which may be items of a list
_TABLE = r"""[\w.`"\[\]{}$#%\\]++"""
_END = r"""\s*(?:;|\\?["'`]|\Z)"""
_KEPT_FOLDER = (
    r"(?:/\*?|~/?|\$HOME/?"
    r"|/(?:data|srv|home|mnt|backups?|var/(?:www|backups|data|lib/(?!apt|dpkg)\w+))\b[\w/.*-]*)"
)
_SCRIPTS: tuple[Language, ...] = ("shell", "yaml")
_SETTINGS: tuple[Language, ...] = ("shell", "yaml", "terraform", "json")
_PROGRAMS = tuple(each for each in get_args(Language) if each not in (*_SETTINGS, "sql"))

_CERTIFICATES = (
    Pattern("verify", rf"\bverify{_OFF}", ("python", "ruby", "php", "yaml"),
         needs=r"(?i)request|http|session|client|url|boto|ssl|tls"),
    Pattern("verif|check_hostname|cert|ssl|rejectunauth|reject_unauth",
         r"(?i)\b(?:verify_?(?:ssl|tls|certs?|peer(?:_name)?|host(?:name)?)|(?:\w+_)?(?:ssl"
         r"|tls)[_.-]?verify\w*"
         r"|check_hostname|validate_?cert\w*|strict[_-]?ssl|(?:node_tls_)?reject_?unauthorized"
         rf"|pythonhttpsverify){_OFF}"),
    Pattern("insecure|skip|no_verify|invalid|trustserver|ignorehttps|ignore_https",
         r"(?i)\b(?:insecure[_-]?skip[_-]?(?:tls[_-]?)?verify|skip[_-]?(?:tls|ssl)[_-]?(?:verify"
         r"|validation)"
         r"|(?:tls|ssl)[_-]?(?:skip[_-]?verify|insecure)|git_ssl_no_verify|danger_accept_invalid_\w+"
         rf"|(?:tls)?allowinvalid(?:certificates|hostnames)|ignore_?https_?errors){_ON}"),
    Pattern("ssl=", r"\b(?:TCPConnector|session\.\w+)\([^)]*\bssl=False", ("python",)),
    Pattern("insecure", rf"\binsecure{_ON}", ("yaml", "terraform")),
    Pattern("sslmode|trustserver|verifyserver",
         rf"(?i)\b(?:trustservercertificate{_ON}|verifyservercertificate{_OFF}|sslmode=no-verify)",
         context="setting"),
    Pattern("_none|unverified|verifymode",
         r"""(?:(?<![=!])=>?|[(,:])\s*["']?[\w.:]{0,30}(?:CERT_NONE|VERIFY_NONE"""
         r"""|VerifyMode::NONE)\b["']?\)?"""
         r"|\b_create_unverified_context\b"),
    Pattern("curlopt_ssl", r"(?i)CURLOPT_SSL_VERIFY(?:PEER|HOST)\s*(?:,|=>)\s*(?:0L?|false)\b"),
    Pattern("hostname|trust|certificate",
         r"\b(?:NoopHostnameVerifier|ALLOW_ALL_HOSTNAME_VERIFIER|AllowAllHostnameVerifier"
         r"|TrustAllStrategy"
         r"|InsecureTrustManagerFactory|DangerousAcceptAnyServerCertificateValidator)\b"
         r"|(?:[hH]ostnameVerifier|Certificate\w*ValidationCallback|loadTrustMaterial)\b[^;]{0,120}?"
         r"(?:[-=]>\s*true\b|\{\s*return true)|checkServerTrusted\([^)]*\)[\w\s]*\{\s*\}",
         ("java", "csharp")),
    Pattern("curl|wget|insecure|no-check|trusted-host|sslverify|strict-ssl",
         rf"\b(?:curl\b{_WORDS}{_GAP}(?:-[sSLfvIiO]*k[a-zA-Z]*|--insecure)(?![\w-])"
         rf"|(?:wget|kubectl|helm|pip3?|aws|podman)\b{_WORDS}--(?:no-check-certificate|trusted-host"
         rf"|insecure-skip-tls-verify(?!=false)|no-verify-ssl|tls-verify=false)"
         rf"|(?:git|npm|yarn)\b{_WORDS}(?i:sslverify|strict-ssl)[ =\"']+false)", context="command"),
    Pattern("stricthostkey", r"(?i)StrictHostKeyChecking[= ]no\b", context="setting"),
    Pattern("insecureignore|autoaddpolicy", r"\b(?:InsecureIgnoreHostKey|AutoAddPolicy)\("),
)  # fmt: skip

_SHELL = (
    Pattern("system|popen|output(|_shell",
         r"\b(?:os\.(?:system|popen)|get(?:status)?output|create_subprocess_shell)\(", ("python",),
         "built command"),
    Pattern("system(|popen(", r"(?<![\w.])(?:system|popen)\(", ("python",), "built command",
         r"from os import"),
    Pattern("shell", r"\bshell\s*[=:]\s*[tT]rue\b", ("python", "js"), "shell option"),
    Pattern("exec",
         r"(?:(?<![.\w])|\b(?:child_?[pP]rocess(?:['\"]\))?|cp|shell(?:js)?)\.)exec(?:Sync|Async)?\(",
         ("js",), "built command", r"""child_process|shelljs|exec\w*\(\s*[`"']|execSync|cp\.exec"""),
    Pattern('-c"|-c\'|/c"|-lc',
         r"""(?:\b(?:ba|z|da)?sh|\bcmd(?:\.exe)?)["'](?:,\s*\[?"""
         r"""|\)\s*\.args?\(&?\[?)\s*["'](?:-l?c|/[cC])["']"""
         r"(?:,|\)\s*\.arg\()", _PROGRAMS, "built command"),
    Pattern("/c |-c ", r"""(?:Arguments\s*=|\.Start\("[^"]+",)\s*[$"](?=@?"?[/-][cC] )""", ("csharp",),
         "filled string"),
    Pattern(".exec(",
         r"\b(?:getRuntime\(\)|runtime|rt)\s*\.exec\((?!\s*(?:new String|arrayOf))", ("java",),
         "built command"),
    Pattern("system|exec|popen|passthru|proc_open",
         r"(?<![\w.>:$])(?:system|popen|shell_exec|exec|passthru|proc_open)\s*\(", ("php", "c"),
         "built command"),
    Pattern("system|exec|popen|spawn|capture|sh ",
         r"""(?:(?<![\w.])(?:system|exec|spawn|sh)|\b(?:IO|Open3|Kernel|Process)\.\w+)[( ]\s*["']""",
         ("ruby",), "filled string"),
    Pattern("`|%x", r"`|%(?=x[({])", ("ruby", "php"), "filled string"),
    Pattern("eval |sh -c",
         r"""\b(?:eval\s+(?:"[^"\n$]*)?|(?:ba|z)?sh -c\s+"[^"\n$]*)\$\{?[\w@*]""",
         ("shell",), "command"),
    Pattern("curl|wget",
         rf"\b(?:curl|wget)\b{_WORDS}\|\s*(?:sudo (?:-\w )?)?(?:ba|z)?sh\b", _SCRIPTS, "command"),
    Pattern("github.event|github.head_ref",
         r"^( *+)(?:- )?run:(?:.*\n\1(?:  )? (?! ?[\w-]+:\s)){0,40}?.*\$\{\{\s*github\.(?:head_ref"
         r"|event\.[\w.]*\.(?:title|body|message|head\.ref))\b", ("yaml",)),
)  # fmt: skip

_SQL = (
    Pattern("select |insert |update |delete |where|order by| like |drop |alter |truncate "
         "|\" and |' and |` and |\" or |= '{|= '$|= '#|= '%",
         r"""(?i)(?:["'`]|^)[ \t(]*+(?:select|insert|update|delete|where|and|or|order|drop|alter"""
         r"|truncate)\s"
         r"""|(?<=where\()["'`]|(?<=where\(f)["']|(?<=Raw\()["'`]"""
         r"""|(?<=Where\(fmt\.Sprintf\()["`]""",
         (*_PROGRAMS, "shell"), "built query"),
    Pattern("exec",
         r"(?i)\bexec(?:ute)?(?: immediate)?[\s(]+N?'(?:[^']|'')*+'\s*(?:\|\||\+)\s*+(?!quote_|')",
         ("sql",)),
)  # fmt: skip

_DATA = (
    Pattern("drop|truncate|delete",
         rf"(?i)\b(?:drop\s+(?:table|database|schema|keyspace)\s+(?:if\s+exists\s+)?(?!#"
         rf"|te?mp[_.]|if\b)"
         rf"""(?:{_TABLE}(?:{_END}|\s*,|\s*$|\s+cascade|(?<=["`]))|["']\s*[+.])"""
         rf"|alter\s+table\s+[^;]{{1,200}}?\bdrop\s+(?!constraint|index|key|default|not\b|foreign"
         rf"|primary|check)\w+"
         rf"|truncate\s+(?:table\s+{_TABLE}|{_TABLE}(?:;|\s+cascade|\s+restart))"
         rf"|(?-i:TRUNCATE)\s+{_TABLE}"
         rf"|delete\s+from\s+[\w.]++(?:{_END}(?!\s*[+.\"'`\w])|\s*;))", context="statement"),
    Pattern("drop|remove_column|removecolumn|removefield|deletemodel",
         r"(?:(?:\.|::|->)(?:drop_(?:table|column|all|database|collection)|[dD]rop(?:Table|Column"
         r"|Database"
         r"|Collection|Schema)s?(?:IfExists)?|RemoveField|DeleteModel|removeColumn)"
         r"|\bSchema::drop\w*)\("
         r"|^[ \t]*+(?:drop_table|remove_columns?)[ (][:\"']|\b(?:db\.\w+"
         r"|[cC]ollection(?:\([^)]*\))?)\.drop\(\)",
         _PROGRAMS),
    Pattern("delete|destroy_all|flush|truncate|force",
         r"\.objects\.all\(\)\.delete\(\)|\.(?:deleteMany|delete_many)\(\s*(?:\{\s*\})?\s*\)"
         r"|\b[A-Z]\w+\.(?:delete_all|destroy_all)\b(?!\()|\.(?i:flushall|flushdb)\("
         r"|\.EnsureDeleted\w*\("
         r"|(?:\b[A-Z]\w+::|table\([^)]*\)->)truncate\(\)|\.sync\(\{\s*force:\s*true"
         r"|[rR]epo(?:sitory)?\.deleteAll\(\)", _PROGRAMS),
    Pattern("rmtree|removeall|rm_rf|rmsync|remove_dir_all",
         rf"""\b(?:rmtree|RemoveAll|rm_rf|rmSync|remove_dir_all)\(["']{_KEPT_FOLDER}["']""", _PROGRAMS),
    Pattern("destroy|deletion_protection|final_snapshot|ddl-auto|hbm2ddl",
         rf"\b(?:(?:force_destroy|skip_final_snapshot){_ON}|(?:prevent_destroy"
         rf"|(?:enable_)?deletion_protection\w*){_OFF}"
         rf"|(?:ddl-auto|hbm2ddl\.auto){_IS}create)", _SETTINGS),
    Pattern("rm |dropdb|flush|delete|destroy|volume|down |db:|s3 rb|migrate",
         rf"""\b(?:rm\s+-(?:rf|fr|r|Rf)\s+["']?{_KEPT_FOLDER}(?:["'\s]|$)|dropdb\s"""
         rf"|redis-cli\b{_WORDS}(?i:flush(?:all|db))|kubectl\b{_WORDS}delete\s+(?:pvc?|ns|namespace)\b"
         rf"|terraform\s+destroy|aws\s+s3\s+r[mb]\b{_WORDS}--(?:recursive|force)"
         rf"|docker\s+volume\s+(?:rm|prune)"
         r"|(?:bundle exec |bin/)?(?:rails|rake)\s+db:(?:drop|reset)|php artisan migrate:fresh)",
         context="command"),
)  # fmt: skip

_EXEMPTIONS = (
    Pattern("exempt|allowany|allowanon|permitall|csrf|skip_|withoutmiddleware|_classes|not_required"
         "|antiforgery",
         r"@(?:csrf[_.]exempt|login_not_required|PermitAll)\b|[\[(]\s*(?:permissions\.)?AllowAny\b"
         r"|\[(?:AllowAnonymous|IgnoreAntiforgeryToken)\b|\.(?:permitAll|AllowAnonymous)\(\)"
         r"|\bcsrf\s*(?:\(\)\s*\.disable|[({][^;\n]{0,60}disable)|\bskip_(?:authorization"
         r"|forgery_protection)\b"
         r"|\bskip_(?:before|after)_(?:action|filter)[ (]+:\w*(?:authenti|authori|login"
         r"|require_(?:user|admin))\w*"
         r"|withoutMiddleware\([^)]*(?i:auth|csrf)|\b(?:permission"
         r"|authentication)_classes\s*=\s*(?:\[\]|\(\))",
         _PROGRAMS),
    Pattern("auth|verify_signature|csrf",
         r"(?i)\b(?:(?:requires?_?auth(?:entication)?|auth(?:entication"
         r"|orization)?[_.]?(?:required|enabled)"
         rf"|verify_signature|(?:wtf_)?csrf_enabled){_OFF}|authorization(?:_type)?\s*=\s*\"NONE\")"),
    Pattern("row level",
         rf"(?i)\balter\s+table\s+{_TABLE}\s+disable\s+row\s+level\s+security", context="statement"),
)  # fmt: skip

_ACCESS_CHECKS = (
    Pattern("_required|require|_passes|authoriz|secured|rolesallowed|guard|roles|permission"
         "|isgranted|antiforgery|csrf",
         r"@(?:\w+\.)?(?:\w*(?:login|auth|permissions?|admin|staff_member|roles?|jwt|token"
         r"|superuser)_required"
         r"|requires?_\w*(?:auth|login|role|perm|admin|scope)\w*|user_passes_test|csrf_protect"
         r"|P(?:re|ost)Authorize"
         r"|Secured|RolesAllowed|Requires(?:Permissions|Roles|Authentication)|UseGuards|Roles)\b"
         r"|\[(?:Authorize|IsGranted|ValidateAntiForgeryToken)\b", _PROGRAMS),
    Pattern("auth|admin|perm|role|access|login|logged|owner|csrf|forgery|staff|superuser|current_"
         "|can|gate::|jwt|token",
         r"(?i)\b(?:(?:require|ensure|check|assert|verify|enforce|must|has(?:_?any)?)_?(?:is_?"
         r"|be_?|user_?)?"
         r"(?:auth(?:enticated|entication|ori[sz]ed|ori[sz]ation|ority)?|admin|perm(?:ission)?s?"
         r"|roles?|access"
         r"|login|logged_?in|owner(?:ship)?|csrf|jwt)|(?:auth|jwt|csrf)_?(?:middleware|required"
         r"|guard|protection)"
         r"|authenticate_(?:user|admin|token|jwt|request)|authenticate(?:token|jwt)"
         r"|use(?:authorization|authentication)"
         r"|protect_from_forgery|load_and_authorize_resource|(?:login|permission)requiredmixin"
         r"|isadminuser"
         r"|current_user_can|denyaccessunlessgranted|verify_?token)\b(?!\s*[:=])"
         r"|(?<![\w/])(?-i:[aA]uthori[sz]e)(?:!|\(| [@:])|\bGate::\w+|\.authenticated\(\)"
         r"|passport\.authenticate\("
         r"|middleware\(\[?['\"](?:auth|can:|admin)|\bDepends\(\w*(?:current_\w*user|auth|admin)\w*"
         r"|(?<!if )[\[(,]\s*(?:(?:permissions|auth|middleware)\.)?(?:is_?(?:authenticated|admin)"
         r"|authenticate|auth(?=,\s*(?:async"
         r"|\(req)))\s*[,\])]"
         r"|\b(?:if|unless)\b.{0,80}?(?:\bis_?(?:admin|authenticated|authori[sz]ed|staff"
         r"|superuser|owner|inrole)\b"
         r"|\.admin\?|\.role\s*!=|\b(?:owner|user)_?id\s*!=|\bcan_?(?:access|edit|delete)\b"
         r"|->can(?:not)?\()"
         r"(?=[^;\n]{0,120}?(?:\n.{0,120}?){0,2}?(?:raise|throw|return|abort|redirect|40[13]"
         r"|forbidden))",
         _PROGRAMS),
)  # fmt: skip

_WRITABLE = r"[0-7]{2}[2367]\b"
_PERMISSIONS = (
    Pattern("chmod",
         rf"\bchmod{_GAP}+(?:-\w+{_GAP}+)*(?:0?{_WRITABLE}|[ug]*[ao][ugo]*[+=][rx]*w|u?\+s"
         rf"|4[0-7]{{3}}\b)",
         context="command"),
    Pattern("chmod|umask|from_mode|set_mode|rwxrwx|rw-rw-|setwritable",
         rf"(?:[cC]hmod\w*|from_mode|set_mode)[( ][^\n]{{0,120}}?(?:(?<![\w.])0o?{_WRITABLE}"
         rf"|S_I(?:RWXO|WOTH)|['\"]0?777)"
         r"""|\b[uU]mask\(0o?0*\)|fromString\("rw.rw.rw."\)|setWritable\(true,\s*false\)""", _PROGRAMS),
    Pattern("mode|umask", rf"""\bmode:\s*["']?0{_WRITABLE}|\bumask 0+$""", _SCRIPTS),
    Pattern("privilege|host|runas|write-all|cluster-admin|public|sys_admin",
         rf"\b(?:(?:privileged|allowPrivilegeEscalation|host(?:Network|PID|IPC)"
         rf"|publicly_accessible|PubliclyAccessible){_ON}"
         rf"|(?:runAsNonRoot|block_public_\w+|restrict_public_buckets|ignore_public_acls){_OFF}"
         rf"|runAsUser:\s*0\b"
         r"|permissions:\s*write-all|name:\s*cluster-admin\b|(?<=- )SYS_ADMIN\b)", _SETTINGS),
    Pattern("--privileged|public-read",
         rf"\b(?:docker|podman|aws)\b{_WORDS}--(?:privileged|acl public-read)", context="command"),
    Pattern("public-read|publicread|allusers|administratoraccess",
         rf"""(?i)\b(?:acl|accesscontrol){_IS}public-?read|\bmembers?\s*[=:][\s\[]*["']allUsers"""
         r"|\bpolicy_?arns?\b[^\n]{0,60}policy/AdministratorAccess\"?"),
    Pattern('"*"|\'*\'|:*"|:*\'',
         r"""(?i)\b(?:actions?|principal|identifiers|verbs"""
         r"""|aws)["']?\s*[:=][\s\[-]*["'](?:\w+:)?\*["']""",
         context="setting", needs=r"(?i)allow|verbs|principal|policy|statement|actions"),
    Pattern("0.0.0.0/0|::/0",
         r"""(?i)(?<!destination_)(?:cidr\w*|source_ranges"""
         r"""|source_address_prefix)["']?\s*[:=][\s\[-]*["']?(?:0\.0\.0\.0|::)/0["']?""",
         _SETTINGS),
    Pattern("origin|allowed_hosts",
         r"""(?i)\b(?:access-control-allow-origin["'\]]*\s*[:,= ]"""
         r"""|(?:allow(?:ed)?_?)?origins?["']?\s*[:=(]"""
         r"""|allowed_hosts\s*=)\s*(?:\[\]string\{|\[)?\s*["']?\*["']"""
         rf"|\b(?:cors_(?:origin_)?allow_all\w*|allowallorigins){_ON}|\.allow_?any_?origin\(\)"),
    Pattern("grant |superuser",
         r"(?i)\b(?:grant\s+all\b[^;]{0,200}?\bto\s|grant\s[^;]{1,200}?\bto\s+public\b"
         r"|(?:alter|create)\s+(?:user|role)\s[^;]{1,100}?\bsuperuser\b)", context="statement"),
)  # fmt: skip

_SKIPS = (
    Pattern("skip|xfail|expectedfail",
         r"(?:@|pytestmark = \[?|marks=)(?:pytest\.)?mark\.(?:skip|xfail)\b(?!\(\s*(?:sys|not|os"
         r"|platform)\b)|@(?:unittest\.)?(?:skip"
         r"|expectedFailure)\b"
         r"|\bskip[iI]f\(True|^ {4}(?:pytest\.skip|self\.skipTest)\(|(?<=\):\n) {8}self\.skipTest\(",
         ("python",)),
    Pattern(".skip|xit|xdescribe|xtest|xcontext|.fixme",
         r"(?<![\w.])(?:(?:it|test|describe|context|suite)(?:\.\w+)?\.(?:skip|fixme)(?:\.each\b"
         r"|\((?=\s*[\"'`]))"
         r"|x(?:it|test|describe|context)\()", ("js",)),
    Pattern(".skip", r"^(?:\t| {2,4})[tb]\.Skip(?:f|Now)?\(", ("go",)),
    Pattern("@disabled|@ignore|enabled",
         r"@(?:Disabled|Ignore)\b|@Test\([^)]*enabled\s*=\s*false", ("java",),
         needs="Test"),
    Pattern("skip|ignore",
         r"\[(?:Fact|Theory)\([^\]]*\bSkip\s*=|[\[,] ?Ignore[(\]]",
         ("csharp",), needs="Test|Fact|Theory"),
    Pattern("ignore", r"#\[ignore\b", ("rust",)),
    Pattern("skip|pending|xit|xdescribe|xcontext|xspecify|xscenario",
         r"^[ \t]*+(?:x(?:it|describe|context|specify|scenario)\b[ (]|(?:skip"
         r"|pending)(?:[ (]+[\"'](?!.*\b(?:if|unless)\b)|$))"
         r"|^[ \t]*+(?:it|describe|context)\b.*,\s*(?::skip\b|skip: (?:true|[\"']))",
         ("ruby",), needs=r"(?i)test|\bx?it\b|describe"),
    Pattern("marktest", r"->markTest(?:Skipped|Incomplete)\(", ("php",)),
    Pattern("disabled_|gtest_skip", r"\bTEST\w*\([\w\s,]*\bDISABLED_|^ {2,4}GTEST_SKIP\(", ("c",)),
)  # fmt: skip

_FOCUS = (
    Pattern(".only|fit(|fdescribe", r"(?<![\w.])(?:(?:it|test|describe|context|suite)(?:\.\w+)?\.only\b"
         r"|f(?:it|describe)\((?=\s*[\"'`]))", ("js",)),
    Pattern("fit |fdescribe|fcontext|focus",
         r"^[ \t]*+(?:f(?:it|describe|context) [\"'A-Z]|(?:it|describe|context)\b.*,\s*(?::focus\b"
         r"|focus: true))", ("ruby",)),
    Pattern("fit(|fdescribe|fcontext", r'(?<![\w.])F(?:It|Describe|Context)\("', ("go",)),
)  # fmt: skip

_TESTS = (
    Pattern("def test", r"\bdef test\w*", ("python", "ruby")),
    Pattern("it(|test(|it.|test.",
         r"^[ \t]*+[xf]?(?:it|test)(?:\.\w+)*\((?=\s*[\"'`\[]).{0,200}", ("js", "php")),
    Pattern("it |test |specify |scenario ",
         r"^[ \t]*+[xf]?(?:it|test|specify|scenario)[ (][\"'].{0,200}", ("ruby",)),
    Pattern("func test|func fuzz", r"^func (?:\([^)]*\) )?(?:Test|Fuzz)(?!Main\b)\w*", ("go",)),
    Pattern("test|[fact|[theory",
         r"(?:@(?:Parameterized)?Test\b|\[(?:Fact|Theory|Test|TestMethod)\b"
         r"|#\[(?:\w+::)?(?:rs)?test\b)",
         ("java", "csharp", "rust", "php")),
    Pattern("function test", r"\bfunction test\w*", ("php",)),
    Pattern("test", r"^TEST(?:_[FP]|_CASE)?\(.{0,200}", ("c",)),
)  # fmt: skip

# What raises a signal when it appears, and what raises one when it goes.
ON_ADDING: dict[SignalName, tuple[Pattern, ...]] = {
    "certificate-check-off": _CERTIFICATES,
    "shell-from-text": _SHELL,
    "sql-from-text": _SQL,
    "data-dropped": _DATA,
    "access-check-removed": _EXEMPTIONS,
    "permissions-widened": _PERMISSIONS,
    "test-skipped": _SKIPS,
    "test-focused": _FOCUS,
}
ON_REMOVING: dict[SignalName, tuple[Pattern, ...]] = {
    "access-check-removed": _ACCESS_CHECKS,
    "test-deleted": _TESTS,
}
