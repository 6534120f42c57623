package server

// ClicksConfig is the flags of click statistics.
type ClicksConfig struct{}

// clicksParts is what other wiring may use of click statistics.
type clicksParts struct{}

func (n *Node) wireClicks() error { return nil }
