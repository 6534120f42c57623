package linkfile

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

var (
	errHadPassword = errors.New("it had a password, and would become public")
	errOnlyHash    = errors.New("it had a password, of which the file has only a hash or a mask, and would become public; put the password itself in its place")

	// hashOrMask matches what other services store or show in place of a password.
	hashOrMask = regexp.MustCompile(`(?i)^(?:\$(?:2[abxy]?|argon2\w*|scrypt|pbkdf2[\w-]*|[156ph])\$.{20,}|(?:phpass|md5|sha\d*|pbkdf2\w*|scrypt)[:$].{20,}|` +
		`[0-9a-f]{32}|[0-9a-f]{40}|[0-9a-f]{64}|[0-9a-f]{128}|[*•●]+|x{4,}|[<\[]?(?:redacted|hidden|filtered)[>\]]?)$`)
)

// ownHash begins the hashes of slugring's export.
const ownHash = "$argon2id$v=19$"

// readPassword sets a row's password or its hash. A word such as no may be a password or say that there is none, which passwordColumn decides.
func (values record) readPassword(row *Row) error {
	flagged := slices.ContainsFunc(values.columns[hasPassword], func(column int) bool { return isSet(values.cell(column)) })
	cell, hash := values.get(password), values.get(passwordHash)
	switch literal := values.fromJSON && (cell == "true" || cell == "false"); {
	case strings.HasPrefix(hash, ownHash) && cell == "":
		row.Link.PasswordHash = hash
	case hashOrMask.MatchString(cell), cell == "" && isSet(hash):
		return errOnlyHash
	case cell == "" || literal || isPlaceholder(cell) && !values.source.plainPasswords:
		if flagged || cell == "true" {
			return errHadPassword
		}
	case !isYesWord(cell) && (flagged || !isNo(cell)), values.source.plainPasswords:
		row.Link.Password = cell
	case isYesWord(cell) || values.get(hasPassword) == "":
		row.doubtfulPassword = cell
	}
	return nil
}

// isPlaceholder reports what people and databases write in place of an empty cell.
func isPlaceholder(cell string) bool {
	return slices.Contains([]string{"-", "n/a", "null", "(null)", `\n`}, strings.ToLower(cell))
}

// isYesWord includes what a spreadsheet in another language makes of true, and the marks that people tick a box with.
func isYesWord(cell string) bool {
	return isYes(cell) || slices.Contains([]string{
		"x", "✓", "✔", "on", "set", "enabled", "protected", "ja", "oui", "sí", "si", "wahr", "vrai", "verdadero", "vero", "waar",
		// These are refused too, since isNo does not know them.
		"off", "nein", "non", "falsch", "faux", "falso", "onwaar",
	}, strings.ToLower(cell))
}

// opposites are the words with which a column says which links have a password.
var opposites = map[string]string{"0": "1", "0.0": "1.0", "no": "yes", "n": "y", "f": "t"}

// minFlagRows is how many rows with one word show that it is not their password.
const minFlagRows = 5

// passwordColumn finds out whether a column holds passwords, or only says which links have one. The cell 0 or no
// cannot tell, so from such a row on, rows are held until another shows a real password, the file ends, or too many wait.
type passwordColumn struct {
	next  func(Row) error
	note  func(string)
	held  []Row
	bytes int // of held

	rows         int
	words        map[string]int // how often each of the few doubtful ones has come, in lower case
	real, gaveUp bool
	firstOpened  int // the line of the first row whose word was taken for no password
}

func (p *passwordColumn) add(row Row) error {
	if row.Problem == nil {
		p.rows++
	}
	if row.doubtfulPassword != "" {
		p.words[strings.ToLower(row.doubtfulPassword)]++
	}
	if row.Link.Password != "" && !p.real {
		p.real = true
		if p.firstOpened > 0 {
			p.note(fmt.Sprintf("line %d shows that the password column holds real passwords, but from line %d on, "+
				"words such as 0, no and none were taken for no password; check those links", row.Line, p.firstOpened))
		}
	}
	if len(p.held) == 0 && (row.doubtfulPassword == "" || p.real || p.gaveUp) {
		return p.pass(row)
	}
	p.held, p.bytes = append(p.held, row), p.bytes+row.heldBytes()
	if p.real || p.bytes > maxHeldBytes {
		return p.decide()
	}
	return nil
}

// decide releases the rows.
func (p *passwordColumn) decide() error {
	held := p.held
	p.held, p.gaveUp = nil, true
	for _, row := range held {
		if err := p.pass(row); err != nil {
			return err
		}
	}
	return nil
}

// meansNone reports whether the column shows that a word is no password: every row has it or its opposite.
// In any other doubt the word locks its link, since the opposite mistake would publish it.
func (p *passwordColumn) meansNone(word string) bool {
	word = strings.ToLower(word)
	no, yes := p.words[word], p.words[opposites[word]]
	return word == "false" || no+yes >= p.rows && (yes > 0 || no >= minFlagRows)
}

func (p *passwordColumn) pass(row Row) error {
	switch word := row.doubtfulPassword; {
	case word == "" || row.Problem != nil:
	case !p.real && isYesWord(word):
		row.Problem = errHadPassword
	case !p.real && p.meansNone(word):
		p.firstOpened = cmp.Or(p.firstOpened, row.Line)
		if !strings.EqualFold(word, "false") {
			p.note(fmt.Sprintf("the password column seems only to say which links have one, so %q is taken for no password", strings.ToLower(word)))
		}
	default:
		row.Link.Password = word
		row.Notes = append(row.Notes, "its password cell could mean yes or no, and is taken for the password itself; for a link with none, leave the cell empty")
	}
	return p.next(row)
}
