package client

import "time"

// Cluster is the cluster as one node sees it.
type Cluster struct {
	ID                    string `json:"id"`
	Roster                uint64 `json:"roster"`
	Stable                bool   `json:"stable"`
	Replicas              int    `json:"replicas"`
	Partitions            int    `json:"partitions"`
	UnavailablePartitions int    `json:"unavailablePartitions"`
	// UnwritablePartitions lack a majority that is up and has free disk. They include the unavailable ones.
	UnwritablePartitions int    `json:"unwritablePartitions"`
	Waiting              string `json:"waiting,omitempty"`
	// OtherCluster describes another cluster that has the same secret and was met lately.
	OtherCluster string `json:"otherCluster,omitempty"`
	// Level names the formats that the cluster may store. It is 0 in the answer of a first-release node, which is at level 1.
	Level int `json:"level"`
	// Holdouts keep the cluster below the highest level of the node that answered.
	Holdouts []Holdout `json:"holdouts,omitempty"`
	Nodes    []Node    `json:"nodes"`
	// Backups is nil unless a node that is up has --backup-to.
	Backups *Backups `json:"backups,omitempty"`
	// Health is nil in the answer of a first-release node.
	Health *Health `json:"health,omitempty"`
}

// Holdout is a member that keeps the cluster's level from rising.
type Holdout struct {
	Name   string `json:"name"`
	Reason string `json:"reason"` // completes a sentence that starts with the name
}

// Node is one member. Of one that is not alive, only the roster's facts and the last address are known.
type Node struct {
	Name            string    `json:"name"`
	Zone            string    `json:"zone"`
	Address         string    `json:"address"`
	State           string    `json:"state"`
	Self            bool      `json:"self"`
	Alive           bool      `json:"alive"`
	Share           float64   `json:"share"`
	Links           uint64    `json:"links"`
	FreeBytes       uint64    `json:"freeBytes"`
	DiskLow         bool      `json:"diskLow"`
	RecordsReceived uint64    `json:"recordsReceived"`
	CatchingUp      bool      `json:"catchingUp"`
	Transfer        *Transfer `json:"transfer,omitempty"`
	// Version is empty for the first release. Level is the highest that the node supports, and 0 if that is not known.
	Version   string `json:"version"`
	Level     int    `json:"level"`
	HoldLevel int    `json:"holdLevel,omitempty"` // its --hold-level
	// Settings is nil if the node did not report them.
	Settings *NodeSettings `json:"settings,omitempty"`
}

// NodeSettings are the settings of a node that should agree with its peers', or that let strangers in.
type NodeSettings struct {
	BaseURL    string `json:"baseUrl"`
	SlugLength int    `json:"slugLength"`
	// BackupSchedule is its --backup-to, --backup-every and --backup-keep in words, or empty without the first.
	BackupSchedule string `json:"backupSchedule,omitempty"`
	// AnonymousPublic means that it takes anonymous creates at an address that other machines can reach.
	AnonymousPublic        bool `json:"anonymousPublic"`
	PublishedAdminToken    bool `json:"publishedAdminToken"`
	PublishedClusterSecret bool `json:"publishedClusterSecret"`
	ReplacedAdminToken     bool `json:"replacedAdminToken"`
}

// Transfer is a node's progress in a change of the roster, in partitions.
type Transfer struct {
	Copied int `json:"copied"`
	Total  int `json:"total"`
}

// Key is an API key. Token is returned only when it is made.
type Key struct {
	Name      string     `json:"name"`
	CreatedAt time.Time  `json:"createdAt"`
	RevokedAt *time.Time `json:"revokedAt"`
	Token     string     `json:"token,omitempty"`
	// A key with a Team acts as a member of it, with Role.
	Team      string     `json:"team,omitempty"`
	Role      Role       `json:"role,omitempty"`
	ExpiresAt *time.Time `json:"expiresAt,omitempty"`
	// Adopted means that the token came from another service.
	Adopted bool `json:"adopted,omitempty"`
	// TimedSignatures means that YOURLS's timed signatures count. For that the cluster and its backups hold the token itself.
	TimedSignatures bool `json:"timedSignatures,omitempty"`
}

// NewKey is the body that makes an API key.
type NewKey struct {
	Name string `json:"name"`
	Team string `json:"team,omitempty"`
	Role Role   `json:"role,omitempty"` // in Team; the default is Editor
	// ExpiresAt is a time, or a duration from now such as 90d.
	ExpiresAt TimeText `json:"expiresAt,omitempty"`
	// Secret is a token that clients already hold, for an admin to adopt. The answer does not repeat it.
	Secret string `json:"secret,omitempty"`
	// TimedSignatures is as Key's. The default is true only for a Secret of up to 32 characters, as YOURLS's are.
	TimedSignatures *bool `json:"timedSignatures,omitempty"`
}

// KeyRenewal is the body, which is optional, that rotates an API key.
type KeyRenewal struct {
	ExpiresAt Optional[TimeText] `json:"expiresAt,omitzero"`
}

// Keys lists API keys by name.
type Keys struct {
	Keys []Key `json:"keys"`
}

// Hosts lists hosts of the blocklist.
type Hosts struct {
	Hosts []string `json:"hosts"`
}
