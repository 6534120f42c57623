package kv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/slugring/slugring/kv/internal/disk"
	"github.com/slugring/slugring/kv/internal/quorum"
	"github.com/slugring/slugring/kv/internal/wire"
	"github.com/slugring/slugring/ring"
)

// maxAnswerBytes leaves room in a frame for the replies beside it.
const maxAnswerBytes = 8 << 20

// Question is put to the function that Handle was given for its Kind. A node that lacks
// the kind, fails or is late has not answered, though it may have acted on the question.
type Question struct {
	Kind    string
	Body    []byte        // up to MaxDataBytes
	Timeout time.Duration // for each node; 0 is one second
}

func (q Question) request() *wire.Request {
	return &wire.Request{Call: &wire.Request_Question{Question: &wire.Question{Kind: q.Kind, Body: q.Body}}}
}

func (q Question) timeout() time.Duration { return cmp.Or(q.Timeout, time.Second) }

type handlers struct {
	mu     sync.RWMutex
	byKind map[string]func(context.Context, []byte) ([]byte, error)
}

// Handle sets how this node answers a kind of question, with up to 8 MiB. answer may block
// and may call the Store. Its context ends at Close, and it must not change the body.
func (s *Store) Handle(kind string, answer func(ctx context.Context, body []byte) ([]byte, error)) {
	s.handlers.mu.Lock()
	defer s.handlers.mu.Unlock()
	if s.handlers.byKind == nil {
		s.handlers.byKind = map[string]func(context.Context, []byte) ([]byte, error){}
	}
	s.handlers.byKind[kind] = answer
}

func (s *Store) answer(question *wire.Question) ([]byte, error) {
	s.handlers.mu.RLock()
	handler := s.handlers.byKind[question.GetKind()]
	s.handlers.mu.RUnlock()
	if handler == nil {
		return nil, fmt.Errorf("this node answers no questions of kind %q", question.GetKind())
	}
	answer, err := handler(s.ctx, question.GetBody())
	if len(answer) > maxAnswerBytes {
		return nil, fmt.Errorf("an answer of %d bytes is over the limit of %d", len(answer), maxAnswerBytes)
	}
	return answer, err
}

// Ask puts a question to Config.Answer on every member, this one too, and returns
// the answers that came within a second, by member name, and how many did not.
func (s *Store) Ask(ctx context.Context, question []byte) (answers map[string][]byte, missing int) {
	return s.askAll(ctx, &wire.Request{Call: &wire.Request_Ask{Ask: question}}, time.Second)
}

// AskAll puts a question to every member, this one too, and returns the answers by member name, and how many gave none.
func (s *Store) AskAll(ctx context.Context, question Question) (answers map[string][]byte, missing int) {
	if len(question.Body) > MaxDataBytes {
		return nil, len(s.disk.View().Roster.Everyone())
	}
	return s.askAll(ctx, question.request(), question.timeout())
}

func (s *Store) askAll(ctx context.Context, request *wire.Request, timeout time.Duration) (answers map[string][]byte, missing int) {
	view := s.disk.View()
	members := view.Roster.Everyone()
	replies := s.caller.Poll(ctx, view, ring.IDs(members), request, timeout)
	answers = map[string][]byte{}
	for _, member := range members {
		if reply := replies[member.ID]; reply != nil {
			answers[member.Name] = reply.Answer
		}
	}
	return answers, len(members) - len(replies)
}

// AskMember puts a question to one member. It returns ErrNoSuchMember, or ErrUnavailable if that gives no answer.
func (s *Store) AskMember(ctx context.Context, name string, question Question) ([]byte, error) {
	return s.askFirst(ctx, question, func(view *disk.View) ([]ring.ID, error) {
		members := view.Roster.Everyone()
		i := slices.IndexFunc(members, func(member ring.Member) bool { return member.Name == name })
		if i < 0 {
			return nil, fmt.Errorf("%w: %q", ErrNoSuchMember, name)
		}
		return []ring.ID{members[i].ID}, nil
	})
}

// AskReplica puts a question to a key's primary, and then to each next replica until one answers. Otherwise it returns ErrUnavailable.
func (s *Store) AskReplica(ctx context.Context, key string, question Question) ([]byte, error) {
	return s.askFirst(ctx, question, func(view *disk.View) ([]ring.ID, error) { return view.Replicas(key).Old, checkSize(key, nil) })
}

// askFirst returns the answer of the first of the chosen nodes that gives one.
func (s *Store) askFirst(ctx context.Context, question Question, choose func(*disk.View) ([]ring.ID, error)) ([]byte, error) {
	view, cause := s.disk.View(), errors.New("no node is in reach")
	if view.Empty() {
		return nil, ErrUnavailable
	}
	if len(question.Body) > MaxDataBytes {
		return nil, fmt.Errorf("%w: a question takes %d bytes", ErrTooLarge, MaxDataBytes)
	}
	nodes, err := choose(view)
	if err != nil {
		return nil, err
	}
	for _, id := range nodes {
		if !s.caller.Alive(id) || ctx.Err() != nil {
			continue
		}
		reply, err := s.caller.Call(ctx, view, id, question.request(), question.timeout())
		if err == nil {
			return reply.Answer, nil
		}
		if cause = err; errors.Is(err, quorum.ErrRosterMoved) && s.disk.View() != view {
			return s.askFirst(ctx, question, choose)
		}
	}
	return nil, fmt.Errorf("%w: %w", ErrUnavailable, cause)
}

// PollInterval is how often to ask all members a routine question: every 3 s among five, and every 7 s
// among eleven or more, so that an idle node's cost grows slowly. An answer that is trusted for 10 s never lapses.
func (s *Store) PollInterval() time.Duration {
	const perPeer, longest = 750 * time.Millisecond, 7 * time.Second
	return min(max(time.Duration(len(s.disk.View().Roster.Members)-1)*perPeer, RepairInterval), longest)
}
