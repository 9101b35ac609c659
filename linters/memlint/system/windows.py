"""The calls of Windows that Python does not offer."""

import ctypes
import sys
from ctypes.wintypes import HANDLE

assert sys.platform == "win32"

SUSPENDED = 0x4  # a flag for starting a process
_READ, _SHARE_NOTHING, _OPEN_EXISTING = 0x1, 0, 3
_SHARING_VIOLATION = 32

_kernel = ctypes.WinDLL("kernel32", use_last_error=True)
_kernel.CreateJobObjectW.restype = _kernel.CreateFileW.restype = HANDLE


class Job:
    """A process with all that it starts, even after their parents have ended."""

    def __init__(self, process: int) -> None:
        """Takes the handle of a `SUSPENDED` process, which cannot have started another yet, and lets it run."""
        self._handle = HANDLE(_kernel.CreateJobObjectW(None, None))
        _kernel.AssignProcessToJobObject(self._handle, HANDLE(process))
        ctypes.WinDLL("ntdll").NtResumeProcess(HANDLE(process))

    def stop(self) -> None:
        _kernel.TerminateJobObject(self._handle, 1)

    def close(self) -> None:
        _kernel.CloseHandle(self._handle)


def is_open(path: str) -> bool:
    """Whether any program has the file open."""
    handle = _kernel.CreateFileW(path, _READ, _SHARE_NOTHING, None, _OPEN_EXISTING, 0, None)
    if handle == HANDLE(-1).value:
        return ctypes.get_last_error() == _SHARING_VIOLATION
    _kernel.CloseHandle(HANDLE(handle))
    return False
