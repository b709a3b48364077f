#include "scanner/privilege/sudo_policy.h"

#include <fnmatch.h>

bool program_runs_anything(const char *name)
{
    static const char *const programs[] = {
        /* Shells and interpreters */
        "sh ash bash dash ksh mksh zsh csh tcsh fish busybox toybox pwsh",
        "python python[23] python[23].[0-9] python3.[0-9][0-9] perl perl5* ruby ruby[0-9]* php "
        "php[0-9]* lua lua5* node nodejs deno bun java tclsh expect awk gawk mawk nawk sed",
        /* Programs that start the command that they are given */
        "env nice nohup timeout time stdbuf setsid ionice taskset chrt flock xargs find watch "
        "script chroot unshare nsenter setpriv capsh runuser gosu su-exec start-stop-daemon "
        "run-parts strace ltrace gdb screen tmux socat systemd-run",
        /* Programs with a shell escape or a hook */
        "vi vim vim.* view nvim ex ed nano emacs less more man git make tar zip rsync ssh scp "
        "sqlite3 gcc systemctl docker podman",
        /* Package managers, which run the scripts of what they install */
        "apt apt-get aptitude dpkg apk yum dnf microdnf rpm zypper pacman pip pip3 pipx uv uvx "
        "npm npx yarn pnpm gem cargo go",
        /* Programs that can replace any file, and so any program that root runs */
        "cp mv dd tee install ln chmod chown setcap setfacl curl wget",
    };
    FOR_EACH_IN_TABLE (patterns, programs)
        if (text_matches(name, *patterns))
            return true;
    return false;
}

static bool matches_a_shell(const char *pattern)
{
    static const char *const shells[] = {"/bin/sh", "/bin/bash", "/usr/bin/sh", "/usr/bin/bash"};
    FOR_EACH_IN_TABLE (shell, shells)
        if (fnmatch(pattern, *shell, FNM_PATHNAME) == 0 ||
            (text_ends_with(pattern, "/") && text_equal(path_beneath(*shell, pattern), "sh")))
            return true;
    return false;
}

bool sudo_path_runs_anything(const char *pattern)
{
    /* These are often setuid, and check their caller: only a real uid of 0 sets them free. */
    static const char TRUST_ROOT[] = "su sudo mount passwd chpasswd usermod useradd crontab pkexec";
    const char *name = path_basename(pattern);
    return program_runs_anything(name) || text_matches(name, TRUST_ROOT) ||
           matches_a_shell(pattern);
}
