package server

func (n *Node) wireMove() error { return nil }
