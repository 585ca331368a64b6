# shellcheck shell=bash disable=SC2016,SC2034,SC2154
# ble.sh replaces readline and runs commands itself, so the hooks and keys go through it.

__ct_begin() {
    __ct_prompt=0
    __ct_prepare
    # Its own handler would let the rest of the command run. It puts that back for the next one.
    builtin trap - INT
    builtin printf %s "$__ct_shown"
    __ct_mark "S;$__ct_id;$__ct_jobs"
} 2>/dev/null

__ct_ble_preexec() { ((__ct_id)) || { __ct_prompt=0; __ct_mark 'S;0;0'; }; }

# bash runs PROMPT_COMMAND itself only when it has abandoned a command, and ble.sh's steps after it.
__ct_ble_resume() {
    [[ ${_ble_edit_exec_inside_prologue-} ]] || return 0
    ble-edit/exec:gexec/restore-state
    ble-edit/bind/.tail
}

# The EXIT trap is ble.sh's. After an error under `set -e` it would unload itself and leave the shell
# alive but deaf. It has set the command's options aside by now.
__ct_ble_exit() {
    local status=$?
    [[ ${_ble_trap_set-} == *e* && $__ct_confined && $status != 0 && $__ct_command != *'builtin exit'* ]] || return 0
    ble/base/unload EXIT
    __ct_restart "$status"
}

ble/widget/__ct_key() {
    local READLINE_LINE=$_ble_edit_str READLINE_POINT=$_ble_edit_ind __ct_accepts=''
    "$1"
    ble-edit/content/reset-and-check-dirty "$READLINE_LINE"
    _ble_edit_ind=$READLINE_POINT _ble_edit_mark=0
    [[ $__ct_accepts ]] || return 0
    local HISTCONTROL=ignorespace bleopt_edit_magic_accept=''
    ble/widget/accept-line
}

__ct_accept() { __ct_accepts=$1; }

# The shell's options are the person's only once ble.sh runs the line, so the rest waits until then.
__ct_submit() {
    __ct_plain=''
    __ct_compose
    READLINE_LINE=" __ct_begin;$READLINE_LINE"
}

for __ct_keymap in emacs vi_imap vi_nmap; do
    ble-bind -m "$__ct_keymap" -f C-M-S-f12 '__ct_key __ct_load'
    ble-bind -m "$__ct_keymap" -f C-M-S-f11 '__ct_key __ct_restore'
    ble-bind -m "$__ct_keymap" -f C-M-S-f10 '__ct_key __ct_stash'
done
blehook PREEXEC!=__ct_ble_preexec POSTEXEC!=__ct_end EXIT!=__ct_ble_exit
# It would take the lines that ct-send types for a paste, and not run them.
bleopt accept_line_threshold=-1
__ct_shadowed=$(builtin declare -f exit trap)
PS0=${PS0+${PS0//"$__ct_ps0"/}}
builtin unset __ct_keymap
