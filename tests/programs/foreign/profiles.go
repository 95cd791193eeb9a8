// Writes each of Go's profiles as text and as protobuf into the current directory.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"sync"
	"time"
)

type store struct{ kept [][]byte }

//go:noinline
func (s *store) grow(size int) { s.kept = append(s.kept, make([]byte, size)) }

//go:noinline
func idle(started *sync.WaitGroup, never chan int) {
	started.Done()
	<-never
}

//go:noinline
func contend() {
	var lock sync.Mutex
	var all sync.WaitGroup
	for i := 0; i < 4; i++ {
		all.Add(1)
		go func() {
			lock.Lock()
			time.Sleep(5 * time.Millisecond)
			lock.Unlock()
			all.Done()
		}()
	}
	all.Wait()
}

func write(profile, file string, debug int) {
	out, err := os.Create(file)
	if err != nil {
		panic(err)
	}
	defer out.Close()
	if err := pprof.Lookup(profile).WriteTo(out, debug); err != nil {
		panic(err)
	}
}

func main() {
	runtime.SetBlockProfileRate(1)
	runtime.SetMutexProfileFraction(2)
	var started sync.WaitGroup
	for i := 0; i < 7; i++ {
		started.Add(1)
		go idle(&started, make(chan int))
	}
	started.Wait()
	for i := 0; i < 4; i++ {
		contend()
	}
	s := new(store)
	for i := 0; i < 300; i++ {
		s.grow(100 << 10)
	}
	runtime.GC()
	runtime.GC()
	for _, profile := range []string{"heap", "goroutine", "block", "mutex"} {
		write(profile, profile+".txt", 1)
		write(profile, profile+".pb.gz", 0)
	}
	write("goroutine", "dump.txt", 2)
	runtime.KeepAlive(s)
}
