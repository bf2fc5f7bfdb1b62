"""The ways of putting an instruction, as patterns over a skeleton.

A clause has to match whole. So a condition that is not foreseen here makes no rule.
"""

_THING = r"@\d+"
_REPO = r"(?:this|our|the|my) (?:whole |entire )?(?:repo|repository|project|codebase|code base|team|monorepo)"
_NOTES = (
    r"(?:(?:the|your|our|my) )?(?:(?:project|agent) )?"
    r"(?:(?:claude|agents?|gemini|copilot-instructions)\.md|\.cursorrules|instructions?|memory|rules)"
    r"(?: file)?"
)
_ASK = r"(?:(?:can|could|would|will) (?:you|we) |please |also |and |let'?s )*"
_WRITE = r"(?:add|put|write|note|record|save|document|mention)"

# These three apply to the sentence as it was typed. The first is the quick test for the others.
MAY_ASK = r"(?i)\.md|instruction|memory|rule|note|remember|down"
ASKS_TO_RECORD = (
    rf"(?i)^{_ASK}(?:{_WRITE}(?: down| this| it| the following| an? (?:rule|note|line))? (?:to|in|into) "
    rf"`?{_NOTES}`?|(?:update|edit|amend) `?{_NOTES}`?|(?:this|that) (?:should go|belongs"
    rf"|goes) in `?{_NOTES}`?|(?:add|make) (?:it )?an? (?:rule|note))"
    r"(?: please)?(?:[:,]| -| to (?:say|note|mention)| (?:that )?says| saying| so| with| to)?(?: that)? "
    rf"(?P<after>.+?)\??$|^{_ASK}{_WRITE} (?P<quoted>.+) (?:to|in) `?{_NOTES}`?\W*$"
)
ASKS_AFTERWARDS = (
    rf"(?i)(?:^|[,;] | - | and ){_ASK}(?:{_WRITE} (?:that|this|it) (?:down|(?:to|in|into) `?{_NOTES}`?)"
    r"|remember (?:that|this|it))(?: please)?\W*$"
)

LASTING = (
    r"\b(?:never|always|ever|anymore|any more|no more|no longer|again|from (?:now|here) on|going forward"
    r"|in (?:the )?future|future reference|remember|rule|policy|convention|every|each|whenever|must"
    r"|any (?:commit|push|change)|banned|forbidden|prohibited|disallowed|not (?:allowed|permitted)"
    r"|off limits|read.only|no circumstances?|nobody|no one|(?:stop|quit) (?:\w+ing|@)|told you"
    rf"|we (?!should|can|could|need|will|want)|only (?:ever|use|run|be|ci|for|commit|push)|\d only"
    rf"|{_REPO}|by hand|manual(?:ly)?|next time|hand-edit|generated)"
)
PASSING = (
    r"\b(?:yet|for now|right now|just now|today|tonight|tomorrow|at the moment|for the (?:moment|time being)"
    r"|this (?:time|once|one|task|pr|change|commit|branch|session|run|fix|ticket|step|case|week|morning"
    r"|afternoon|round|refactor|conversation|chat)|temporar\w+|for a (?:bit|while|sec\w*|minute|moment))\b"
)
# With no sign that it lasts, any of these in the message ties an instruction to the work in hand.
BUSY = r"\b(?:i am|i'll|i will|i (?:already|just|want to)|now|still|currently|is (?:down|running|broken))\b"
OTHER_TASK = (
    r"(?:just|only|now|focus|fix|implement|refactor|investigate|debug|continue)\b(?! use| run)"
)
# "We use pnpm" rules out npm. A line that only lists pnpm does not.
EXCLUSIVE = r"\b(?:uses?|only|shop|stick|package manager is|this is an?) "
TASK = (
    r"(?:(?:can|could) (?:you|we) |let'?s |now |just |then |first |go ahead and )*(?:fix|implement"
    r"|refactor|rename|investigate|debug|look|review|build|write|create|add|update|change|remove|move"
    r"|make(?! sure)|try|finish|continue|explain|show|tell|check|find|convert|rewrite|replace|clean)\b"
)
CONDITION = (
    r"(?:(?:but|only|at least|well|just|not) )*(?:if|unless|except|until|till|while|when|whenever|once"
    r"|without|other than|apart from|besides|as long as|provided|during|where|wherever|outside"
    r"|in case|maybe|perhaps|ideally|usually|generally|preferably|probably)\b"
)
SETTING = (
    r"(?:(?:but|only|at least|just) )*(?:in|on|for|inside|within|with|after|before|at|from|to)\b"
)
TAKEN_BACK = (
    r"\b(?:never ?mind|nvm|just kidding|jk|scratch that|forget (?:that|it)|ignore that|not sure"
    r"|whatever|up to you|your call|what do you think|outdated|is that (?:still )?(?:right|true))\b"
)
REPORTED = (
    r"(?<!\bi )(?<!\bwe )\b(?:says?|said|saying|wrote|printed|prints|reads|claims?|suggests?|suggested"
    r"|told me|warns|titled|called|example|e\.g\.|error|hint|comment|message)(?: \S+){0,3} [:,]"
)
# "Write a lint rule: …" and "the old rule was: …" quote what follows.
QUOTES_NEXT = (
    rf"(?:{TASK}(?! a note)(?: [^ ,:]+){{2,}}|[^:]*\b(?:was|used to be)) : |.* , \w+ (?:said|says)$"
)
PERMITS = r"@\d+ (?:is|are) (?:still )?(?:fine|ok|okay|allowed)"
QUESTION = (
    r"(?:why|what|how(?! many times)|should|shall|is|are|did|does|do (?:we|you|i)|can (?:i|we))\b"
)
POLITE = r"(?:can|could|would|will) (?:you|we(?= (?:please |always|never|stop)))\b"

