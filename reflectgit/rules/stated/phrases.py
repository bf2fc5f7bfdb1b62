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
_ASK = r"(?:(?:can|could|would|will) (?:you|we) |mind |please |also |and |let'?s )*"
_WRITE = r"(?:add|append|put|write|note|record|save|document|mention|get|include|jot|adding|putting|noting)"

# These four apply to the sentence as it was typed. The first is the quick test for the others.
MAY_ASK = r"(?i)\.md|instruction|memory|rule|note|remember|down"
ASKS_TO_RECORD = (
    rf"(?i)^{_ASK}(?:(?:(?:{_WRITE}|make|update|edit|amend) (?:(?:down|this|it|the following|sure|an?"
    rf"|new|rule|note|line|entry|to|in|into) )*|(?:this|that) (?:should go|belongs|goes) in "
    rf"|(?=\S+ (?:should|needs to) )|i(?:'d like| want) ){_NOTES}|(?:add|make) (?:it )?an? (?:rule|note)"
    rf"(?: (?:to|in) {_NOTES}| somewhere| of this)?)(?: please)?"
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
    r"|in (?:the )?future|for the future|future reference|(?:only|to|by|\d is) (?:\w+ ){0,3}(?:ci"
    r"|pipeline|workflow)\b|remember|rule|policy|convention|every|each|whenever|must"
    r"|any (?:commit|push|change)|banned|forbidden|prohibited|disallowed|not (?:allowed|permitted)"
    r"|off limits|read.only|no circumstances?|nobody|no one|(?:stop|quit) [\w-]+ing|told you"
    r"|telling you|knock it off|cut it out|enough with|reserved|tired of|sick of|starting now"
    r"|from today on|for the last time|habit|deprecated|not yours"
    rf"|we (?!should|can|could|need|will|want)|only (?:ever|one|i|\w+ (?:\w+ )?(?:is allowed|may"
    rf"|runs)|use|run|be|ci|for|commit|push)|\d only"
    rf"|{_REPO}|by hand|manual(?:ly)?|next time|hand-edit|generated)"
)
# These make an instruction last from the sentence before or after it, too.
EXPLAINS = r"generated\b|overwritten|told you|how many times|wrong package manager|\brules? :"
PASSING = (
    r"\b(?:yet|for now|right now|just now|today(?! on\b)|tonight|tomorrow|at the moment"
    r"|for the (?:moment|time being)"
    r"|this (?:time|once|one|task|pr|change|commit|branch|session|run|fix|ticket|step|case|week|morning"
    r"|afternoon|round|refactor|conversation|chat)|temporar\w+|for a (?:bit|while|sec\w*|minute|moment))\b"
)
# With no sign that it lasts, any of these in the message ties an instruction to the work in hand.
BUSY = r"\b(?:i am|i'll|i will|i (?:already|just|want to)|now|still|currently|is (?:down|running|broken))\b"
OTHER_TASK = (
    r"(?:just|only|now|focus|fix|implement|refactor|investigate|debug|continue)\b(?! use| run)"
)
# "We use pnpm" rules out npm. A line that only lists pnpm does not.
EXCLUSIVE = r"\b(?:uses?|only|shop|stick|package manager is|(?:this is|we are) an?) "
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
    r"|whatever(?! you do)|up to you|your call|what do you think|outdated"
    r"|is that (?:still )?(?:right|true))\b"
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
    rf"|(?:in|for|on|to|across|throughout) {_REPO}|for the record|to be clear|in general|as a rule"
    r"|behind my back|from you|from today on|willy.nilly"
    r"|whatever you do|(?:just )?so you know|starting now"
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
    ("swap", r"^swap (?:out )?(@\d+) (?:out )?(?:for|with) (@\d+)", r"not \1 , use \2"),
    ("switch", r"^switch from (@\d+) to (@\d+)(?= ,|$)", r"not \1 , use \2"),
    ("rather", r"rather (?:you|we) used? (@\d+) than", r"rather , use \1 , not"),
    ("ran", r"(?<=if you never )ran", "run"),
    ("and", r"(@\d+) (?:is|are) (?:[\w-]+ ){1,4}and (?=must|should|off|read)", r"\1 "),
    ("only", r"(@\d+) \w+ only be (?:changed|updated|modified|edited) "
     r"(?:by|via|through|with) (?:running )?(?=@)",
     r"never edit \1 , use "),
    ("only", r"only (?:change|update|modify) (@\d+) (?:by running|via|through|with) (?=@)",
     r"never edit \1 , use "),
    ("(", r"\b(?:lint|format|test|typecheck) \( (@\d+) \)", r"run \1"),
    ("replaces", r"(@\d+) replaces (@\d+)$", r"use \1 , not \2"),
    ("nobody", r"^nobody (commit|push)e?s (?=with|using)", r"never \1 "),
    ("but", r"(?:nobody|no one) but", "only"),
    ("never", r"^never , (?=(?:run|use|edit|touch|call) )", "never "),  # "never, ever run"
    ("team", r"(?:our|this|the) team (?:never|does not) (\w+?)(?:(?<=sh)es|s)? ", r"never \1 "),
    ("in", r"^(in @\d+) (?=we |you )", r"\1 , "),
    ("prefer", r"prefer (@\d+) to (?=@)", r"prefer \1 , not "),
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
    r"^(?:(?:and|but|so|then|ok|okay|let'?s|oh|hey|ugh|btw|fyi|actually|yes|yeah|nope|nah|wait"
    r"|just(?= use| run)"
    r"|no(?= (?:use|do not|never|we|always|stop|you|it|i|just|run|edit|change|update|call)\b)"
    r"|(?:promise|swear)(?: me)?(?: that)? you will|i said|(?:our|the) (?:\w+ )?(?:policy|rule"
    r"|convention) is(?: that)?"
    rf"|i{_WISH} you{_WISH}(?= (?:never|not|do not|stop|quit|always|only|run|use)\b)"
    r"|make it a habit|get in(?:to)? the habit of"
    r"|(?:remember|note|keep in mind|make sure|be sure|ensure|do not forget|never forget))"
    r"(?: that| to)?(?: you(?= always| never| do| run| use))? )+"
)
_WHO = r"(?:you|we|agents?|the agent|claude|one)"
NEGATION = (
    rf"^(?:(?:{_WHO} )?(?:(?:should|must|may|shall|are to) (?:never|not)|are (?:not|never) "
    r"(?:allowed|permitted|supposed) to)|you can (?:not|never)|(?:we )?(?:do not|never|no longer|avoid)"
    r"|(?:stop|quit)(?= [\w-]+ing\b)|i am (?:so )?(?:tired|sick) of you|refrain from|not to"
    r"|to (?:not|never)|no more|(?:nobody|no one) "
    r"(?:should|may|must)"
    r"|under no circumstances?(?: (?:should|may|are) you)?"
    r"|i (?:do not|never) want (?:(?:to see )?you |to see |any |an? |(?=@))|i would rather you did not"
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
    r"|working (?:tree|copy|directory)|checkout|clone|branches)|without (?:first )?(?:(?:asking"
    r"|checking with)(?: me)?(?: first)?"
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
# "For dependency management" is general, and "for the docs site" is not.
GENERAL_PURPOSE = (
    r"(?<=\d) (?:for|to)(?: (?!(?:the|this|that|these|those|my|it|in|on|if|when|unless|except|until"
    r"|only|instead|rather|not|never|and|but|now|ci|legacy|old|global|frontend|backend)\b)[a-z-]+){1,3}"
    r"(?= [,;]| instead| rather| and not|$)"
)
_BRANCH = r"(?:the |origin[ /])?(?P<branch>main|master|develop|trunk|production)(?: branch)?"
_ALSO_BRANCH = r"(?: or (?P<other>main|master|develop))?"

BANS = (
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
# An option may be named with what it is passed to.
HOSTS = r"\b(?:commit|push|merg|pull|install)\w*|\bwhen(?= commit| push| install)"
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
# After "CI runs X", these forbid X.
NOT_YOU = (
    r"(?:not|never) (?:by |for )?(?:you|yours|your job|us|locally|by hand|manually)"
    r"|you (?:never do|do not)"
)
NO_MORE = r"\b(?:never (?:ever )?again|stop (?:it|that))\b"
# After these, "don't do that" is about leaving something out.
OMITTED = (
    r"\b(?:forg[eo]t\w*|skip\w*|without|(?:did|have) not|ignor\w+|remov\w+|delet\w+|kill\w*) "
    r"(?:\w+ ){0,2}@"
)
HENCEFORTH = r"\b(?:from (?:now|here) on|going forward|always|in (?:this|our) (?:repo|project))\b"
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

_EACH = (
    r"(?:(?:you|we|every|single|and|each|any|a|an|the|your|making|make|creating|create|doing|do|can"
    r"|are about to) )*"
)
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
    rf"|finished)| (?:you )?(?:commit|push)\w* .*\bfirst)) {_EACH}{_ACT}"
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
NOT_WITHOUT = (
    rf"(?:never|no) (?P<act>\w+)(?: anything| code)? (?:without|until|unless|before) (?:first )?"
    rf"(?:running |you (?:have )?(?:run|ran) |having run |a (?:green|passing) )?{_WHAT}{_PASSES}"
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
SCOPE = rf"(?:^| )(?:in|under|inside|within|from) {PLACE}(?= [,;:]| never| do not| use| not | must| should|$)"
