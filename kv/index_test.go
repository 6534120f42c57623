package kv

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strings"
	"testing"
	"time"
)

func TestRuleARebuildSurvivesACrashWhileTheOldTermsServe(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		s.reconfigure("abc", withLaterSchema)
		want := map[string]string{}
		put := func(i int, data string) {
			_, err := s.node("a").Update(s.ctx, fmt.Sprint("key", i), func(Value) ([]byte, error) { return []byte(data), nil })
			s.must(err)
			want[fmt.Sprint("key", i)] = data
		}
		for i := range 300 {
			put(i, "old")
		}
		newTerms := Query{Prefix: "~", Level: 2, Limit: 100}
		if _, err := s.node("a").Scan(s.ctx, newTerms); !errors.Is(err, ErrLevel) {
			s.t.Fatalf("at level 1: %v", err)
		}
		s.adopt(s.roster.AtLevel(2), "abc")
		// The pacer lets one piece of the rebuild run, and then has other work.
		a := s.node("a")
		ctx, cancel := context.WithCancel(s.ctx)
		resume := make(chan struct{})
		go func() { _ = a.pacer.Do(ctx, func() error { <-resume; return nil }) }()
		s.deliver()
		go func() { _ = a.disk.RebuildIndex(ctx, a.pacer) }()
		s.deliver()
		go func() { _ = a.pacer.Do(ctx, func() error { <-a.ctx.Done(); return nil }) }()
		s.deliver()
		close(resume)
		time.Sleep(2 * time.Second) // the pacer rests first
		cancel()
		for i := 0; i < 300; i += 7 {
			put(i, "old and edited")
		}
		s.powerCut("a")
		a = s.node("a")
		_, err := a.Scan(s.ctx, newTerms)
		if _, localErr := a.ScanPrimary(newTerms); !errors.Is(err, ErrIndexBuilding) || !errors.Is(err, ErrUnavailable) || !errors.Is(localErr, ErrIndexBuilding) {
			s.t.Fatalf("during the rebuild: %v, and %v", err, localErr)
		}
		if listed := scanAll(s.t, a.Store, Query{Prefix: "old", Limit: 100}); !maps.Equal(listed, want) {
			s.t.Fatalf("the old terms list %d of %d keys", len(listed), len(want))
		}
		s.repair("abc")
		shares := map[string]string{}
		for _, name := range strings.Split("abc", "") {
			l := s.node(name)
			s.must(l.disk.RebuildIndex(s.ctx, l.pacer))
			page, err := l.ScanPrimary(Query{Prefix: "~", Level: 2, Limit: 1000})
			s.must(err)
			for _, entry := range page.Entries {
				shares[entry.Key] += string(entry.Data)
			}
		}
		if listed := scanAll(s.t, a.Store, newTerms); !maps.Equal(listed, want) || !maps.Equal(shares, want) {
			s.t.Fatalf("of %d keys, the new terms list %d and the primaries %d", len(want), len(listed), len(shares))
		}
	})
}

func TestAScanEndsAtItsBound(t *testing.T) {
	scripted(t, "a", "", func(s *script) {
		for i := range 9 {
			s.create("a", fmt.Sprint("key", i), fmt.Sprint("t", 9-i))
		}
		query, listed := Query{Prefix: "t", Before: "t4", Limit: 2}, ""
		for entry, err := range s.node("a").ScanAll(s.ctx, query) {
			s.must(err)
			listed += string(entry.Data)
		}
		query.Limit = 10
		if page, err := s.node("a").ScanPrimary(query); listed != "t1t2t3" || len(page.Entries) != 3 || page.Next != "" || err != nil {
			s.t.Fatalf("listed %s, and locally %+v, %v", listed, page, err)
		}
	})
}

func TestAQuestionGoesToAllOrToTheFirstReplicaThatAnswers(t *testing.T) {
	scripted(t, "abc", "", func(s *script) {
		nameOf := map[int]string{}
		for _, m := range s.machines {
			for place, id := range s.node("a").disk.View().Replicas("key").Old {
				if id == m.life.disk.ID() {
					nameOf[place] = m.name
				}
			}
		}
		question := Question{Kind: "name", Body: []byte("I am "), Timeout: 100 * time.Millisecond}
		if _, err := s.node("a").AskReplica(s.ctx, "key", question); !errors.Is(err, ErrUnavailable) {
			s.t.Fatalf("a kind that nobody handles: %v", err)
		}
		for place := 2; place >= 0; place-- {
			s.node(nameOf[place]).Handle("name", func(_ context.Context, body []byte) ([]byte, error) {
				return []byte(string(body) + nameOf[place]), nil
			})
			answer, err := s.node("a").AskReplica(s.ctx, "key", question)
			answers, missing := s.node("a").AskAll(s.ctx, question)
			if want := "I am " + nameOf[place]; err != nil || string(answer) != want || string(answers[nameOf[place]]) != want || missing != place {
				s.t.Fatalf("got %q, %v; and %q with %d missing; want %q", answer, err, answers, missing, want)
			}
		}
		answer, err := s.node("a").AskMember(s.ctx, "c", question)
		if _, unknown := s.node("a").AskMember(s.ctx, "z", question); string(answer) != "I am c" || err != nil || !errors.Is(unknown, ErrNoSuchMember) {
			s.t.Fatalf("c said %q, %v; z, %v", answer, err, unknown)
		}
	})
}