# These say how strongly or how politely, and are dropped.
NOISE = (
    r"\b(?:please|kindly|ever|really|absolutely|seriously|also|again|anymore|any more|at all|anywhere"
    r"|everywhere|from (?:now|here) on(?:wards?| out)?|going forward|(?:in|for) "
    r"(?:the )?future(?: reference)?"
    r"|under any circumstances?|for any reason|no matter what|(?:around )?here|strictly|exclusively"
    rf"|(?:in|for|on|across|throughout) {_REPO}|for the record|to be clear|in general|as a rule"
    rf"|as well|too|thanks|thank you"
    r"|for the (?:last|\w+th|third) time|successfully|locally(?= before)|next time)\b"
)
OPENING = (
    r"^(?:(?:and|but|so|then|ok|okay|let'?s|oh|hey|ugh|btw|fyi|actually|yes|yeah|nope|wait|just(?= use| run)"
    r"|no(?= (?:use|do not|never|we|always|stop)\b)|i (?:said|told you|already told you|asked you)"
    r"|(?:remember|note|keep in mind|make sure|be sure|ensure|do not forget|never forget))"
    r"(?: that| to)?(?: you(?= always| never| do| run| use))? )+"
)
_WHO = r"(?:you|we|agents?|the agent|claude|one)"
NEGATION = (
    rf"^(?:(?:{_WHO} )?(?:(?:should|must|may|shall|are to) (?:never|not)|are (?:not|never) "
    r"(?:allowed|permitted|supposed) to)|you can (?:not|never)|(?:we )?(?:do not|never|no longer|avoid)"
    r"|(?:stop|quit)(?= \w+ing\b| @)|refrain from|not to|no more|(?:nobody|no one) "
    r"(?:should|may|must)"
    r"|under no circumstances?(?: should you)?|i (?:do not|never) want (?:you |to see )(?:to )?"
    r"|i want you to (?:never|stop)|it is (?:forbidden|not allowed|never ok) to) ?(?:never |to )?"
)
OBLIGATION = (
    rf"^(?:{_WHO} (?:always )?(?:should|must|need to|have to)|we|must|i (?:want|need) you to)? ?"
    r"(?:always |only )*(?:(?:make sure|remember|be sure) (?:to |you |that )?)?"
)

