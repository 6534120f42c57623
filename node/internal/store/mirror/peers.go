package mirror

import (
	"bytes"
	"context"
	"encoding/binary"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/client/code"
	"github.com/slugring/slugring/node/internal/refusal"
)

const spreadAttempts = 5

// ErrNotSpread means that an update is committed, but that most members did not
// answer. Until they reach this node, they may take their older copy for the newest.
var ErrNotSpread error = refusal.New(refusal.Unavailable, "the change holds on this node, but most nodes did not answer and may not enforce it yet; "+
	"repeat it once `slugring cluster status` shows them up").WithCode(code.OutcomeUnknown)

// A question is the mirror's prefix and then the asker's version; an answer is the
// answerer's version. Either is followed by that version's data if the other side may lack it.
// A question is not JSON, so a first-release node answers it with nothing.
func (m *Mirror[T]) prefix() []byte { return []byte("mirror " + m.key + "\n") }

func appendValue(message []byte, value kv.Value) []byte {
	return append(binary.AppendUvarint(message, value.Version), value.Data...)
}

// receive adopts the value in a message, if it has the data, and returns its version.
func (m *Mirror[T]) receive(message []byte) (version uint64, ok bool) {
	version, length := binary.Uvarint(message)
	if length <= 0 {
		return 0, false
	}
	if data := message[length:]; len(data) > 0 {
		return version, m.adopt(kv.Value{Version: version, Data: data}) == nil
	}
	return version, true
}

// Answer is for kv.Config.Answer. It returns nil for a question that is not this mirror's.
func (m *Mirror[T]) Answer(question []byte) []byte {
	message, ours := bytes.CutPrefix(question, m.prefix())
	if !ours {
		return nil
	}
	theirs, ok := m.receive(message)
	// Save before answering: the writer counts this node as one that has its change for good.
	if !ok || !m.HasCopy() || m.save() != nil {
		return nil
	}
	own := m.value()
	if own.Version <= theirs {
		own.Data = nil
	}
	return appendValue(nil, own)
}

// poll adopts the newest copy that any member has. It returns ErrUnconfirmed unless a majority of them told theirs.
func (m *Mirror[T]) poll(ctx context.Context) error {
	answers, missing := m.store.Ask(ctx, appendValue(m.prefix(), kv.Value{Version: m.value().Version}))
	told := 0
	for _, answer := range answers {
		if _, ok := m.receive(answer); ok {
			told++
		}
	}
	if 2*told <= len(answers)+missing {
		return ErrUnconfirmed
	}
	return m.adopt(kv.Value{}) // if no member had data, the document is known to be empty
}

// spread sends the copy to every member, and succeeds when those that did not answer are no
// majority, so that every poll finds it. A first-release node has it from the commit's announcement.
func (m *Mirror[T]) spread(ctx context.Context) error {
	question := appendValue(m.prefix(), m.value())
	for range spreadAttempts {
		if answers, missing := m.store.Ask(ctx, question); missing <= len(answers) {
			return nil
		}
		if !sleep(ctx, retryEvery) {
			break
		}
	}
	return ErrNotSpread
}
