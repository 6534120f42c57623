package keyspace

import (
	"crypto/aes"
	"errors"
	"fmt"
	"sync"
)

const (
	// MinLength is the shortest slug: FF1 needs a million texts to choose from.
	MinLength = 4
	// MaxLength is the longest slug: its number must fit in a uint64.
	MaxLength = 10

	lengths = MaxLength - MinLength + 1
	lanes   = 1 << 16

	// A restart skips what is left of a stride. So strides start small and
	// double with use, and none is more than a small share of its length.
	firstStride      = 16
	longestStride    = 1 << 16
	stridesPerLength = 256
)

// Config describes one node's Sequence.
type Config struct {
	// Key (16, 24 or 32 random bytes) and Alphabet are the same on every node,
	// for the life of the cluster.
	Key      []byte
	Alphabet Alphabet
	// Lane is a number that no other node has had or will have.
	Lane uint16
	// Length is that of the shortest slug to issue. It may change between restarts.
	Length int
	// Saved is what Save was last given, or nil on a new node.
	Saved []byte
	// Save must have synced position when it returns nil. It is called once in
	// a stride of slugs, by one goroutine at a time, and may keep position.
	Save func(position []byte) error
}

// Sequence issues the slugs of one lane, each at most once, shortest first.
// It is safe for concurrent use.
type Sequence struct {
	ciphers  [lengths]*ff1
	capacity marks // how many slugs of each length a lane holds
	lane     uint64
	shortest int // index of Config.Length
	save     func([]byte) error

	mu     sync.Mutex // guards the fields below
	next   marks
	saved  marks // next never passes it
	stride uint64
}

// NewSequence resumes a lane beyond every slug that it may have issued.
func NewSequence(config Config) (*Sequence, error) {
	digits, err := config.Alphabet.digits()
	if err != nil {
		return nil, err
	}
	if config.Length < MinLength || config.Length > MaxLength {
		return nil, fmt.Errorf("slug length %d is not between %d and %d", config.Length, MinLength, MaxLength)
	}
	if config.Save == nil {
		return nil, errors.New("a slug sequence needs a Save function")
	}
	block, err := aes.NewCipher(config.Key)
	if err != nil {
		return nil, fmt.Errorf("slug key: %w", err)
	}
	saved, err := decodeMarks(config.Saved)
	if err != nil {
		return nil, err
	}
	s := &Sequence{
		lane: uint64(config.Lane), shortest: config.Length - MinLength, save: config.Save,
		next: saved, saved: saved, stride: firstStride,
	}
	for i := range lengths {
		s.ciphers[i] = newFF1(block, nil, digits, MinLength+i)
		s.capacity[i] = power(uint64(len(digits)), MinLength+i) / lanes
	}
	return s, nil
}

// Next returns a slug that no lane has issued before. If Save fails it returns
// that error, and may be called again.
func (s *Sequence) Next() (string, error) {
	length, counter, err := s.advance()
	if err != nil {
		return "", err
	}
	return s.ciphers[length].encryptNumber(counter*lanes + s.lane), nil
}

// LaneOf returns the one lane that can issue a slug. It is not ok for a text of another length or alphabet.
func (s *Sequence) LaneOf(slug string) (lane uint16, ok bool) {
	if len(slug) < MinLength || len(slug) > MaxLength {
		return 0, false
	}
	number, ok := s.ciphers[len(slug)-MinLength].decryptNumber(slug)
	return uint16(number % lanes), ok
}

// advance takes the next counter of the shortest length that has one left.
func (s *Sequence) advance() (length int, counter uint64, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for length = s.shortest; length < lengths; length++ {
		counter = s.next[length]
		if counter >= s.capacity[length] {
			continue
		}
		if counter == s.saved[length] {
			if err := s.saveStride(length); err != nil {
				return 0, 0, err
			}
		}
		s.next[length]++
		return length, counter, nil
	}
	return 0, 0, errors.New("this node's lane has no slugs left: replace it with a new node")
}

func (s *Sequence) saveStride(length int) error {
	stride := min(s.stride, max(1, s.capacity[length]/stridesPerLength))
	ahead := s.saved
	ahead[length] += stride
	if err := s.save(ahead.encode()); err != nil {
		return fmt.Errorf("save the slug position: %w", err)
	}
	s.saved = ahead
	s.stride = min(2*stride, longestStride)
	return nil
}