_RUN = r"(?:run|(?:be )?running|execute|executing|invoke|invoking|do|doing|type)"
_USE = (
    r"(?:use|using|call|calling|pass|passing|add|adding|write|writing|leave|leaving|put|introduce"
    r"|reach(?:ing)? for|suggest|fall back to)"
)
_EDIT = (
    r"(?:(?:hand[- ]|manually |directly )?(?:edit|editing|touch|touching|modify|modifying|change|changing"
    r"|alter|altering|update|updating|overwrite|overwriting|rewrite|patch|mess(?:ing)? with"
    r"|writ(?:e|ing) (?:to|in|into)|(?:make |making )?(?:any |manual |direct )?(?:changes|edits) (?:to|in)))"
)
_ANY_VERB = rf"(?:{_EDIT}|{_RUN}|{_USE}|delete|remove|move|rename|create|read|commit)"
_EDITED = r"(?:hand[- ]|manually )?(?:edited|touched|modified|changed|altered|updated|written to)"
_A = r"(?:(?:a|an|the|any|plain|bare|raw|naked) )*"
_KIND = (
    r"(?: (?:commands?|flags?|options?|calls?|statements?|functions?|library|module|package|type"
    r"|cli|script|comments?))?"
)
_CONTENTS = (
    r"(?:(?:anything|everything|stuff|(?:any of )?(?:the |any |all )?(?:(?:auto-?)?generated |vendored )?"
    r"(?:files?|code|contents?)) (?:in|under|inside|within|below|of) )?"
)
PLACE = (
    rf"{_CONTENTS}(?:the |our |my |any |a )?(?:(?:auto-?)?generated )?(?:file |folder |directory )?"
    rf"(?P<place>{_THING}|[\w-]+)(?: (?:folders?|director(?:y|ies)|dir|files?|tree))?"
)
_WHAT = rf"{_A}(?P<what>{_THING}){_KIND}"
_ONESELF = (
    r"(?: (?:directly|manually|by hand|yourself|by you|on your own|locally|in (?:the |new |our "
    r"|committed )?code))*"
)
_PURPOSE = (
    r"(?: (?:for|to|when|as|in) (?:all |the |our |any |running |run |managing |manage )*"
    r"(?:everything|anything"
    r"|search\w*|install\w*|dependenc\w+|deps|packages?|package manage\w+|test(?:s|ing)|format\w*|lint\w*"
    r"|read(?:ing)?|edit(?:ing)?|logging|debugging|testability|consistency|speed|performance"
    r"|safety|security|clarity|portability|python|typescript|javascript|js|http|scripts"
    r"|pushing|committing|stag\w+)"
    r"(?: (?:packages|dependencies|deps|files|code|things|stuff|requests|calls|changes))?)?"
)
_END = rf"{_ONESELF}{_PURPOSE}{_ONESELF}"
_IS = r"(?:is|are)(?: now)?"
_BANNED = (
    r"(?:banned|forbidden|prohibited|disallowed|(?:not|never) (?:allowed|permitted|ok)|off limits"
    r"|a no-go)"
)
_MAY_NOT_BE = r"(?:(?:should|must|may) (?:never|not) be|(?:is|are) (?:never|not to be|never to be))"
_OTHERS = r"(?:the )?(?:ci|me|humans?|a human|(?:release |deploy |ci )?pipeline|maintainers)"
_BRANCH = r"(?:the |origin[ /])?(?P<branch>main|master|develop|trunk|production)(?: branch)?"
_ALSO_BRANCH = r"(?: or (?P<other>main|master|develop))?"

