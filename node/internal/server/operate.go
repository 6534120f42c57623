package server

import (
	"io"
	"log/slog"
)

// OperateConfig is the flags of logs, metrics and TLS.
type OperateConfig struct{}

// operateParts is what a node keeps for logs, metrics and TLS.
type operateParts struct{}

func newLogger(_ OperateConfig, output io.Writer) (*slog.Logger, error) {
	return slog.New(slog.NewTextHandler(output, nil)), nil
}

// wireOperate runs last, so that it sees every other route.
func (n *Node) wireOperate() error { return nil }
