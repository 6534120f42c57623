package collection

import (
	"context"
	"encoding/binary"
	"errors"
	"time"

	"github.com/slugring/slugring/kv"
	"github.com/slugring/slugring/node/internal/store/field"
)

const (
	// digestQuestion is empty. Its answer is the sum of the member's digests.
	digestQuestion = "collections/digest"
	// pullQuestion is a bucket's number, and the asker's digests from that bucket on. Its answer is
	// the number of the next bucket to ask for, and the copies in those before it that differ.
	pullQuestion = "collections/pull"
	// saveQuestion is copies. Its answer is empty, and says that they are on disk.
	saveQuestion = "collections/save"

	pageBytes      = 512 << 10 // a message ends with the bucket or record that passes it
	pullTimeout    = 2 * time.Second
	spreadAttempts = 5
	spreadPause    = 250 * time.Millisecond
)

var errIncomplete = errors.New("this node has not loaded the collections yet")

// answerDigest saves first, since the asker may forget a tombstone on the strength of the answer.
func (r *Registry) answerDigest(context.Context, []byte) ([]byte, error) {
	if !r.complete.Load() {
		return nil, errIncomplete
	}
	_, sum := r.copies.digests()
	if r.copies.save() != nil {
		sum++ // a node whose disk is full must still be pulled from, but agrees with nobody
	}
	return binary.BigEndian.AppendUint64(nil, sum), nil
}

// poll adopts the newest copies that any member has. It returns ErrUnconfirmed unless a majority of them told theirs.
func (r *Registry) poll(ctx context.Context) error {
	began := time.Now()
	_, own := r.copies.digests()
	answers, missing := r.cluster.AskAll(ctx, kv.Question{Kind: digestQuestion})
	same, pulled := 0, 0
	for member, answer := range answers {
		if digest := (field.Reader{Rest: answer}); digest.Uint64() == own && !digest.Damaged {
			same++
		} else if r.pull(ctx, member) == nil {
			pulled++
		}
	}
	members := len(answers) + missing
	if 2*(same+pulled) <= members {
		return ErrUnconfirmed
	}
	r.markComplete()
	if same == members {
		// No member has a record that this node has deleted, so none can bring it back.
		if r.scans.Load() == 0 {
			r.copies.forgetTombstones(began.Add(-r.grace))
		}
		r.agreedAt.Store(&began)
	}
	return nil
}

func (r *Registry) pull(ctx context.Context, member string) error {
	for from := uint64(0); from < bucketCount; {
		question := binary.AppendUvarint(nil, from)
		digests, _ := r.copies.digests()
		for _, digest := range digests[from:] {
			question = binary.BigEndian.AppendUint64(question, digest)
		}
		answer, err := r.cluster.AskMember(ctx, member, kv.Question{Kind: pullQuestion, Body: question, Timeout: pullTimeout})
		if err != nil {
			return err
		}
		page := field.Reader{Rest: answer}
		next := page.Uint64()
		if next <= from {
			return errDamaged
		}
		if err := r.copies.adoptAll(page.Rest); err != nil {
			return err
		}
		from = next
	}
	return nil
}

func (r *Registry) answerPull(_ context.Context, question []byte) ([]byte, error) {
	theirs, answer := field.Reader{Rest: question}, make([]byte, 8)
	next := theirs.Uvarint()
	for ; next < bucketCount && len(answer) < pageBytes; next++ {
		answer = r.copies.appendIfOther(answer, int(next), theirs.Uint64())
	}
	if theirs.Damaged {
		return nil, errDamaged
	}
	binary.BigEndian.PutUint64(answer, next)
	return answer, nil
}

// spread sends this node's copies of some keys to every member. It succeeds when those
// that have not saved them are no majority, so that every poll finds them.
func (r *Registry) spread(ctx context.Context, keys ...string) error {
	var message []byte
	for i, key := range keys {
		message = r.copies.get(key).appendTo(message, key)
		if len(message) < pageBytes && i < len(keys)-1 {
			continue
		}
		if err := r.spreadPage(ctx, message); err != nil {
			return err
		}
		message = nil
	}
	return nil
}

func (r *Registry) spreadPage(ctx context.Context, message []byte) error {
	for range spreadAttempts {
		if saved, missing := r.cluster.AskAll(ctx, kv.Question{Kind: saveQuestion, Body: message}); missing <= len(saved) {
			return nil
		}
		if !sleep(ctx, spreadPause) {
			break
		}
	}
	return ErrNotSpread
}

func (r *Registry) answerSave(_ context.Context, message []byte) ([]byte, error) {
	if err := r.copies.adoptAll(message); err != nil {
		return nil, err
	}
	return nil, r.copies.save()
}
