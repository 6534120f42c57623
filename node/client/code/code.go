// Package code names the causes of refusals, so that a program can tell them apart
// and a page can word them in its own language. A code keeps its meaning in every
// release, and docs/api.md lists them all. The package imports nothing of this project.
package code

// Code is the cause of a refusal.
type Code string

// Values are the particulars of a refusal. Each code says which it has.
type Values struct {
	Value   string `json:"value,omitempty"` // the text at fault, or the start of it
	Length  int    `json:"length,omitempty"`
	Limit   int    `json:"limit,omitempty"`
	Seconds int    `json:"seconds,omitempty"`
}

// The defaults of the statuses.
const (
	BadRequest           Code = "bad_request"
	Unauthorized         Code = "unauthorized"
	Forbidden            Code = "forbidden"
	NotFound             Code = "not_found"
	MethodNotAllowed     Code = "method_not_allowed"
	RequestTimeout       Code = "request_timeout"
	Conflict             Code = "conflict"
	Gone                 Code = "gone"
	EditConflict         Code = "edit_conflict"
	TooLarge             Code = "too_large"
	UnsupportedMediaType Code = "unsupported_media_type"
	TooManyRequests      Code = "too_many_requests"
	InternalError        Code = "internal_error"
	Unavailable          Code = "unavailable"
	DiskFull             Code = "disk_full"
)

// Callers and their tokens.
const (
	TokenNeeded  Code = "token_needed"
	TokenUnknown Code = "token_unknown"
	TokenRevoked Code = "token_revoked"
	AnonymousOff Code = "anonymous_off"
	AnotherSite  Code = "another_site"
	KeyNeeded    Code = "key_needed"
	NotOwner     Code = "not_owner"
	AdminOnly    Code = "admin_only"
	RateLimited  Code = "rate_limited" // Seconds
)

// Users and teams.
const (
	SignInFailed      Code = "sign_in_failed"
	SignInLimited     Code = "sign_in_limited" // Seconds
	SignInNeeded      Code = "sign_in_needed"
	SSOFailed         Code = "sso_failed"
	SSORefused        Code = "sso_refused"
	SSOUnverified     Code = "sso_unverified"
	SSOUnavailable    Code = "sso_unavailable"
	SessionEnded      Code = "session_ended"
	TokenExpired      Code = "token_expired"
	InvitationInvalid Code = "invitation_invalid"
	EmailInvalid      Code = "email_invalid" // Value
	PasswordWrong     Code = "password_wrong"
	PasswordTooShort  Code = "password_too_short" // Limit
	PasswordTooLong   Code = "password_too_long"  // Limit
	RoleNeeded        Code = "role_needed"        // Value: the role
	DomainLimited     Code = "domain_limited"
	TeamUnknown       Code = "team_unknown"     // Value
	UserUnknown       Code = "user_unknown"     // Value
	NameTaken         Code = "name_taken"       // Value
	DurationInvalid   Code = "duration_invalid" // Value
)

// The node and the cluster.
const (
	BodyTooLarge   Code = "body_too_large"
	NodeBusy       Code = "node_busy"
	NotReady       Code = "not_ready"
	OutcomeUnknown Code = "outcome_unknown"
	LevelTooLow    Code = "level_too_low" // Value: the nodes that hold the level back, and why
)

// Links.
const (
	LinkNotFound     Code = "link_not_found"
	LinkDeleted      Code = "link_deleted"
	LinkExpired      Code = "link_expired"
	LinkBlocked      Code = "link_blocked"
	LinkUnreadable   Code = "link_unreadable"
	LinkTooNew       Code = "link_too_new"
	PathInvalid      Code = "path_invalid"
	EditEmpty        Code = "edit_empty"
	SearchTooLong    Code = "search_too_long" // Limit, in bytes
	CursorInvalid    Code = "cursor_invalid"
	LinkNotDeleted   Code = "link_not_deleted"
	RevisionNotFound Code = "revision_not_found"
)

