package direct

import "syscall"

// macOS supports system calls only through its C library, and so through the scheduler.

func read(fd int, p []byte) (int, error)  { return syscall.Read(fd, p) }
func write(fd int, p []byte) (int, error) { return syscall.Write(fd, p) }
