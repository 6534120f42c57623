package kv

import (
	"testing"
	"time"
)

// watching runs a script in which d, which is no replica of the key, has just heard from every node.
// quiet lets d ask again, and reports whether a value that it read before the script still stands.
func watching(t *testing.T, run func(s *script, key string, quiet func() bool)) {
	scripted(t, "abcd", "e", func(s *script) {
		key, d := s.keyOn(s.roster, "abc", "abc"), s.node("d")
		s.create("a", key, "old")
		d.watcher.Pass(s.ctx, d.disk.View())
		s.settle()
		read := time.Now()
		s.settle()
		quiet := func() bool {
			d.watcher.Pass(s.ctx, d.disk.View())
			since, known := d.QuietSince(key)
			return known && since.Before(read)
		}
		if !quiet() {
			s.t.Fatal("a key is not quiet though nothing happened")
		}
		run(s, key, quiet)
	})
}

func (s *script) edit(name, key string) {
	s.t.Helper()
	_, err := s.node(name).Update(s.ctx, key, func(Value) ([]byte, error) { return []byte("new"), nil })
	s.must(err)
	s.settle()
}

func TestCreatesClicksAndFarEditsLeaveAKeyQuiet(t *testing.T) {
	watching(t, func(s *script, key string, quiet func() bool) {
		far := s.keyOn(s.roster, "bcd", "bcd")
		s.create("b", far, "old")
		s.edit("b", far)
		s.node("a").AddTallies(s.ctx, []Tally{{Key: key, Origin: 1, Total: 1}})
		time.Sleep(time.Hour)
		if !quiet() {
			s.t.Error("it is no longer quiet")
		}
	})
}

func TestWhatMayHideAnEditEndsTheQuiet(t *testing.T) {
	for name, disturb := range map[string]func(s *script, key string){
		"an edit whose notice is lost": func(s *script, key string) {
			s.only("abc")
			s.edit("a", key)
			s.only("abcd")
		},
		"an edit that its replicas forget": func(s *script, key string) {
			s.edit("a", key)
			for _, name := range []string{"a", "b", "c"} {
				s.powerCut(name)
			}
		},
		"one silent replica": func(s *script, _ string) {
			s.only("abd")
			time.Sleep(10 * time.Second)
		},
		"a new roster": func(s *script, _ string) { s.adopt(s.joint("e", ""), "abcde") },
	} {
		t.Run(name, func(t *testing.T) {
			watching(t, func(s *script, key string, quiet func() bool) {
				if disturb(s, key); quiet() {
					s.t.Error("it is still quiet")
				}
			})
		})
	}
}

// A value read from a replica that lags is outdated by an edit that the others reported before.
func TestAReplicaThatCatchesUpReportsTheEditAgain(t *testing.T) {
	watching(t, func(s *script, key string, quiet func() bool) {
		s.only("ab")
		s.edit("a", key)
		s.only("abcd")
		quiet()
		s.settle()
		read := time.Now()
		s.settle()
		c := s.node("c")
		c.repairer.Pass(s.ctx, c.disk.View())
		quiet()
		if since, _ := s.node("d").QuietSince(key); !since.After(read) {
			s.t.Error("the repair went unreported")
		}
	})
}
