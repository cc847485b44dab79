# shellcheck shell=bash
# The client's shell, bash or zsh, sources this before each command. No hook may change the output of a command that
# fails, but that output is a file until the shell has exited, so the shell has hookguard mask it on the way out.
# hookguard puts the function _hookguard_run above this text.

_hookguard_line=${BASH_EXECUTION_STRING-${ZSH_EXECUTION_STRING-}}
_hookguard_start=$PWD

# $1 is the exit code, and $2 the last command: a signal can end bash with 0 as the code that its trap sees.
_hookguard_exit() {
  case $1:$2 in
    0: | 0:pwd* | 0:exit*) ;;
    *) _hookguard_run mask-output -- "$_hookguard_start" "$_hookguard_line" || : ;;
  esac
}

# Runs the client's whole line in a shell of its own.
_hookguard_again() {
  _hookguard_flags=-c
  if { shopt -q login_shell || [[ $- == *l* ]]; } 2>/dev/null; then _hookguard_flags=-lc; fi
  _HOOKGUARD_INNER=1 "${ZSH_ARGZERO-$BASH}" "$_hookguard_flags" "$_hookguard_line"
}

if [ -n "${_HOOKGUARD_INNER-}" ] || [ -z "$_hookguard_line" ]; then
  unset _HOOKGUARD_INNER
elif [ -S /dev/stdout ]; then
  # The lines of a Monitor go straight to the model, so they are masked on their way.
  set -o pipefail
  _hookguard_again |
    { _hookguard_run mask-output --lines -- "$_hookguard_start" "$_hookguard_line" 2>/dev/null || cat; }
  exit
elif [ -f /dev/stdout ]; then
  trap '{ _hookguard_exit "$?" "${BASH_COMMAND-}"; } 2>/dev/null' EXIT
  # A command that may replace this trap, this shell or its output gets a shell of its own, and this one waits for it.
  case $_hookguard_line in
    *" eval "*trap* | *" eval "*exec* | *" eval "*exit* | *" eval "*source* | *" eval "*[\'\;\&\{$'\n']". "* | \
      *" eval "*[\;\&\{]" . "*)
      { _hookguard_again 2>&1; } 2>/dev/null
      exit
      ;;
  esac
fi
