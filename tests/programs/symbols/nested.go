// Stops at a breakpoint, three calls deep, on the main thread.
package main

import "runtime"

type tree struct{ depth int }

func init() { runtime.LockOSThread() }

//go:noinline
func (t *tree) descend() {
	runtime.Breakpoint()
	t.depth++
}

//go:noinline
func outer() { new(tree).descend() }

func main() { outer() }
