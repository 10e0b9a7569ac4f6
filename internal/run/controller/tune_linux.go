package controller

import (
	"syscall"
	"time"
)

// timerSlack is how late the kernel may fire a timer, so that it can fire several together.
const timerSlack = 3 * time.Millisecond

// relaxTimers saves about a quarter of the CPU time at rest. Whenever the process wakes, Go's monitor
// thread naps for 20 µs at a time until it is idle again, and each nap is costly in a virtual machine.
func relaxTimers() {
	// It fails in a binary that uses cgo, which then keeps the default slack.
	_, _, _ = syscall.AllThreadsSyscall(syscall.SYS_PRCTL, syscall.PR_SET_TIMERSLACK, uintptr(timerSlack), 0)
}
