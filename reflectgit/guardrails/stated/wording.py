"""The ways of putting an instruction, as patterns over a skeleton.

A clause has to match whole. So a condition that is not foreseen here makes no rule.
"""

_THING = r"@\d+"
_REPO = r"(?:this|our|the|my) (?:whole |entire )?(?:repo|repository|project|codebase|code base|team|monorepo)"
_NOTES = (
    r"`?(?:(?:the|your|our|my|project|repo|agent|claude|cursor|copilot|gemini|codex) )*"
    r"(?:(?:claude|agents?|gemini|copilot-instructions)\.md|\.cursorrules|instructions?|memory|rules"
    r"|notes)(?: file)?`?"
)
_ASK = r"(?:(?:can|could|would|will) (?:you|we) |please |also |and |let'?s )*"
_WRITE = r"(?:add|append|put|write|note|record|save|document|mention)"

# These four apply to the sentence as it was typed. The first is the quick test for the others.
MAY_ASK = r"(?i)\.md|instruction|memory|rule|note|remember|down"
ASKS_TO_RECORD = (
    rf"(?i)^{_ASK}(?:(?:(?:{_WRITE}|make|update|edit|amend) (?:(?:down|this|it|the following|sure|an?"
    rf"|new|rule|note|line|entry|to|in|into) )*|(?:this|that) (?:should go|belongs|goes) in "
    rf"|(?=\S+ (?:should|needs to) )){_NOTES}|(?:add|make) (?:it )?an? (?:rule|note))(?: please)?"
    r"(?:[:,]| -| (?:to|should|needs to) (?:say|note|mention)| (?:that )?(?:says|mentions)| saying| so| about"
    r"| with)?(?: that| to)?(?: you(?= never| always))? (?P<after>.+?)\??$"
)
ASKS_WITH_QUOTE = rf"(?i)^{_ASK}{_WRITE} (?P<after>.+) (?:to|in) {_NOTES}\W*$"
ASKS_AFTERWARDS = (
    rf"(?i)(?:^|[,;] | - | and ){_ASK}(?:{_WRITE} (?:that|this|it) (?:down|(?:to|in|into) {_NOTES})"
    r"|remember (?:that|this|it))(?: please)?\W*$"
)

