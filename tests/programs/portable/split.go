// Spends 75% and 25% of its time under two callers of one leaf, which has no frame.
package main

var sink uint64

//go:noinline
func mix(count uint64) {
	x := sink
	for ; count > 0; count-- {
		x = x*2862933555777941757 + count
	}
	sink = x
}

//go:noinline
func post() { mix(300000); sink++ }

//go:noinline
func audit() { mix(100000); sink++ }

func main() {
	for i := 0; i < 150; i++ {
		post()
		audit()
	}
}
