# Marks where commands start and end, and loads the agent's command when its key arrives.

# __ct_id is 0 for the person's commands.
set -g __ct_id 0
set -g __ct_last 0
set -g __ct_prompt 0
set -g __ct_typed ''

test -e $__ct_dir/initial; or $__ct_recorder initial $__ct_dir

function __ct_mark
    printf '\e]7717;%s;%s\a' $__ct_nonce $argv[1] >/dev/tty
end

# Gives back a variable that was lent to the agent's command, unless the command set it itself.
function __ct_return --argument-names name lent
    test "$$name" = "$lent"; or return 0
    if set -q argv[3]
        set -gx $name $argv[3]
    else
        set -eg $name
    end
end

function __ct_tidy
    # This one is in the environment so that it outlives `exec fish`.
    set -q CLAUDE_TERM_LENT; and eval $CLAUDE_TERM_LENT
    set -eg CLAUDE_TERM_LENT
    set -q __ct_made_private; and set -eg fish_private_mode __ct_made_private
    set -g __ct_id 0
    set -eg __ct_command __ct_shown __ct_traps_before
    set -g __ct_prompt 1
    # fish 4 names keys where fish 3 spells their bytes.
    set -l keys ctrl-alt-shift-f12 ctrl-alt-shift-f11 ctrl-alt-shift-f10
    string match -q '3.*' $version; and set keys \e'[24;8~' \e'[23;8~' \e'[21;8~'
    for mode in default insert visual replace
        bind -M $mode $keys[1] __ct_load
        bind -M $mode $keys[2] __ct_restore
        bind -M $mode $keys[3] __ct_stash
    end
end

function __ct_greet --on-event fish_prompt
    functions -e __ct_greet
    __ct_tidy
    __ct_mark "H;$fish_pid;fish"
end

function __ct_start --on-event fish_preexec
    set -g __ct_prompt 0
    set -g __ct_generation $status_generation
    set -q __ct_shown; and printf '%s\n' $__ct_shown
    __ct_mark "S;$__ct_id;0"
end

# fish's `trap` defines a function for each signal. Those of the agent's command end with it.
function __ct_release
    for handler in (functions --all --names | string match '__trap_handler_*')
        contains $handler $__ct_traps_before; and continue
        test $handler = __trap_handler_EXIT; and $handler
        functions -e $handler
    end
end

function __ct_end --on-event fish_postexec
    set -l code $status
    # `x &` and `set` leave the last command's status in place.
    test "$status_generation" = "$__ct_generation"; and set code 0
    set -q __ct_traps_before; and __ct_release
    test -e $__ct_dir/after-run; and command sh $__ct_dir/after-run
    set -l typed 0
    test -n "$__ct_typed"; and set typed 1
    set -g __ct_ending "E;$__ct_id;$code;$typed"
    # This event also comes for `exit`, so then only a prompt shows that the shell lives on.
    if string match -qr '\bexit\b' -- "$argv"
        __ct_mark "C;$__ct_id"
    else
        __ct_mark_end
    end
end

function __ct_mark_end --on-event fish_prompt
    set -q __ct_ending; or return
    __ct_mark $__ct_ending
    set -eg __ct_ending
    __ct_tidy
end

# A background job's end is no part of the agent's output.
if functions -q fish_job_summary; and not functions -q __ct_job_summary
    functions -c fish_job_summary __ct_job_summary
    function fish_job_summary
        test $__ct_id != 0 -a "$argv[2]" = 0; or __ct_job_summary $argv
    end
end

function __ct_exit --on-event fish_exit
    __ct_mark "X;$__ct_id;$status"
    test $__ct_id = 0; or $__ct_recorder farewell $__ct_dir
end

function __ct_stash
    set -l typed (commandline)
    test -n "$typed"; or return
    set -g __ct_typed (string join \n -- $typed | string collect)
    commandline -r ''
end

# An empty line gives direnv and the like their turn. The command is then offered again.
function __ct_move
    if not test -d $__ct_cd -a -x $__ct_cd
        __ct_mark "N;$__ct_offer;cd"
        return
    end
    __ct_mark "N;$__ct_offer;moving"
    __ct_stash
    builtin cd $__ct_cd
    set -g __ct_ending "E;0;0;"(string length -- "$__ct_typed")
    commandline -f execute
end

function __ct_load
    set -g __ct_offer 0
    # After Ctrl-S this write waits, and the offer can still be withdrawn.
    __ct_mark K
    true >$__ct_dir/claim; and test -e $__ct_dir/offer; and source $__ct_dir/offer 2>/dev/null
    contains $__ct_offer 0 $__ct_last; and return
    set -g __ct_last $__ct_offer
    if test $__ct_prompt = 0; or commandline --paging-mode; or commandline --search-mode
        __ct_mark "N;$__ct_offer;typing"
        return
    end
    if test -n "$__ct_cd"; and not contains -- (pwd -P) (builtin realpath -- $__ct_cd 2>/dev/null)
        __ct_move
        return
    end

    set -g __ct_id $__ct_offer
    __ct_stash
    set -l undo
    set -l words $__ct_lend
    while set -q words[2]
        set -l name $words[1]
        set -l lent $words[2]
        set -e words[1..2]
        set -l before
        set -q $name; and set before (string escape -- "$$name")
        set -a undo "__ct_return $name '$lent' $before;"
        set -gx $name $lent
    end
    set -q undo[1]; and set -gx CLAUDE_TERM_LENT "$undo"
    if not set -q fish_private_mode
        set -g fish_private_mode 1
        set -g __ct_made_private 1
    end

    if string match -qr '\b(trap|source)\b' -- $__ct_command
        set -g __ct_traps_before (functions --all --names | string match '__trap_handler_*')
    end

    commandline -r -- " $__ct_command"
    if test -z "$__ct_closes"; and string match -qr '\bexit\b' -- $__ct_command
        # In a sourced file, `exit` ends only that file.
        printf '%s\n' $__ct_command >$__ct_dir/command
        set -g __ct_shown $__ct_label
        commandline -r ' source $__ct_dir/command'
    else if test -z "$__ct_plain"; or not commandline --is-valid 2>/dev/null
        set -g __ct_shown $__ct_label
        commandline -r ' eval $__ct_command'
    end
    commandline -f execute
end

function __ct_restore
    test $__ct_prompt = 1; or return
    commandline -C 0
    commandline -i -- $__ct_typed
    set -g __ct_typed ''
end
