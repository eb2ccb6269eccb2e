package pace

import (
	"os"
	"sync"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// bell is an event counter that the network poller watches along with the clients.
var bell = sync.OnceValues(func() (syscall.RawConn, error) {
	fd, err := unix.Eventfd(0, unix.EFD_CLOEXEC|unix.EFD_NONBLOCK)
	if err != nil {
		return nil, err
	}
	return os.NewFile(uintptr(fd), "bell").SyscallConn()
})

// awaitPoll rings the bell and sleeps until the poller hears it. After a failure, work only goes on sooner.
// Group commit waits here too: on one core a short sleep in its place loses 44% of the publishes a second.
func awaitPoll() {
	raw, err := bell()
	if err != nil {
		return
	}
	rung := false
	_ = raw.Read(func(fd uintptr) (done bool) {
		if rung {
			return true
		}
		// An ordinary call would wake the runtime's monitor thread, which costs more than all of this.
		one := uint64(1)
		_, _, errno := unix.RawSyscall(unix.SYS_WRITE, fd, uintptr(unsafe.Pointer(&one)), unsafe.Sizeof(one))
		rung = errno == 0
		return !rung
	})
}
