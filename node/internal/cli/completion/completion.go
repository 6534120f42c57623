// Package completion completes command lines for bash, zsh and fish. Their scripts only pass
// the words on, so they need no change when a command does.
package completion

import (
	"context"
	"embed"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/alecthomas/kong"
)

// Request is the first argument of a script's call. The words up to the cursor follow, the last of which may be empty.
const Request = "__complete"

// The first line of an answer is one of these. After words come the candidates, each with a tab and its description.
const (
	words       = "words\n"
	files       = "files\n"
	directories = "directories\n"
)

//go:embed slugring.bash slugring.zsh slugring.fish
var scripts embed.FS

// Script returns the script for bash, zsh or fish.
func Script(shell string) string {
	script, _ := scripts.ReadFile("slugring." + shell) // the command takes no other shell
	return string(script)
}

type candidate struct{ text, description string }

// line is what the finished words of a command line say. kong's own parser refuses a line that is unfinished.
type line struct {
	command   *kong.Node
	arguments int
	flags     map[string]string
	awaiting  *kong.Flag // its value is the next word
	flagsOver bool       // after --
}

// Answer returns what may stand in place of the last word.
func Answer(ctx context.Context, root *kong.Node, typed []string) string {
	l := line{command: root, flags: map[string]string{}}
	for _, word := range typed[:len(typed)-1] {
		l.read(word)
	}
	last := typed[len(typed)-1]
	name, value, attached := strings.Cut(last, "=")
	switch flag := l.flag(name); {
	case l.awaiting != nil:
		return l.completeValue(ctx, l.awaiting.Value, "", last)
	case flag != nil && attached:
		return l.completeValue(ctx, flag.Value, name+"=", value)
	case l.isFlag(last):
		return offer("", last, l.flagNames())
	case len(l.command.Children) > 0:
		return offer("", last, l.commandNames())
	}
	if argument := l.nextArgument(); argument != nil {
		return l.completeValue(ctx, argument, "", last)
	}
	return offer("", last, l.flagNames())
}

func (l *line) read(word string) {
	name, value, attached := strings.Cut(word, "=")
	switch flag := l.flag(name); {
	case l.awaiting != nil:
		l.flags[l.awaiting.Name], l.awaiting = word, nil
	case word == "--":
		l.flagsOver = true
	case flag != nil && (attached || flag.IsBool()):
		l.flags[flag.Name] = value
	case flag != nil:
		l.awaiting = flag
	case word != "-" && l.isFlag(word), word == "help" && l.command.Parent == nil:
	default:
		named := func(child *kong.Node) bool { return child.Name == word || slices.Contains(child.Aliases, word) }
		if i := slices.IndexFunc(l.command.Children, named); i >= 0 {
			l.command = l.command.Children[i]
		} else {
			l.arguments++
		}
	}
}

func (l *line) isFlag(word string) bool { return !l.flagsOver && strings.HasPrefix(word, "-") }

func (l *line) allFlags() []*kong.Flag {
	command := l.command
	if command.DefaultCmd != nil {
		command = command.DefaultCmd
	}
	return slices.Concat(command.AllFlags(true)...)
}

func (l *line) flag(word string) *kong.Flag {
	if !l.isFlag(word) {
		return nil
	}
	for _, flag := range l.allFlags() {
		if name := strings.TrimPrefix(word, "--"); name == flag.Name || slices.Contains(flag.Aliases, name) || word == "-"+string(flag.Short) {
			return flag
		}
	}
	return nil
}

func (l *line) nextArgument() *kong.Positional {
	positional := l.command.Positional
	if l.arguments < len(positional) {
		return positional[l.arguments]
	}
	if last := len(positional) - 1; last >= 0 && positional[last].IsCumulative() {
		return positional[last]
	}
	return nil
}

func (l *line) flagNames() (names []candidate) {
	for _, flag := range l.allFlags() {
		names = append(names, candidate{"--" + flag.Name, flag.Help})
		if flag.Tag.Negatable != "" {
			names = append(names, candidate{"--no-" + flag.Name, "The opposite of --" + flag.Name})
		}
	}
	return names
}

func (l *line) commandNames() (names []candidate) {
	for _, child := range l.command.Children {
		if !child.Hidden {
			names = append(names, candidate{child.Name, child.Help})
		}
	}
	return names
}

// offer lists the candidates that start with typed. kept is the part of the word before that.
func offer(kept, typed string, candidates []candidate) string {
	var answer strings.Builder
	answer.WriteString(words)
	for _, c := range candidates {
		if strings.HasPrefix(c.text, typed) && !strings.ContainsFunc(c.text, unicode.IsControl) {
			sentence, _, _ := strings.Cut(c.description, ". ")
			fmt.Fprintf(&answer, "%s%s\t%s\n", kept, c.text, strings.Join(strings.FieldsFunc(strings.TrimSuffix(sentence, "."), unicode.IsControl), " "))
		}
	}
	return answer.String()
}