LASTING = (
    r"\b(?:never|always|ever|anymore|any more|no more|no longer|again|from (?:now|here) on|going forward"
    r"|in (?:the )?future|future reference|remember|rule|policy|convention|every|each|whenever|must"
    r"|any (?:commit|push|change)|banned|forbidden|prohibited|disallowed|not (?:allowed|permitted)"
    r"|off limits|read.only|no circumstances?|nobody|no one|(?:stop|quit) [\w-]+ing|told you"
    r"|telling you|for the last time|habit|deprecated|not yours"
    rf"|we (?!should|can|could|need|will|want)|only (?:ever|use|run|be|ci|for|commit|push)|\d only"
    rf"|{_REPO}|by hand|manual(?:ly)?|next time|hand-edit|generated)"
)
# These make an instruction last from the sentence before or after it, too.
EXPLAINS = r"generated\b|overwritten|told you|how many times|wrong package manager|\brules? :"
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
    r"(?<!\bi )(?<!\bwe )(?<!\bi have to )(?<!should have )"
    r"\b(?:says?|said|saying|wrote|printed|prints|reads|claims?|suggests?|suggested"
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
    r"|as well|too|thanks|thank you|as far as you are concerned|all over the place|you dare"
    r"|for the love of \w+|for \w+'?s? sake|for crying out loud|jesus|ffs|damn|goddamn|fucking|bloody"
    r"|(?:on|from) (?:this|my|your|a) (?:machine|laptop|computer)"
    r"|for the (?:last|\w+th|third) time|successfully|locally(?= before)|next time)\b"
)
# A word that is cheap to look for, and what is then reworded.
REWORDINGS = (
    ("we", r"\bwe (?:have )?(?:switched|moved|migrated) (?:away )?from (@\d+) to (@\d+)[^,;]*",
     r"use \2 , not \1"),
    ("replace", r"^(?:always )?replace (@\d+) (?:with|by) (@\d+)", r"not \1 , use \2"),
    ("would", r"^when(?:ever)? you would (?:normally )?(?:use|run|reach for) (@\d+)", r"not \1"),
    ("ask", r"^always ask (?:me )?(?:first )?before (?:you )?(?=run|us|edit|touch|chang|@)", "never "),
    ("(", r"(?:the |our )?(?:generated \w+|tests|test suite|linter|formatter|checks) \( (@\d+) \)", r"\1"),
    (",", r"^(do not|never) , , ", r"\1 "),  # what stood between the commas was noise
)  # fmt: skip
SWAPS = r"\b(?:instead of|rather than|in place of|in favou?r of|over(?= @))\b"
# Any run of these between "I" and an order only says who wants it: "I would like you to".
_WISH = (
    r"(?: (?:i|we|am|have|would|could|like|prefer|rather|want|need|expect|appreciate|it|if|that|to"
    r"|keep|tell|telling|told|ask|asking|asked|already|just|twice))*"
)
OPENING = (
    r"^(?:(?:and|but|so|then|ok|okay|let'?s|oh|hey|ugh|btw|fyi|actually|yes|yeah|nope|wait|just(?= use| run)"
    r"|no(?= (?:use|do not|never|we|always|stop)\b)|i said"
    rf"|i{_WISH} you{_WISH}(?= (?:never|not|do not|stop|quit|always|only|run|use)\b)"
    r"|make it a habit|get in(?:to)? the habit of"
    r"|(?:remember|note|keep in mind|make sure|be sure|ensure|do not forget|never forget))"
    r"(?: that| to)?(?: you(?= always| never| do| run| use))? )+"
)
_WHO = r"(?:you|we|agents?|the agent|claude|one)"
NEGATION = (
    rf"^(?:(?:{_WHO} )?(?:(?:should|must|may|shall|are to) (?:never|not)|are (?:not|never) "
    r"(?:allowed|permitted|supposed) to)|you can (?:not|never)|(?:we )?(?:do not|never|no longer|avoid)"
    r"|(?:stop|quit)(?= [\w-]+ing\b)|refrain from|not to|no more|(?:nobody|no one) "
    r"(?:should|may|must)"
    r"|under no circumstances?(?: (?:should|may|are) you)?"
    r"|i (?:do not|never) want (?:(?:to see )?you |to see |any )|i would rather you did not"
    r"|there is never (?:a|any) (?:good )?(?:reason|need)|we have a (?:\w+ )?(?:policy|rule) against"
    r"|it is (?:forbidden|not allowed|never ok|never okay)) ?(?:never |to |be (?=\w+ing ))?"
)
OBLIGATION = (
    rf"^(?:{_WHO} (?:always )?(?:should|must|need to|have to)|we|must)? ?"
    r"(?:always |only )*(?:(?:make sure|remember|be sure) (?:to |you |that )?)?"
)

_RUN = r"(?:run|running|execute|executing|invoke|invoking|do|doing|type)"
_USE = (
    r"(?:use|using|call|calling|pass|passing|add|adding|write|writing|leave|leaving|put|introduce"
    r"|allow|reach(?:ing)? for|suggest|fall back to)"
)
EDIT = (
    r"\b(?:(?:hand[- ]|manually |directly )?(?:(?:edit|touch|modify|alter|patch)(?:ing)?"
    r"|(?:chang|updat|overwrit|rewrit)(?:e|ing)|(?:mess|tamper|fiddle)(?:ing)? with"
    r"|writ(?:e|ing) (?:to|in|into)"
    r"|(?:make |making )?(?:any |manual |direct )?(?:changes|edits) (?:to|in)))\b"
)
_EDITED = r"(?:hand[- ]|manually )?(?:edited|touched|modified|changed|altered|updated|written to)"
_CONTENTS = (
    r"(?:(?:anything|everything|stuff|(?:any of )?(?:the |any |all )?(?:(?:(?:auto-?)?generated"
    r"|vendored) \w+|files?|code|contents?)) (?:in|under|inside|within|below|of) )?"
)
PLACE = (
    rf"{_CONTENTS}(?:the |our |my |any |a )?(?:(?:auto-?)?generated (?:\w+ like )?)?"
    rf"(?:file |folder |directory )?(?P<place>{_THING}|[\w-]+)"
    r"(?: (?:folders?|director(?:y|ies)|dir|files?|tree))?"
)
_WHAT = rf"(?P<what>{_THING})"

