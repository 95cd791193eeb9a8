// Spins in leaf. Its C code makes the system's linker put other code before Go's.
package main

// static int one(void) { return 1; }
import "C"
import "time"

var sink int

//go:noinline
func leaf() {
	for i := 0; i < 1000000; i++ {
		sink += i
	}
}

func main() {
	sink = int(C.one())
	for start := time.Now(); time.Since(start) < 500*time.Millisecond; {
		leaf()
	}
}
