#!/bin/sh
# reflectgit in a scratch repository, through the real hooks. Run it with `make demo`.
set -eu

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export HOME="$scratch" XDG_CONFIG_HOME="$scratch" XDG_DATA_HOME="$scratch" GIT_PAGER=cat
mkdir "$scratch/shop"
cd "$scratch/shop"
git init -q -b main
git config user.name Demo
git config user.email demo@example.com

title() { printf '\n== %s\n' "$1"; }
show() {
    printf '\n$'
    for word; do
        case $word in *" "*) printf " '%s'" "$word" ;; *) printf ' %s' "$word" ;; esac
    done
    printf '\n'
    "$@" 2>&1
}

mkdir -p src/auth src/billing
cat >src/billing/webhooks.py <<'END'
def handle_event(event, seen):
    if event.id in seen:
        return
    seen.add(event.id)
    charge(event)
END

title "Set up"
show git reflect init --agent claude --agent codex
git add -A
git commit -qm "Start the shop" >/dev/null 2>&1

# No model runs here. These send a hook what its client would, and print what the hook answers.
hook() {
    printf '{"session_id": "%s", "cwd": "%s", "hook_event_name": "%s", %s}' "$1" "$PWD" "$2" "$3" |
        git-reflect hook "$1" | python3 -c 'import json, sys
answer = json.loads(sys.stdin.read() or "{}")
inner = answer.get("hookSpecificOutput", {})
texts = inner.get("permissionDecisionReason"), inner.get("additionalContext"), answer.get("reason")
for text in filter(None, (*texts, answer.get("systemMessage"))):
    print("  | " + text.replace("\n", "\n  | "))'
}
call() { printf '"tool_name": "Bash", "tool_input": {"command": "%s"}' "$1"; }
you_tell() {
    printf '\nYou, to %s: %s\n' "$1" "$2"
    hook "$1" UserPromptSubmit "\"prompt\": \"$2\""
}
it_ran() {
    printf '\n%s ran: %s\n' "$1" "$2"
    hook "$1" PostToolUse "$(call "$2")"
}
it_tries() {
    printf '\n%s tries: %s\n' "$1" "$2"
    hook "$1" PreToolUse "$(call "$2")" | grep . || echo "  (it runs)"
}

title "Correct one agent in your own words, and it gets a note"
you_tell claude "Add a date picker"
it_ran claude "npm install react-datepicker"
you_tell claude "ugh, not npm, that gives us a second lock file"

title "The agent writes the lesson (this script plays its part), and the rule is proved"
show git reflect add --draft "Install packages with pnpm, not npm" -m "npm makes a second lock file." \
    --forbid-command npm --stops "npm ci" --allows "pnpm install"
hook claude PostToolUse "$(call "git reflect add --draft 'Install packages with pnpm, not npm'")"

title "The next conversation, in another client, is stopped before it repeats the mistake"
it_tries codex "cd web && npm ci"
it_tries codex "cd web && pnpm install"
show git reflect impact

title "You approve it, and it holds for the whole team"
show git reflect drafts approve --all </dev/null
show git reflect commit

title "When a piece of work ends, the agent looks back for what had no cue"
you_tell claude "Can you add it to the changelog as well?"
it_ran claude "git commit -am 'Add a date picker'"
printf '\nclaude stops.\n'
hook claude Stop '"stop_hook_active": false'

title "A risky commit gets a verdict, and carries its record"
echo 'SESSION_HOURS = 12' >src/auth/login.py
git add -A
show git reflect assess --confidence 0.8 --most-likely-wrong "sessions that are already open"
show git commit -qm "Expire sessions"
show git reflect log

title "A lesson lives on its branch"
git switch -qc retries
show git reflect add "Stripe delivers a webhook more than once" --tag billing \
    --file src/billing/webhooks.py::handle_event \
    -m "A retry carries the same event id, so the handler is idempotent on that id."
show git reflect commit
show git reflect recall "why was the customer charged twice for one webhook?"
show git switch -q main
show git reflect recall webhook
show git reflect recall webhook --branch retries

title "Once merged, it meets whoever touches that code"
git merge -q retries
printf '\n\nTIMEOUT = 30\n' >>src/billing/webhooks.py
show git commit -qam "Add a timeout"

show git reflect add "Logs never hold a whole event: it has card data" --type guardrail \
    --file src/billing/ --forbid "log(event)"
git reflect commit >/dev/null

title "A pull request: a stale lesson, a violation and a doubtful author"
git switch -qc faster
cat >src/billing/webhooks.py <<'END'
def handle_event(event, seen):
    log(event)
    charge(event)


TIMEOUT = 30
END
git reflect assess --confidence 0.4 --most-likely-wrong "a retry may now charge twice" >/dev/null
show git commit -qam "Drop the lookup"
show git reflect review
