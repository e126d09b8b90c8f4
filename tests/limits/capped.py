"""Runs a program under caps. Its output goes to stdout, and its status and costs to stderr.

This is a process of its own because a child's peak memory starts at its parent's.
"""

import os
import resource
import sys

MEMORY_CAP = 1 << 30
CPU_SECONDS_CAP = 120

resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS_CAP, CPU_SECONDS_CAP))
one_output = [(os.POSIX_SPAWN_DUP2, 1, 2)]
child = os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=one_output)
_, status, usage = os.wait4(child, 0)
cpu_seconds = usage.ru_utime + usage.ru_stime
print([os.waitstatus_to_exitcode(status), cpu_seconds, usage.ru_maxrss * 1024], file=sys.stderr)
