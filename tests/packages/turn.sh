#!/usr/bin/env bash
# One claude turn in the jail that is on PATH. scripts/test-packages runs this as root in a bare
# Debian, in a network namespace of its own. The model is the tests' mock, which serves
# api.anthropic.com on loopback with a certificate that the system trusts.
set -euo pipefail

key=sk-ant-$(printf 'api03-%095d' 0)
# shellcheck disable=SC2016  # For the agent's shell.
tool_call='echo edited >>notes.txt; cat ~/diary; echo "key=$ANTHROPIC_API_KEY"'

fail() {
  echo "turn: $*" >&2
  exit 1
}

serve_model() {
  local new=(openssl req -x509 -days 2 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256)
  local authority=/usr/local/share/ca-certificates/mock.crt
  "${new[@]}" -subj /CN=authority -keyout ca.key -out $authority
  "${new[@]}" -subj /CN=model -keyout model.key -out model.pem -CA $authority -CAkey ca.key \
    -addext basicConstraints=CA:false -addext subjectAltName=DNS:api.anthropic.com
  update-ca-certificates
  echo '127.0.0.1 localhost api.anthropic.com' >/etc/hosts
  ip link set lo up
  # It prints its port when it listens, and it ends with the pid namespace.
  read -r _ < <(python3 model.py --command "$tool_call" --port 443 --cert model.pem \
    --key model.key --log requests)
}

as_user() { su --login user --command "mkdir -p agent && cd agent && $1"; }

# usage: turn [PREFIX]        Prints the model's answer, which quotes the tool's output.
turn() {
  as_user "ANTHROPIC_API_KEY=$key CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC=1 timeout 300 \
    ${1-} claude -p go --dangerously-skip-permissions"
}

cd /srv
serve_model
as_user 'git init -q && echo first >notes.txt && echo "Dear diary" >~/diary
  echo "network.allow_private = [\"api.anthropic.com\"]" >~/loopback.toml'

answer=$(turn 'jail -p ~/loopback.toml')
echo "$answer"
[[ $answer == *MOCK_DONE*key=sk-ant-* ]] || fail "the tool did not run"
[[ $(as_user 'cat notes.txt') == $'first\nedited' ]] || fail "the edit is missing"
[[ $answer != *'Dear diary'* ]] || fail "the agent read a file in the home"
[[ $answer != *"$key"* ]] || fail "the agent has the real key"
grep -qF "\"x-api-key\": \"$key\"" requests || fail "the model did not get the real key"
as_user 'jail undo --yes'
[[ $(as_user 'cat notes.txt') == first ]] || fail "undo left the edit"

[[ $(turn) == *'Dear diary'*"key=$key"* ]] || fail "without jail, the tool reads no more than in it"
