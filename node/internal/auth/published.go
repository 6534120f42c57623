package auth

// The defaults of cluster-compose.yml, which anyone can read.
const (
	PublishedAdminToken    = "public-admin-token-for-local-use-only"
	PublishedClusterSecret = "public-cluster-secret-for-local-use-only"
)

func (h Hash) isPublished() bool { return h.equal(HashToken(PublishedAdminToken)) }