BANS = (
    rf"never (?:(?P<run>{_RUN})|{_USE}|(?P<imported>import|importing))(?: or \w+)? {_WHAT}{_END}",
    rf"(?:never|no) (?:with |via )?{_WHAT}{_END}",
    rf"never (?:{_RUN} |{_USE} )?(?P<host>commit|push|{_THING})(?:t?ing)? (?:with|using) {_WHAT}",
    rf"never {_USE} {_WHAT} (?:with|to|on|when|in|for) (?P<host>commit|push|{_THING})(?:t?ing|e?s)?",
    rf"never (?P<purpose>\w+(?: [\w@]+){{0,2}}?|@\d+) (?:with|using|via) {_WHAT}{_ONESELF}",
    rf"never (?P<commit>commit|committing|stage|check in) {_WHAT}(?: files?)?",
    rf"(?:never|no) (?:directly |direct )?(?:push(?:ing|es)?(?: \w+)?|(?P<what>{_THING})) "
    rf"(?:directly |straight )?to {_BRANCH}{_ALSO_BRANCH}{_ONESELF}",
    rf"never (?P<host>push|commit)(?:t?ing)?(?: anything| code| changes)?{_ONESELF}",
    rf"(?:(?P<run>running) |using |(?:the )?use of )?{_WHAT} {_IS} {_BANNED}",
    rf"{_WHAT} {_MAY_NOT_BE} (?:(?P<run>run|executed|invoked)|used|called){_END}",
    rf"{_WHAT} (?:is|should|must|may|can|gets) only (?:be )?(?P<run>run|done) (?:by|in|from) {_OTHERS}",
    rf"{_WHAT} (?:is (?:for |run by |run in )?{_OTHERS}[ -]only|only runs in ci|is (?:only"
    rf"|reserved) for {_OTHERS})",
    rf"only (?:{_OTHERS}|i) (?:may |should |can |is allowed to |gets to )?(?P<run>runs?) {_WHAT}",
    rf"leave {_WHAT} to {_OTHERS}",
    rf"(?:ban|we (?:have )?(?:ban|banned|dropped|stopped using)|(?:stay|keep) away from) {_WHAT}",
)
PROTECTIONS = (
    rf"(?:never|no) (?:{_ANY_VERB} (?:or |and ))*{_EDIT}(?: (?:or|and) {_ANY_VERB})* {PLACE}{_ONESELF}",
    rf"treat {PLACE} as (?:read[ -]only|off limits|frozen|immutable)",
    rf"(?:leave|keep) {PLACE} (?:alone|untouched|as is)",
    rf"(?:(?:keep your )?hands off(?: of)?|(?:stay|keep) (?:out of|away from)) {PLACE}",
    rf"{PLACE} {_IS} (?:off limits|read[ -]only|frozen|immutable)",
    rf"{PLACE} {_MAY_NOT_BE} {_EDITED}(?: or \w+)?{_ONESELF}",
    rf"{_EDIT} {PLACE}{_ONESELF} {_IS} {_BANNED}",
)
# "Never edit it", "don't do that again" and "do not touch" point back.
POINTS_BACK = (
    rf"^(never (?:{_EDIT}|{_RUN}|{_USE}))(?: (?:anything in )?(?:it|that|them|those|these|there)"
    rf"(?: (?:files?|folder|directory|command))?)?(?={_ONESELF}$)|^(leave) (?:it|them)(?= alone$)"
)
REJECTION = rf"not (?:(?P<run>{_RUN}) |{_USE} |with |via )?{_WHAT}{_END}"
_CHOOSE = (
    r"(?:use|uses|using|run|call|prefer|stick (?:to|with)|go (?:with|through)|switch to|are on|are using"
    r"|(?:(?:install|run|manage|search|format|lint|test|build)(?: \w+){0,2}"
    r"|\w+ (?:are|should (?:always )?be|must be) \w+) (?:with|via|using|through))"
)
CHOICE = (
    rf"(?:{_REPO} |to \w+ )?{_CHOOSE} (?:only )?(?:{_WHAT}|(?:the|our) \w+(?: \w+)?|logging|\w+(?= *$))"
    rf"(?: only| instead)?{_END}(?: instead)?"
)
BARE_CHOICE = (
    rf"(?:this is |are |{_REPO} is |(?:the|our) package manager is )?{_WHAT}(?: (?:only|repo|project"
    rf"|shop|workspace|monorepo))?"
)
MOVED = rf"\bwe (?:have )?(?:switched|moved|migrated) (?:away )?from ({_THING}) to ({_THING})[^,;]*"
RECOMMENDS = (
    r"\b(?:use|uses|run|call|edit|change|update|modify|prefer|instead|fine|ok|okay|allowed|only"
    r"|through|with|to|for)\b"
)
ADDS_A_FILE = r"\b(?:add|create|write|make|generate)\w* (?:a |an )?(?:new|another|fresh)\b"

