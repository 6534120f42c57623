package server

// WebConfig is the flags of the web app.
type WebConfig struct{}

func (n *Node) wireWeb() error { return nil }