# These three are cut from a clause before it is matched, as they do not narrow it.
DESCRIPTION = (
    r"(?<!\S)(?:(?:a|an|the|any|plain|bare|raw|naked|system|global|old|regular|standard|built-?in) )*"
    r"(@\d+)(?: (?:commands?|flags?|options?|calls?|statements?|functions?|methods?|library|module"
    r"|package(?! manager)|type|cli|tool|binary|wrapper|script|comments?|casts?)\b)?"
)
MANNER = (
    r"(?: (?:directly|manually|by hand|yourself|(?:by|for) you|on your own|on my behalf|locally"
    r"|(?:in|on) (?:(?:all|any|of|the|our|my|your|new|committed|source|shell) )*(?:code|commands?"
    r"|working tree|branches)|without (?:first )?(?:(?:asking|checking with)(?: me)?(?: first)?"
    r"|(?:my )?(?:explicit )?(?:permission|approval|ok))))+$"
)
PURPOSE = (
    r"(?:^|(?<=\d) )(?!in (?:tests|scripts))(?:for|to|when|as|in) (?:all |the |our |any |running |run "
    r"|managing |manage )*(?:everything|anything"
    r"|search\w*|install\w*|dependenc\w+|deps|packages?|package manage\w+|test(?:s|ing)|format\w*|lint\w*"
    r"|read(?:ing)?|edit(?:ing)?|logging|debug\w*|testability|consistency|speed|performance"
    r"|safety|security|clarity|portability|python|typescript|javascript|js|http|scripts"
    r"|pushing|committing|stag(?:e|ing(?= \w)))"
    r"(?: (?:packages|dependencies|deps|files|code|things|stuff|requests|calls|changes))?"
    r"(?:$| (?=always |use )|(?= instead$))"
)
_IS = r"(?:is|are)(?: now)?"
_BANNED = (
    r"(?:banned|forbidden|prohibited|disallowed|(?:not|never) (?:allowed|permitted|ok|okay|acceptable)"
    r"|off limits|a (?:big |hard )?(?:no-go|no-no|no)|not something we (?:do|use))"
)
_MAY_NOT_BE = r"(?:(?:should|must|may) (?:never|not) be|(?:is|are) (?:never|not to be|never to be))"
_OTHERS = r"(?:the )?(?:ci|me|humans?|a human|(?:release |deploy |ci )?pipeline|maintainers)"
_BRANCH = r"(?:the |origin[ /])?(?P<branch>main|master|develop|trunk|production)(?: branch)?"
_ALSO_BRANCH = r"(?: or (?P<other>main|master|develop))?"

