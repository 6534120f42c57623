package keyspace

import "testing"

func TestLaneOfUndoesNext(t *testing.T) {
	for _, alphabet := range []Alphabet{Base62, Base57} {
		for length := MinLength; length <= MaxLength; length++ {
			want := uint16(length * 6007)
			s, err := NewSequence(Config{Key: testKey(), Alphabet: alphabet, Lane: want, Length: length, Save: func([]byte) error { return nil }})
			if err != nil {
				t.Fatal(err)
			}
			for range 100 {
				slug, _ := s.Next() // Save does not fail
				if lane, ok := s.LaneOf(slug); !ok || lane != want {
					t.Fatalf("%s is of lane %d, %v; want %d", slug, lane, ok, want)
				}
			}
			for _, text := range []string{"abc", "abcdefghijk", "ab-cde", "abcdé"} {
				if _, ok := s.LaneOf(text); ok {
					t.Errorf("%s has a lane", text)
				}
			}
		}
	}
}
