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
		time.Sleep(time.Minute)
		read := time.Now()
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
	s.deliver()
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

// The replica never repairs, so it never reports the edit itself.
func TestAReadFromAReplicaThatMissedAReportedEditIsNotQuiet(t *testing.T) {
	watching(t, func(s *script, key string, quiet func() bool) {
		c := s.node("c")
		c.repairer.Pass(s.ctx, c.disk.View())
		s.only("ab")
		s.edit("a", key)
		s.only("abcd")
		quiet()
		var lastOldRead time.Time
		for value, ok, _ := c.Local(key); ok && string(value.Data) == "old"; value, ok, _ = c.Local(key) {
			lastOldRead = time.Now()
			time.Sleep(time.Second)
		}
		quiet()
		if since, known := s.node("d").QuietSince(key); lastOldRead.IsZero() || !known || since.Before(lastOldRead) {
			s.t.Errorf("quiet since %v (known: %v), but the old value was vouched for at %v", since, known, lastOldRead)
		}
	})
}
