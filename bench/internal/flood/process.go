package flood

import (
	"bytes"
	"context"
	"encoding/gob"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"
)

// Command is the first argument of a process that is to Serve.
const Command = "send-flood"

// order is what Run tells its child process.
type order struct {
	Flood    Flood
	Address  string
	Duration time.Duration
}

// Run floods the address from a child process of the lowest priority. Real clients have processors
// of their own. In this process they would starve the generator, and the node would get the blame.
func (f Flood) Run(ctx context.Context, address string, duration time.Duration) (outcome Outcome, _ error) {
	self, err := os.Executable()
	if err != nil {
		return outcome, err
	}
	var input bytes.Buffer
	if err := gob.NewEncoder(&input).Encode(order{f, address, duration}); err != nil {
		return outcome, err
	}
	child := exec.CommandContext(ctx, "nice", "-n", "19", self, Command)
	child.Stdin, child.Stderr = &input, os.Stderr
	output, err := child.Output()
	if err != nil {
		return outcome, fmt.Errorf("flood of %s: %w", f.Name, err)
	}
	err = gob.NewDecoder(bytes.NewReader(output)).Decode(&outcome)
	return outcome, err
}

// Serve is the child process of Run.
func Serve(in io.Reader, out io.Writer) error {
	var o order
	if err := gob.NewDecoder(in).Decode(&o); err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), o.Duration)
	defer cancel()
	return gob.NewEncoder(out).Encode(o.Flood.send(ctx, o.Address))
}
