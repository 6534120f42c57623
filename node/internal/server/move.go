package server

import (
	"github.com/slugring/slugring/node/internal/backup"
	"github.com/slugring/slugring/node/internal/bulk"
)

func (n *Node) wireMove() error {
	bulk.Add(n.routes, n.store, n.links, n.log)
	backup.Add(n.routes, n.store, n.log)
	return nil
}
