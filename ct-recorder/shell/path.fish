# On macOS, a login fish puts the folders of /etc/paths first, and has no hook before the dotfiles.
# The caller's folders go back in front of those, behind whatever the dotfiles have put first.
if command -sq /usr/libexec/path_helper; and test -r /etc/paths
    set -l system (string match -v '' </etc/paths)
    set -l own
    set -l seen
    for folder in $PATH
        # The dotfiles may name that folder too, so its last place is the system's.
        test "$folder" = "$system[1]"; and set own $seen
        set -a seen $folder
    end
    set -l mended
    for folder in $own $CLAUDE_TERM_PATH $PATH
        contains -- $folder $PATH; and not contains -- $folder $mended; and set -a mended $folder
    end
    contains -- "$system[1]" $PATH; and set -gx PATH $mended
end
set -eg CLAUDE_TERM_PATH