// Rules, limits and a link's password.
const (
	RuleInvalid          Code = "rule_invalid" // Value
	RuleEmpty            Code = "rule_empty"
	TooManyRules         Code = "too_many_rules"    // Length, Limit
	TooManyVariants      Code = "too_many_variants" // Length, Limit
	RulesTooLarge        Code = "rules_too_large"   // Length, Limit
	WeightInvalid        Code = "weight_invalid"    // Limit
	NoCountrySource      Code = "no_country_source"
	CardTooLong          Code = "card_too_long" // Length, Limit
	StartAfterExpiry     Code = "start_after_expiry"
	MaxVisitsInvalid     Code = "max_visits_invalid"
	PasswordNeeded       Code = "password_needed"
	TooManyGuesses       Code = "too_many_guesses" // Seconds
	QRContrast           Code = "qr_contrast"
	IdempotencyKeyReused Code = "idempotency_key_reused"
)

// Domains and aliases.
const (
	HostInvalid       Code = "host_invalid"      // Value
	DomainUnknown     Code = "domain_unknown"    // Value
	DomainTaken       Code = "domain_taken"      // Value
	DomainIsDefault   Code = "domain_is_default" // Value
	DomainHasTeam     Code = "domain_has_team"   // Value
	DomainInUse       Code = "domain_in_use"     // Value
	DomainFileInvalid Code = "domain_file_invalid"
	DomainFileTooBig  Code = "domain_file_too_big" // Length and Limit, in bytes
	TooManyAliases    Code = "too_many_aliases"    // Limit
	FirstSlugStays    Code = "first_slug_stays"    // Value
)

// Destinations.
const (
	DestinationEmpty       Code = "destination_empty"
	DestinationTooLong     Code = "destination_too_long" // Length and Limit, in bytes
	DestinationNotURL      Code = "destination_not_url"
	DestinationSeveralURLs Code = "destination_several_urls"
	DestinationScheme      Code = "destination_scheme" // Value
	DestinationHost        Code = "destination_host"   // Value
	DestinationPort        Code = "destination_port"   // Value
	DestinationCredentials Code = "destination_credentials"
	DestinationShortLink   Code = "destination_short_link"
	DestinationBlocked     Code = "destination_blocked" // Value: the blocklist's entry
)

// Imported files.
const (
	FileUnreadable Code = "file_unreadable" // Value: why, in English
	FileTooLong    Code = "file_too_long"   // Limit, in links
)

// Webhooks.
const (
	WebhookUnknown       Code = "webhook_unknown"
	WebhookURLInvalid    Code = "webhook_url_invalid"
	WebhookEventsMissing Code = "webhook_events_missing"
)

// Slugs.
const (
	SlugEmpty      Code = "slug_empty"
	SlugTooLong    Code = "slug_too_long"    // Length, Limit
	SlugReserved   Code = "slug_reserved"    // Value
	SlugCharacter  Code = "slug_character"   // Value
	SlugSegments   Code = "slug_segments"    // Value, Limit
	SlugTaken      Code = "slug_taken"       // Value
	SlugDeleted    Code = "slug_deleted"     // Value
	SlugTooSimilar Code = "slug_too_similar" // Value: the other link's slug
)

// The other fields.
const (
	TitleTooLong          Code = "title_too_long" // Length, Limit
	TagTooLong            Code = "tag_too_long"   // Length, Limit
	TooManyTags           Code = "too_many_tags"  // Limit
	TimeInvalid           Code = "time_invalid"   // Value
	TimeAmbiguous         Code = "time_ambiguous" // Value
	TimeZoneUnknown       Code = "time_zone_unknown"
	TimeOutOfRange        Code = "time_out_of_range"
	ExpiryPast            Code = "expiry_past" // Value, in RFC 3339
	RedirectStatusInvalid Code = "redirect_status_invalid"
	ControlCharacter      Code = "control_character" // Value, such as U+0007
	NotUTF8               Code = "not_utf8"
)
