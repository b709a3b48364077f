"""only_calls.py FILE COMMAND...: every system call that FILE does not name fails with EPERM."""

import ctypes
import errno
import os
import sys

ALLOW, FAIL = 0x7FFF0000, 0x00050000 | errno.EPERM

seccomp = ctypes.CDLL("libseccomp.so.2")
seccomp.seccomp_init.restype = ctypes.c_void_p
context = ctypes.c_void_p(seccomp.seccomp_init(FAIL))
with open(sys.argv[1], "rb") as names:
    for name in names.read().split():
        seccomp.seccomp_rule_add(context, ALLOW, seccomp.seccomp_syscall_resolve_name(name), 0)
if seccomp.seccomp_load(context) != 0:
    sys.exit("the filter was refused")
os.execvp(sys.argv[2], sys.argv[2:])
