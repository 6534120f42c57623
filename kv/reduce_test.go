package kv

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/slugring/slugring/kv/internal/wire"
)

// Reducer lists the keys and values that it is given.
func (testSchema) Reducer([]byte) (Reducer, error) { return &lister{}, nil }

type lister struct{ lines []byte }

func (l *lister) Add(key, data []byte) { l.lines = fmt.Appendf(l.lines, "%s=%s\n", key, data) }
func (l *lister) Result() []byte       { return l.lines }

func reduceAll(t *testing.T, store *Store) (map[string]string, error) {
	listed := map[string]string{}
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Second)
	defer cancel()
	return listed, store.Reduce(ctx, nil, func(result []byte) error {
		for line := range strings.Lines(string(result)) {
			key, data, _ := strings.Cut(strings.TrimSuffix(line, "\n"), "=")
			if _, twice := listed[key]; twice {
				t.Errorf("%s is reduced twice", key)
			}
			listed[key] = data
		}
		return nil
	})
}

// reducing is a cluster with a value in most partitions, and a check of what Reduce and Count make of them.
func reducing(t *testing.T, level int, spares string, run func(s *script, want map[string]string, check func(node string))) {
	scripted(t, "abc", spares, func(s *script) {
		if level > 1 {
			s.reconfigure("abc"+spares, withLaterSchema)
			s.adopt(s.roster.AtLevel(level), "abc"+spares)
		}
		want := map[string]string{}
		for i := range 150 {
			want[fmt.Sprint("key", i)] = "old"
			s.create("a", fmt.Sprint("key", i), "old")
		}
		run(s, want, func(node string) {
			s.t.Helper()
			listed, err := reduceAll(s.t, s.node(node).Store)
			count, countErr := s.node(node).Count(s.ctx)
			if err != nil || countErr != nil || !maps.Equal(listed, want) || count != uint64(len(want)) {
				s.t.Fatalf("%s reduces %v, %v and counts %d, %v; want %v", node, listed, err, count, countErr, want)
			}
		})
	})
}

// countPulls lets every request through, and counts the reads of whole partitions from a quorum.
func (s *script) countPulls() *atomic.Int32 {
	var pulls atomic.Int32
	s.route(func(_, _ string, request *wire.Request) fate {
		if request.GetPull() != nil {
			pulls.Add(1)
		}
		return delivered
	})
	return &pulls
}

func (s *script) put(name, key, data string) {
	s.t.Helper()
	_, err := s.node(name).Update(s.ctx, key, func(Value) ([]byte, error) { return []byte(data), nil })
	s.must(err)
	s.deliver()
}

func TestRuleAReductionShowsWhatAReplicaHasMissed(t *testing.T) {
	for level := 1; level <= 2; level++ {
		reducing(t, level, "", func(s *script, want map[string]string, check func(string)) {
			s.only("ab")
			for i := range 100 {
				want[fmt.Sprint("key", 2*i)] = "new"
				s.put("a", fmt.Sprint("key", 2*i), "new")
			}
			pulls := s.countPulls()
			if check("c"); level == 2 && pulls.Load() > 0 {
				s.t.Errorf("%d pulls, though two copies agree", pulls.Load())
			}
			s.only("bc")
			check("c")
			s.only("c")
			if _, err := reduceAll(s.t, s.node("c").Store); !errors.Is(err, ErrUnavailable) {
				s.t.Fatalf("with no majority: %v", err)
			}
		})
	}
}

func TestRuleAReductionShowsAWriteWhoseCommitWasLost(t *testing.T) {
	reducing(t, 2, "", func(s *script, want map[string]string, check func(string)) {
		s.route(func(_, _ string, request *wire.Request) fate {
			if request.OneWay() {
				return lost
			}
			return delivered
		})
		for i := range 100 {
			want[fmt.Sprint("key", 2*i)] = "new"
			s.put("a", fmt.Sprint("key", 2*i), "new")
		}
		s.only("bc") // whose digests agree, on the old values
		check("b")
	})
}

func TestAReductionReadsOneCopyThoughTalliesDiffer(t *testing.T) {
	reducing(t, 2, "", func(s *script, want map[string]string, check func(string)) {
		for origin, pair := range []string{"ab", "bc"} {
			s.only(pair)
			var tallies []Tally
			for key := range want {
				tallies = append(tallies, Tally{Key: key, Origin: uint64(origin + 1), Total: 1})
			}
			if failed := s.node("b").AddTallies(s.ctx, tallies); len(failed) > 0 {
				s.t.Fatal(failed)
			}
		}
		pulls := s.countPulls()
		if check("a"); pulls.Load() > 0 {
			s.t.Errorf("%d pulls", pulls.Load())
		}
	})
}

func TestAReductionGoesOnWithoutAFrozenNode(t *testing.T) {
	for _, midway := range []bool{false, true} {
		reducing(t, 2, "d", func(s *script, _ map[string]string, check func(string)) {
			joint := s.joint("d", "")
			s.adopt(joint, "abcd")
			check("d") // a new replica has nothing yet
			s.transfer("abcd")
			s.adopt(joint.Finish(), "abcd")
			s.route(func(_, to string, request *wire.Request) fate {
				if to != "b" || midway && request.GetWitness() != nil {
					return delivered
				}
				return unanswered
			})
			began := time.Now()
			if check("a"); time.Since(began) > map[bool]time.Duration{false: 300 * time.Millisecond, true: 2500 * time.Millisecond}[midway] {
				s.t.Errorf("it took %v of simulated time", time.Since(began))
			}
		})
	}
}

func TestTheTalliesOfManyKeysAreThoseOfEach(t *testing.T) {
	for level := 1; level <= 2; level++ {
		reducing(t, level, "", func(s *script, _ map[string]string, _ func(string)) {
			keys := []string{"none", "long", "key1"} // the last comes twice
			for origin, pair := range []string{"ab", "bc", "ac"} {
				s.only(pair)
				tallies := []Tally{{Key: "long", Origin: uint64(origin + 1), Total: 1, Detail: bytes.Repeat([]byte("x"), 200<<10)}}
				for i := range 600 {
					if tallies = append(tallies, Tally{Key: fmt.Sprint("key", i), Origin: uint64(origin%2 + 1), Total: uint64(i + origin)}); origin == 0 {
						keys = append(keys, fmt.Sprint("key", i))
					}
				}
				if failed := s.node(pair[:1]).AddTallies(s.ctx, tallies); len(failed) > 0 {
					s.t.Fatal(failed)
				}
			}
			s.only("bc")
			many, err := s.node("b").TalliesOf(s.ctx, keys)
			s.must(err)
			for i, key := range keys {
				if one, err := s.node("b").Tallies(s.ctx, key); err != nil || !reflect.DeepEqual(one, many[i]) || i > 0 && len(one) < 2 {
					s.t.Fatalf("%s has %d tallies, %v, and among many %d", key, len(one), err, len(many[i]))
				}
			}
			s.only("b")
			if _, err := s.node("b").TalliesOf(s.ctx, keys); !errors.Is(err, ErrUnavailable) {
				s.t.Fatalf("with no majority: %v", err)
			}
		})
	}
}
