package client

// Role is what a user or an API key may do in a team.
type Role string

// The roles. Each may do all that the one before may.
const (
	Viewer  Role = "viewer"  // reads the team's links and statistics
	Editor  Role = "editor"  // creates and changes its links
	Manager Role = "manager" // manages its members and API keys
)
