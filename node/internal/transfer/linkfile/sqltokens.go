package linkfile

import (
	"bufio"
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

type tokenKind int

const (
	sqlEnd  tokenKind = iota // of the file, or of what could be read of it
	sqlWord                  // a keyword, a bare name or a number
	sqlText                  // a string or a quoted name, with its escapes undone
	sqlMark                  // one byte of punctuation
)

type sqlToken struct {
	kind    tokenKind
	text    string
	line    int
	tooLong bool // text is only its first maxRowBytes
}

func (t sqlToken) is(wordOrMark string) bool {
	return (t.kind == sqlWord || t.kind == sqlMark) && strings.EqualFold(t.text, wordOrMark)
}

// sqlScanner splits MySQL's SQL into tokens. It streams, since one statement of a dump can hold a whole table.
type sqlScanner struct {
	text   *bufio.Reader
	token  sqlToken // the current one
	line   int
	buffer []byte
	err    error
}

// byte returns the next byte, and not ok at the end or after an error.
func (s *sqlScanner) byte() (_ byte, ok bool) {
	b, err := s.text.ReadByte()
	if err != nil && !errors.Is(err, io.EOF) && s.err == nil {
		s.err = err
	}
	if b == '\n' {
		s.line++
	}
	return b, err == nil
}

func (s *sqlScanner) peek() byte {
	if ahead, _ := s.text.Peek(1); len(ahead) > 0 { // the next read meets the error too
		return ahead[0]
	}
	return 0
}

// skip reads the next byte if it is the wanted one.
func (s *sqlScanner) skip(wanted byte) (ok bool) {
	if s.peek() == wanted {
		_, ok = s.byte()
	}
	return ok
}

// skipWideSpace reads a no-break space, as a web page leaves it, or the byte-order mark of a dump that was joined on.
func (s *sqlScanner) skipWideSpace() bool {
	if s.peek() < utf8.RuneSelf {
		return false
	}
	ahead, _ := s.text.Peek(utf8.UTFMax) // the next read meets the error too
	r, size := utf8.DecodeRune(ahead)
	if r != '\ufeff' && !unicode.IsSpace(r) {
		return false
	}
	_, _ = s.text.Discard(size) // it is in the buffer
	return true
}

func (s *sqlScanner) keep(b byte) {
	if len(s.buffer) < maxRowBytes {
		s.buffer = append(s.buffer, b)
	} else {
		s.token.tooLong = true
	}
}

func (s *sqlScanner) cutOff(line int) {
	if s.err == nil {
		s.err = fmt.Errorf("the SQL dump is cut off, or a quote is not closed, from line %d on; make the dump again", line)
	}
}

// advance moves to the next token, past white space and comments.
func (s *sqlScanner) advance() {
	for {
		if s.skipWideSpace() {
			continue
		}
		b, ok := s.byte()
		s.token, s.buffer = sqlToken{line: s.line + 1}, s.buffer[:0]
		switch {
		case !ok || s.err != nil:
			return
		case b <= ' ':
		case b == '#', b == '-' && s.skip('-'):
			for ok && b != '\n' && b != '\r' {
				b, ok = s.byte()
			}
		case b == '/' && s.skip('*'):
			for ok && (b != '*' || !s.skip('/')) {
				b, ok = s.byte()
			}
		case b == '\'' || b == '"' || b == '`':
			s.quoted(b)
			return
		case isWordByte(b):
			s.word(b)
			return
		default:
			s.token.kind, s.token.text = sqlMark, string(b)
			return
		}
	}
}

func isWordByte(b byte) bool {
	return 'a' <= b && b <= 'z' || 'A' <= b && b <= 'Z' || '0' <= b && b <= '9' || b == '_' || b == '$' || b >= 0x80
}

// word also reads 0x6869, which is how dumps write the text of a binary column.
func (s *sqlScanner) word(first byte) {
	for s.keep(first); !s.skipWideSpace() && isWordByte(s.peek()); {
		b, _ := s.byte()
		s.keep(b)
	}
	s.token.kind, s.token.text = sqlWord, string(s.buffer)
	if digits, isHex := bytes.CutPrefix(s.buffer, []byte("0x")); isHex {
		if decoded, err := hex.AppendDecode(nil, digits); err == nil {
			s.token.kind, s.token.text = sqlText, string(decoded)
		}
	}
}

func (s *sqlScanner) quoted(quote byte) {
	const escapes, escaped = "0bnrtZ", "\x00\b\n\r\t\x1a"
	for {
		b, ok := s.byte()
		switch {
		case !ok:
			s.cutOff(s.token.line)
			return
		case b == quote && !s.skip(quote):
			s.token.kind, s.token.text = sqlText, string(s.buffer)
			return
		case b == '\\' && quote != '`':
			b, _ = s.byte()
			if at := strings.IndexByte(escapes, b); at >= 0 {
				b = escaped[at]
			}
		}
		s.keep(b)
	}
}