BANS = (
    rf"never (?:(?P<run>{_RUN})|{_USE}|(?P<imported>import|importing))(?: or \w+)? {_WHAT}",
    rf"(?:never|no) (?:with |via )?{_WHAT}",
    rf"never (?:{_RUN} |{_USE} )?(?P<host>commit|push|{_THING})(?:t?ing)? (?:with|using) {_WHAT}",
    rf"never {_USE} {_WHAT} (?:with|to|on|when|in|for) (?P<host>commit|push|{_THING})(?:t?ing|e?s)?",
    rf"never (?P<purpose>\w+(?: [\w@]+){{0,2}}?|@\d+) (?:with|using|via) {_WHAT}",
    rf"never {_USE} {_WHAT} (?:just )?to (?:silence|suppress|hide|get (?:a?round|past)|bypass"
    r"|work around|make (?:\w+ ){1,3}(?:go away|pass|happy))(?: \w+)*",
    rf"never (?P<commit>commit|committing|stage|check in) {_WHAT}(?: files?)?",
    rf"(?:never|no) (?:directly |direct )?(?:push(?:ing|es)?(?: \w+)?|{_WHAT}) "
    rf"(?:directly |straight )?to {_BRANCH}{_ALSO_BRANCH}",
    r"never (?P<host>push|commit)(?:t?ing)?(?: anything| code| changes)?",
)
BANS_AS_STATEMENTS = (
    rf"(?:(?P<run>running) |using |(?:the )?use of )?{_WHAT} {_IS} {_BANNED}",
    rf"{_WHAT} {_MAY_NOT_BE} (?:(?P<run>run|executed|invoked)|used|called)",
    rf"{_WHAT} (?:is|should|must|may|can|gets) only (?:be )?(?P<run>run|done) (?:by|in|from) {_OTHERS}",
    rf"{_WHAT} (?:is (?:for |run by |run in )?{_OTHERS}[ -]only|only runs in ci|is (?:only"
    rf"|reserved) for {_OTHERS})",
    rf"only (?:{_OTHERS}|i) (?:may |should |can |is allowed to |gets to )?(?P<run>runs?) {_WHAT}",
    rf"leave {_WHAT} to {_OTHERS}",
    rf"(?:ban|we (?:have )?(?:ban|banned|dropped|stopped using)|(?:stay|keep) away from) {_WHAT}",
)
# In these two, "edit" stands for any match of EDIT.
PROTECTIONS = (rf"(?:never|no) (?:\w+ (?:or|and) )*edit(?: (?:or|and) \w+)* {PLACE}",)
PROTECTIONS_AS_STATEMENTS = (
    rf"(?:treat|leave|keep) {PLACE} (?:as (?:read[ -]only|off limits|frozen|immutable|is)|alone|untouched)",
    rf"(?:(?:keep your )?hands off(?: of)?|(?:stay|keep) (?:out of|away from)) {PLACE}",
    rf"{PLACE}(?: {_IS} (?:[\w-]+ ){{1,4}}and)? (?:{_IS} (?:off limits|read[ -]only|frozen|immutable"
    rf"|not yours to edit)|{_MAY_NOT_BE} {_EDITED}(?: or \w+)?)",
    rf"nothing (?:in|under) {PLACE} (?:should|may) be {_EDITED}",
    rf"edit {PLACE}(?: directly| manually| by hand)? {_IS} {_BANNED}",
)
# A protection with these words leaves new files free.
ONLY_EXISTING = (
    r"(?:an? |any |the )?(?:already[- ])?(?:existing|old|past|applied|committed|merged|shipped) "
    r"(?:\w+ (?:files )?(?:in|under) )?| (?:that|which|once|after) (?:they |it )?(?:have |has |are "
    r"|is |were |already |been )+(?:applied|committed|merged|shipped|run)$"
)
# "That is generated, change its source instead" forbids without saying so.
GENERATED = (
    r"(?P<what>@\d+)(?: folder| directory)? (?:is|are|gets?) (?:auto-?|a )?generated"
    r"(?= (?:[,;-]|from|by|code|file|and|so) )"
    r"[^?]*\b(?:edit|change|update|modify|fix) [^,;]+ (?:instead|and (?:then )?regenerate)\b"
)
# "Never edit it", "don't do that again" and "do not touch" point back.
POINTS_BACK = (
    rf"^(never (?:{EDIT}|{_RUN}|{_USE}))(?: (?:anything in )?(?:it|that|them|those|these|there|one)"
    r"(?: (?:files?|folder|directory|command))?)?$|^(leave) (?:it|them)(?= alone$)"
)
# These forbid only beside a choice or a ban.
REJECTIONS = (
    rf"not (?:(?P<run>{_RUN}) |{_USE} |with |via )?{_WHAT}",
    rf"(?:(?P<run>running) |using )?{_WHAT}(?: directly)? {_IS} (?:deprecated|obsolete|wrong|not used)",
)
_CHOOSE = (
    r"(?:use|uses|using|run|call|prefer|stick (?:to|with)|go (?:with|through)|switch to|are on|are using"
    r"|(?:(?:install|run|manage|search|format|lint|test|build)(?: \w+){0,2}"
    r"|\w+ (?:are|should (?:always )?be|must be) \w+) (?:with|via|using|through))"
)
CHOICE = (
    rf"(?:{_REPO} |to \w+ |always )?{_CHOOSE} (?:only )?"
    rf"(?:{_WHAT}|(?:the|our) \w+(?: \w+)?|logging|\w+(?= *$))(?: only| instead)?"
)
BARE_CHOICE = (
    rf"(?:this is |are |{_REPO} is |(?:the|our) package manager is )?{_WHAT}(?: (?:only|repo|project"
    rf"|shop|workspace|monorepo))?"
)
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
    rf"(?:first )?(?:(?:run|running|execute|do|(?:\w+ ){{1,3}}with|never skip) )?{_WHAT}"
    rf"(?: (?:must|should|has to|have to|needs to|is)(?: always)? (?:pass|succeed|be run|run"
    rf"|be green|be clean"
    rf"|required|mandatory))?{_PASSES}(?: and (?:fix|make sure) .*)?"
)
# These are rewritten as "run … before …".
STEPS_IN_OTHER_WORDS = (
    rf"always (?:run )?(?P<what>{_THING}) (?:first )?(?:and )?then (?P<act>commit|push)",
    rf"(?:never|no) (?P<act>\w+)(?: anything| code)? (?:without|until|unless|before) (?:first )?"
    rf"(?:running |you (?:have )?(?:run|ran) |having run |a (?:green|passing) )?(?P<what>{_THING}){_PASSES}",
    rf"only (?P<act>\w+) (?:after|once|when|if) (?:running )?(?P<what>{_THING}){_PASSES}",
    rf"(?:(?:every|each|all) )?(?P<act>\w+) (?:(?:must|should|has to|needs to) (?:be preceded by|pass)"
    r"|(?:needs?|requires?) (?:passing|green|clean|a passing|a green|a clean)) "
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
