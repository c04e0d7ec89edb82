package sim

import (
	"errors"
	"flag"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

var (
	seeds    = flag.Uint64("seeds", 2000, "how many seeds to run")
	from     = flag.Uint64("from", 1, "the first of them")
	seed     = flag.Uint64("seed", 0, "run only this seed, and print its transcript")
	check    = flag.String("check", "", "count only violations of the checks that match this expression")
	failures = flag.Int("failures", 1, "stop once this many seeds have failed")
)

func TestSeeds(t *testing.T) {
	if *seed != 0 {
		if err := Run(*seed, os.Stdout); err != nil {
			t.Fatal(err)
		}
		return
	}
	failed := search(regexp.MustCompile(*check))
	for _, n := range failed {
		t.Errorf("seed %d: %v", n, Run(n, nil))
	}
	if len(failed) > 0 {
		var transcript strings.Builder
		_ = Run(failed[0], &transcript)
		t.Logf("go test ./internal/sim -run TestSeeds -seed %d\n%s", failed[0], &transcript)
	}
}

// These seeds reach corners that the first 2,000 do not.
func TestRareSeeds(t *testing.T) {
	text, err := os.ReadFile("testdata/seeds.txt")
	if err != nil {
		t.Fatal(err)
	}
	for field := range strings.FieldsSeq(string(text)) {
		n, err := strconv.ParseUint(field, 10, 64)
		if err == nil {
			err = Run(n, nil)
		}
		if err != nil {
			t.Errorf("seed %s: %v", field, err)
		}
	}
}

func TestSeedsWhoseWavesHaveSteps(t *testing.T) {
	for i := range uint64(100) {
		n := firstWaveSteps + i/4*16 + i%4
		if err := Run(n, nil); err != nil {
			t.Errorf("seed %d: %v", n, err)
		}
	}
}

// search runs the seeds on all cores, and returns those that fail.
func search(checks *regexp.Regexp) (failed []uint64) {
	var (
		next    atomic.Uint64
		mu      sync.Mutex
		workers sync.WaitGroup
	)
	last := *from + *seeds - 1
	next.Store(*from - 1)
	for range runtime.GOMAXPROCS(0) {
		workers.Go(func() {
			for n := next.Add(1); n <= last; n = next.Add(1) {
				if v, ok := errors.AsType[*Violation](Run(n, nil)); ok && checks.MatchString(v.Check) {
					mu.Lock()
					failed = append(failed, n)
					if len(failed) >= *failures {
						next.Store(last)
					}
					mu.Unlock()
				}
			}
		})
	}
	workers.Wait()
	slices.Sort(failed)
	return failed
}

func TestASeedAlwaysGivesTheSameRun(t *testing.T) {
	for n := range uint64(20) {
		var first, second strings.Builder
		_, _ = Run(n, &first), Run(n, &second)
		if first.Len() == 0 || first.String() != second.String() {
			t.Errorf("seed %d gives two transcripts, of %d and %d bytes", n, first.Len(), second.Len())
		}
	}
}