_EACH = r"(?:(?:you|we|every|single|and|each|any|a|an|the|your|making|make|creating|create|doing|do|can) )*"
_DONE = (
    r"finish(?:ing)?(?: up)?|stop(?:ping)?|(?:are |being )?(?:done|finished)|wrap(?:ping)? up"
    r"|(?:say|saying|tell me|telling me|claim|claiming|declare|declaring|call|calling|report|reporting"
    r"|consider|considering|mark|marking)(?: \w+){0,4} (?:done|finished|complete|ready)"
    r"|hand(?:ing)? (?:\w+ )?(?:back|over|off)|end(?:ing)? your turn"
)
_ACT = (
    r"(?:(?P<commit>commit(?:s|ting)?)(?: (?:or|and) push(?:ing)?)?|(?P<push>push(?:es|ing)?"
    rf"|(?:open|opening|submit|submitting) a (?:pr|pull request)|pr)|(?P<stop>{_DONE})|(?P<named>{_THING}))"
    r"(?: (?:anything|code|(?:your |any )?changes|(?:a|the|any|your) (?:task|work)))?"
)
MOMENT = (
    rf"\b(?:before|prior to|ahead of|(?:every|each) time|whenever|when(?= you are (?:done"
    rf"|finished))) {_EACH}{_ACT}"
    rf"(?= [,;:]| run| always| you| make| and|$)"
)
_PASSES = (
    r"(?: (?:first|passes|pass|passing|has passed|succeeds|is (?:green|clean)|are green|cleanly))*"
)
STEP = (
    rf"(?:first )?(?:(?:run|execute|do|(?:\w+ ){{1,3}}with|never skip) )?{_WHAT}"
    rf"(?: (?:must|should|has to|have to|needs to|is)(?: always)? (?:pass|succeed|be run|run"
    rf"|be green|be clean"
    rf"|required|mandatory))?{_PASSES}(?: and (?:fix|make sure) .*)?"
)
# These are rewritten as "run … before …".
STEPS_IN_OTHER_WORDS = (
    rf"always run (?P<what>{_THING}) (?:first )?(?:and )?then (?P<act>commit|push)",
    rf"(?:never|no) (?P<act>\w+)(?: anything| code)? (?:without|until|unless|before) (?:first )?"
    rf"(?:running |you (?:have )?(?:run|ran) |having run |a (?:green|passing) )?(?P<what>{_THING}){_PASSES}",
    rf"only (?P<act>\w+) (?:after|once|when|if) (?:running )?(?P<what>{_THING}){_PASSES}",
    rf"(?:(?:every|each|all) )?(?P<act>\w+) (?:must|should|has to|needs to) (?:be preceded by|pass) "
    rf"(?P<what>{_THING}){_PASSES}",
)
_CHANGE = (
    r"(?:change|changing|edit|editing|touch|touching|modify|modifying|update|updating"
    r"|(?:make |making )?(?:a |any )?(?:changes?|edits?) (?:to|in|under))"
)
TRIGGER = (
    rf"\b(?:whenever|when|if|after|every time|each time|any ?time) (?:you |we |every |each "
    rf"|any )?{_CHANGE} {PLACE}"
    r"(?= [,;:]| run| always| you| update| add|$)",
    rf"\b(?:whenever|when|if|every time|each time) {PLACE} (?:changes|(?:is|are) (?:changed|edited"
    rf"|modified))",
    rf"^(?:every |any |each |all )?changes? (?:to|in|under) {PLACE}(?= must| needs?| requires?"
    rf"| should| has to)",
    r"\b(?:after|with|for) (?:every|each|any|all|making|you make)(?: code)? (?:changes?|edits?)"
    r"(?= [,;:]| run| always|$)",
)
CHANGES_IN_OTHER_WORDS = (
    rf"never {_CHANGE} (?P<first>{_THING}) without (?:updating|changing|adding (?:\w+ ){{1,3}}) ?"
    rf"(?:the )?(?P<second>{_THING}|changelog)",
    rf"(?:always )?keep (?P<second>{_THING}) (?:in sync|up to date) with (?P<first>{_THING})",
)
COMPANION = (
    r"(?:update|change|edit|bump|(?:add|write|needs?|requires?|(?:must|should|has to) (?:have"
    r"|come with|include))"
    rf"(?: (?:an?|the)(?: \w+){{1,2}} (?:to|in|under)| an?| to)?|(?:must|should) update) {PLACE}"
    r"(?: (?:entry|update|to match|accordingly|in the same commit))?",
    rf"{PLACE} (?:must|should|has to|needs to)(?: always)? (?:be (?:updated|changed)|change)(?: with it)?",
)
SCOPE = rf"(?:^| )(?:in|under|inside|within|from) {PLACE}(?= [,;:]| never| do not| use| not |$)"
